#include "sources/storage/mountinfo.h"

#include "base/idmap.h"
#include "base/text.h"

/* Positions in a line. A varying number of words follows them, and then a hyphen. */
enum {
	ID,
	PARENT_ID,
	DEVICE,
	ROOT,
	PATH,
	OPTIONS,
	FIXED_WORDS
};

static bool is_listed(const char *word, const char *list)
{
	AUTO_FREE char *padded = xasprintf(" %s ", word);

	return strstr(list, padded);
}

/* Looking at an autofs would mount it, and efivarfs stops the machine to ask the firmware. */
static bool holds_files(const struct mount *mount)
{
	return !is_listed(
		mount->type,
		" autofs binfmt_misc bpf cgroup cgroup2 configfs debugfs devpts efivarfs "
		"fuse.gvfsd-fuse fuse.lxcfs fuse.portal fusectl hugetlbfs mqueue nfsd nsfs "
		"proc pstore ramfs rpc_pipefs securityfs selinuxfs sysfs tracefs ");
}

static bool has_own_server(const struct mount *mount)
{
	if (text_after(mount->type, "fuse") && strcmp(mount->type, "fusectl") != 0)
		return true;
	return holds_files(mount) && !text_after(mount->source, "/dev/") &&
	       !is_listed(mount->type, " devtmpfs overlay rootfs tmpfs zfs ");
}

/* The kernel writes a space as \040. */
static const char *unescape(char *word)
{
	char *out = word;

	for (const char *in = word; *in; out++) {
		bool is_octal = *in == '\\' && strspn(in + 1, "01234567") >= 3;

		*out = (char)(is_octal ? (in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0') :
					 *in);
		in += is_octal ? 4 : 1;
	}
	*out = '\0';
	return word;
}

static bool says_read_only(const char *options)
{
	return options && text_after(options, "ro") && strchr(",", options[2]);
}

static void parse_line(mount_list *mounts, char *line)
{
	char *rest = strstr(line, " - "), *words[FIXED_WORDS], *type, *source;
	struct mount mount = { 0 };

	if (!rest)
		return;
	*rest = '\0';
	rest += strlen(" - ");
	array_for_each(word, words)
		*word = strsep(&line, " ");
	type = strsep(&rest, " ");
	source = strsep(&rest, " ");
	if (!words[OPTIONS] || !source || *words[PATH] != '/' ||
	    !text_to_unsigned(words[ID], 10, UINT64_MAX, &mount.id) ||
	    !text_to_unsigned(words[PARENT_ID], 10, UINT64_MAX, &mount.parent_id))
		return;
	mount.path = unescape(words[PATH]);
	mount.type = unescape(type);
	mount.source = unescape(source);
	mount.root = unescape(words[ROOT]);
	mount.options = rest ?: "";
	mount.device = id_of_text(words[DEVICE]);
	mount.is_whole = strcmp(words[ROOT], "/") == 0;
	/* A mount that alone is read-only, as in a sandbox, is still written to elsewhere. */
	mount.is_read_only = says_read_only(rest);
	mount.has_server = has_own_server(&mount);
	vec_push(mounts, mount);
}

static uint64_t id_of_place(uint64_t parent_id, const char *path)
{
	return id_combine(parent_id, id_of_text(path));
}

/* Whether another mount has since been made on a directory above its own. */
static bool is_below_sibling(const struct mount *mount, const struct idmap *by_place)
{
	AUTO_FREE char *path = xstrdup(mount->path);

	for (char *slash; (slash = strrchr(path, '/')) > path;) {
		*slash = '\0';
		if (idmap_get(by_place, id_of_place(mount->parent_id, path)) != NO_INDEX)
			return true;
	}
	return false;
}

/* A child can be listed before its parent, and mounts can be stacked too deep to recurse. */
static void inherit(mount_list *mounts, const struct idmap *by_id, uint32_t index)
{
	VEC(uint32_t) chain = { 0 };

	while (index != NO_INDEX && !mounts->at[index].is_settled) {
		mounts->at[index].is_settled = true;
		vec_push(&chain, index);
		index = idmap_get(by_id, mounts->at[index].parent_id);
	}
	while (chain.len) {
		uint32_t child = chain.at[--chain.len];

		if (index != NO_INDEX) {
			mounts->at[child].is_covered |= mounts->at[index].is_covered;
			mounts->at[child].has_server |= mounts->at[index].has_server;
		}
		index = child;
	}
	vec_free(&chain);
}

static void settle(mount_list *mounts)
{
	struct idmap by_id = { 0 }, by_place = { 0 };

	vec_for_each(mount, mounts) {
		idmap_put(&by_id, mount->id, mount - mounts->at);
		if (mount->parent_id != mount->id)
			idmap_put(&by_place, id_of_place(mount->parent_id, mount->path), 0);
	}
	vec_for_each(mount, mounts)
		mount->is_covered = is_below_sibling(mount, &by_place);
	vec_for_each(mount, mounts)
		inherit(mounts, &by_id, mount - mounts->at);
	/* This comes last, since the mount that is on top of one is its child. */
	vec_for_each(mount, mounts)
		mount->is_covered |=
			idmap_get(&by_place, id_of_place(mount->id, mount->path)) != NO_INDEX;
	idmap_free(&by_id);
	idmap_free(&by_place);
}

static bool is_better(const struct mount *mount, const struct mount *other)
{
	if (mount->is_whole != other->is_whole && other->path[1] && mount->path[1])
		return mount->is_whole;
	return strlen(mount->path) < strlen(other->path);
}

void mountinfo_parse(mount_list *mounts, char *text)
{
	mounts->len = 0;
	while (text)
		parse_line(mounts, strsep(&text, "\n"));
	settle(mounts);
}

const char *mountinfo_path(const struct host *host)
{
	return host->root[0] && host_has(host, "/proc/1/mountinfo") ? "/proc/1/mountinfo" :
								      "/proc/self/mountinfo";
}

void mountinfo_keep_file_systems(mount_list *mounts)
{
	struct idmap by_device = { 0 };
	size_t kept = 0;

	vec_for_each(mount, mounts) {
		uint32_t index = idmap_get(&by_device, mount->device);

		if (mount->is_covered || !holds_files(mount))
			continue;
		if (index == NO_INDEX) {
			idmap_put(&by_device, mount->device, kept);
			mounts->at[kept++] = *mount;
		} else if (is_better(mount, &mounts->at[index])) {
			mounts->at[index] = *mount;
		}
	}
	mounts->len = kept;
	idmap_free(&by_device);
}
