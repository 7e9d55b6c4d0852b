#include "base/safe_path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define MAX_LINKS 40

struct walk {
	struct safe_path *place;
	char *path; /* what has yet to be walked starts at `rest` */
	const char *rest;
	int links;
};

void safe_path_free(struct safe_path *place)
{
	close_indirect(&place->directory);
	free(place->name);
	*place = (struct safe_path){ .directory = -1 };
}

static int enter(struct safe_path *place, const char *name, int flags)
{
	int directory = openat(place->directory, name, O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (directory < 0)
		return errno;
	close_indirect(&place->directory);
	place->directory = directory;
	return 0;
}

static bool is_in_procfs(int fd)
{
	struct statfs filesystem;

	return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

static int splice_link(struct walk *walk, int link)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(link, "", target, sizeof(target));
	char *spliced;

	if (length < 0)
		return errno;
	if (++walk->links > MAX_LINKS)
		return ELOOP;
	spliced = xasprintf("%.*s%s", (int)length, target, walk->rest);
	free(walk->path);
	walk->rest = walk->path = spliced;
	return *target == '/' ? enter(walk->place, "/", 0) : 0;
}

/* Takes one name off the path. Returns 0, an errno, or -1 for a link that is not to be trusted. */
static int step(struct walk *walk)
{
	struct safe_path *place = walk->place;
	const char *start = walk->rest + strspn(walk->rest, "/");
	AUTO_CLOSE int entry = -1;
	struct stat status = { 0 };

	walk->rest = start + strcspn(start, "/");
	free(place->name);
	place->name = xstrndup(start, walk->rest - start);
	place->open_flags = O_NOFOLLOW;
	if (!*place->name)
		return *walk->path ? EISDIR : ENOENT;

	/* Check and read the link through one descriptor, so that it cannot be swapped. */
	entry = openat(place->directory, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (entry >= 0 && fstat(entry, &status) == 0 && S_ISLNK(status.st_mode)) {
		if (status.st_uid != 0 && status.st_uid != geteuid())
			return -1;
		if (!is_in_procfs(entry))
			return splice_link(walk, entry);
		place->open_flags = 0;
	}
	return *walk->rest ? enter(place, place->name, place->open_flags) : 0;
}

bool safe_path_resolve(struct safe_path *place, const char *path, struct error *error)
{
	struct walk walk = { place, xstrdup(path) };
	int failure;

	*place = (struct safe_path){ .directory = AT_FDCWD };
	walk.rest = walk.path;
	failure = enter(place, *path == '/' ? "/" : ".", 0);
	do
		failure = failure ?: step(&walk);
	while (!failure && *walk.rest);
	free(walk.path);

	if (failure < 0)
		error_set(error,
			  "will not write to %s: '%s' is a symbolic link that belongs to another "
			  "user; name the real path",
			  path, place->name);
	else if (failure)
		error_set(error, "cannot write to %s: %s", path, strerror(failure));
	if (failure)
		safe_path_free(place);
	return !failure;
}

/* In a sticky directory, only its owner can replace an entry. */
static bool entry_is_only_ours(const char *path, struct error *error)
{
	struct stat status;

	if (lstat(path, &status) != 0)
		return fail(error, "%s cannot be examined: %s", path, strerror(errno));
	if (status.st_uid != 0 && status.st_uid != geteuid())
		return fail(error, "%s belongs to another user; use a file of your own", path);
	return !(status.st_mode & (S_IWGRP | S_IWOTH)) || S_ISLNK(status.st_mode) ||
	       (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX)) ||
	       fail(error, "others can write to %s; chmod go-w mends that", path);
}

/* `path` is absolute. Each link on the way is checked, and so is the way to where it leads. */
static bool way_is_only_ours(const char *path, int *links, struct error *error)
{
	for (size_t end = 1;; end += 1 + strcspn(path + end + 1, "/")) {
		AUTO_FREE char *entry = xstrndup(path, end), *next = NULL;
		char target[PATH_MAX];
		ssize_t length = readlink(entry, target, sizeof(target));

		if (!entry_is_only_ours(entry, error))
			return false;
		if (length > 0)
			next = xasprintf("%.*s%.*s",
					 *target == '/' ? 0 :
							  (int)(strrchr(entry, '/') + 1 - entry),
					 entry, (int)length, target);
		if (next && ++*links > MAX_LINKS)
			return fail(error, "%s: %s", entry, strerror(ELOOP));
		if (next && !way_is_only_ours(next, links, error))
			return false;
		if (!path[end])
			return true;
	}
}

bool path_is_only_ours(const char *path, struct error *error)
{
	AUTO_FREE char *directory = *path == '/' ? NULL : get_current_dir_name();
	AUTO_FREE char *absolute = xasprintf("%s/%s", directory ?: "", path + (*path == '/'));

	return way_is_only_ours(absolute, &(int){ 0 }, error);
}
