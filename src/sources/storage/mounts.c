/* A row for each mounted file system, with its space and inodes from statfs. */
#include "base/proxy.h"
#include "sources/procfs/file_source.h"
#include "sources/procfs/timed_reads.h"
#include "sources/storage/mountinfo.h"
#include "sources/storage/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/vfs.h>

enum {
	PART_SPACE,
	PART_INODES,
	PART_READ_ONLY,
	PART_PATH,
	PART_TYPE,
	PART_SOURCE,
};

enum {
	TOTAL,
	USED,
	AVAILABLE
};

#define CAPTURED_NOTE "a captured tree has no file systems to ask"

/* File systems can share their space, as ZFS's and overlays do, so they have no total. */
#define FS(name, title, unit, part, position, text, ...)                                        \
	{                                                                                       \
		"fs_" name, title, EVENT_LEVEL, unit, ON_MOUNT, part, FIELD(position),          \
			.description = (text), .flags = EVENT_NO_TOTAL, .marks = MARK_ESTIMATE, \
			__VA_ARGS__                                                             \
	}
#define INODES(name, title, position, text)                      \
	FS(name, title, UNIT_COUNT, PART_INODES, position, text, \
	   .why_unknown = "the file system has no fixed number of inodes")

/* clang-format off */
static const struct event_spec specs[] = {
	{ "mount", "MOUNT", EVENT_PROPERTY, UNIT_TEXT, ON_MOUNT, PART_PATH,
	  .description = "Where the file system is mounted; of several places, the shortest" },
	{ "fs_type", "TYPE", EVENT_PROPERTY, UNIT_TEXT, ON_MOUNT, PART_TYPE,
	  .description = "The file system's type" },
	{ "fs_source", "SOURCE", EVENT_PROPERTY, UNIT_TEXT, ON_MOUNT, PART_SOURCE,
	  .description = "The device or the share that is mounted" },
	{ "fs_read_only", "RO", EVENT_PROPERTY, UNIT_ID, ON_MOUNT, PART_READ_ONLY, FIELD(0),
	  .description = "1 if it is read-only, as ext4 becomes after an error; else 0" },
	FS("size", "SIZE", UNIT_BYTES, PART_SPACE, TOTAL, "The file system's size"),
	FS("used", "USED", UNIT_BYTES, PART_SPACE, USED, "Space in use"),
	FS("available", "AVAIL", UNIT_BYTES, PART_SPACE, AVAILABLE, "Free space, less root's reserve"),
	INODES("inodes", "INODES", TOTAL, "How many files it can hold"),
	INODES("inodes_used", "IUSED", USED, "How many files it holds"),
};
/* clang-format on */

struct mounts {
	struct file_source file;
	mount_list list;
	const char *prefix; /* between the host's root and a mount's path */
	/* Dead servers can use up all of one pool's threads, so local disks have another. */
	struct timed_reads reads[2];
};

/* With O_PATH, a mount is not triggered if an automounter has just taken it away. */
static int fill_statfs(const char *path, char answer[], size_t *length)
{
	AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
	struct statfs status;

	if (fd < 0 || fstatfs(fd, &status) != 0)
		return errno;
	*length = sizeof(status);
	memcpy(answer, &status, sizeof(status));
	return 0;
}

static int read_local(const char *path, struct buffer *out)
{
	return fill_statfs(path, buffer_resize(out, sizeof(struct statfs)), &(size_t){ 0 });
}

static int read_remote(const char *path, struct buffer *out)
{
	return proxy_call(fill_statfs, path, out);
}

/* If evtop has other mounts than pid 1, it reaches those through that process. */
static bool read_mountinfo(struct mounts *mounts, struct row_set *set)
{
	const struct host *host = mounts->file.host;
	AUTO_BUFFER struct buffer own = { 0 };
	const char *path = mountinfo_path(host);
	bool is_own = text_after(path, "/proc/self/");

	if (!file_source_read(&mounts->file, set, PART_SPACE, path, NULL))
		return false;
	if (!is_own)
		buffer_read_file(&own, AT_FDCWD, "/proc/self/mountinfo", SIZE_MAX, READ_TO_END);
	mounts->prefix = is_own || strcmp(buffer_text(&own), mounts->file.contents.data) == 0 ?
				 NULL :
				 "/proc/1/root";
	return true;
}

static uint64_t id_of_read(const struct mount *mount)
{
	return id_combine(mount->device, id_of_text(mount->path));
}

static void request_statfs(struct mounts *mounts, const struct mount *mount)
{
	AUTO_FREE char *path = xasprintf("%s%s%s", mounts->prefix ? mounts->file.host->root : "",
					 mounts->prefix ?: "", mount->path);

	timed_reads_request(&mounts->reads[mount->has_server], id_of_read(mount),
			    mount->has_server ? read_remote : read_local, path);
}

static void fill_records(const struct read_result *result, struct record *space,
			 struct record *inodes)
{
	struct statfs status;

	record_begin(space);
	record_begin(inodes);
	space->state = inodes->state = read_error_state(result->error);
	if (result->error)
		return;
	memcpy(&status, result->contents.data, sizeof(status));
	record_set(space, TOTAL, status.f_blocks * status.f_frsize);
	record_set(space, USED, (status.f_blocks - status.f_bfree) * status.f_frsize);
	record_set(space, AVAILABLE, status.f_bavail * status.f_frsize);
	record_set(inodes, TOTAL, status.f_files);
	record_set(inodes, USED, status.f_files - status.f_ffree);
	if (!status.f_blocks)
		space->state = UNKNOWN_NO_LIMIT;
	if (!status.f_files || status.f_ffree > status.f_files)
		inodes->state = UNKNOWN_INAPPLICABLE;
}

static bool is_from_statfs(const struct raw_column *column)
{
	return column->spec->part == PART_SPACE || column->spec->part == PART_INODES;
}

static void store_statfs(struct mounts *mounts, struct row_set *set, const struct row *row,
			 const struct mount *mount)
{
	bool is_captured = !mounts->file.host->is_procfs;
	struct read_result result =
		is_captured ?
			(struct read_result){ EOPNOTSUPP } :
			timed_reads_take(&mounts->reads[mount->has_server], id_of_read(mount));
	AUTO_FREE char *note = NULL;
	struct record space, inodes;

	if (result.error == READ_BLOCKED)
		note = xasprintf("%s does not answer", mount->path);
	else if (result.error)
		note = xasprintf("cannot look at %s: %s", mount->path, strerror(result.error));
	fill_records(&result, &space, &inodes);
	file_source_store(&mounts->file, set, PART_SPACE, row, &space);
	file_source_store(&mounts->file, set, PART_INODES, row, &inodes);
	raw_columns_for_each(column, set, &mounts->file.source) {
		if (is_from_statfs(column) && note)
			raw_column_explain_gaps(column, is_captured ? CAPTURED_NOTE : note);
		else if (is_from_statfs(column))
			raw_column_mark(column, row_slot(&set->rows, row), result.marks);
	}
	buffer_free(&result.contents);
}

/* Another file system at the same place is another row, so that its growth starts afresh. */
static const struct row *store_mount(struct mounts *mounts, struct snapshot *snapshot,
				     const struct mount *mount)
{
	const struct row *row = snapshot_visit(snapshot, ROWS_MOUNT, id_of_read(mount));
	struct row_set *set = &snapshot->sets[ROWS_MOUNT];
	struct record record;

	record_begin(&record);
	record_set(&record, 0, mount->is_read_only);
	file_source_store(&mounts->file, set, PART_READ_ONLY, row, &record);
	file_source_store_text(&mounts->file, set, PART_PATH, row, mount->path);
	file_source_store_text(&mounts->file, set, PART_TYPE, row, mount->type);
	file_source_store_text(&mounts->file, set, PART_SOURCE, row, mount->source);
	return row;
}

static void mounts_read(struct source *source, struct snapshot *snapshot,
			const struct request *request)
{
	struct mounts *mounts = (struct mounts *)source;
	struct row_set *set = &snapshot->sets[ROWS_MOUNT];
	bool wants_statfs = file_source_wants(&mounts->file, set, PART_SPACE) ||
			    file_source_wants(&mounts->file, set, PART_INODES);

	mounts->list.len = 0;
	if (set->wanted && read_mountinfo(mounts, set))
		mountinfo_parse(&mounts->list, mounts->file.contents.data);
	mountinfo_keep_file_systems(&mounts->list);
	vec_for_each(mount, &mounts->list) {
		if (wants_statfs && mounts->file.host->is_procfs)
			request_statfs(mounts, mount);
	}
	array_for_each(reads, mounts->reads)
		timed_reads_wait(reads, snapshot, request);
	vec_for_each(mount, &mounts->list) {
		const struct row *row = store_mount(mounts, snapshot, mount);

		if (wants_statfs)
			store_statfs(mounts, set, row, mount);
	}
	snapshot_remove_unvisited(snapshot, ROWS_MOUNT);
}

static void mounts_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	diagnosis_add_event(diagnosis, "file systems (fs_ events)", BUILTIN_PREFIX "fs_size");
}

static void mounts_free(struct source *source)
{
	struct mounts *mounts = (struct mounts *)source;

	array_for_each(reads, mounts->reads)
		timed_reads_free(reads);
	vec_free(&mounts->list);
	file_source_free(source);
}

void mounts_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = mounts_free,
		.read[PHASE_SLOW] = mounts_read,
		.diagnose = mounts_diagnose,
		.can_rest = true,
	};

	events_declare_yielding(events,
				file_source_register(events, host, sizeof(struct mounts), &ops),
				specs, ARRAY_SIZE(specs));
}
