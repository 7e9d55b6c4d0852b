#include "sources/tasks/kept_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define MAX_IDLE_SAMPLES 3
/* stat is the longest that is kept: 52 numbers and a name. */
#define MAX_KEPT_LENGTH 2048

struct kept_file {
	uint64_t key;
	int fd;
	unsigned int idle_samples;
};

static const char *const names[] = {
	[FILE_STAT] = "stat",	  [FILE_STATM] = "statm", [FILE_SCHEDSTAT] = "schedstat",
	[FILE_STATUS] = "status", [FILE_IO] = "io",	  [FILE_CGROUP] = "cgroup",
	[FILE_COMM] = "comm",
};

static uint64_t key_of(struct task_path path, enum task_file file)
{
	return (uint64_t)(path.tid ?: path.pid) << 8 | (uint64_t)file << 1 | (path.tid != 0);
}

static void let_go(struct kept_files *files, uint32_t index)
{
	close(files->open.at[index].fd);
	idmap_remove(&files->index_by_key, files->open.at[index].key);
	vec_swap_remove(&files->open, index);
	if (index < files->open.len)
		idmap_put(&files->index_by_key, files->open.at[index].key, index);
}

/* A descriptor stays with its task, so it fails once that ends, even if another has the id. */
static int read_kept(struct kept_files *files, struct buffer *contents, uint32_t index)
{
	struct kept_file *kept = &files->open.at[index];
	ssize_t got = pread(kept->fd, buffer_resize(contents, MAX_KEPT_LENGTH), MAX_KEPT_LENGTH, 0);
	int error = got < 0 ? errno : 0;

	buffer_truncate(contents, MAX(got, 0));
	kept->idle_samples = 0;
	if (error)
		let_go(files, index);
	return error;
}

static int open_and_read(struct kept_files *files, struct buffer *contents, struct task_path path,
			 enum task_file file)
{
	char name[sizeof("2147483647/task/2147483647/schedstat")];
	struct kept_file kept = { key_of(path, file) };

	if (path.tid)
		snprintf(name, sizeof(name), "%u/task/%u/%s", path.pid, path.tid, names[file]);
	else
		snprintf(name, sizeof(name), "%u/%s", path.pid, names[file]);
	if (file > FILE_IO || files->is_paused || files->open.len >= files->room)
		return task_read_file(contents, files->proc, "", name);

	kept.fd = openat(files->proc, name, O_RDONLY | O_CLOEXEC);
	if (kept.fd < 0)
		return errno;
	idmap_put(&files->index_by_key, kept.key, files->open.len);
	vec_push(&files->open, kept);
	return read_kept(files, contents, files->open.len - 1);
}

int kept_files_read(struct kept_files *files, struct buffer *contents, struct task_path path,
		    enum task_file file)
{
	uint32_t index = idmap_get(&files->index_by_key, key_of(path, file));
	int error;

	if (index != NO_INDEX && read_kept(files, contents, index) == 0)
		return 0;
	error = open_and_read(files, contents, path, file);
	if (error == EMFILE && files->open.len) {
		kept_files_free(files);
		error = open_and_read(files, contents, path, file);
	}
	/* A missing file is the kernel's lack only if the task is still there. */
	if (error == ENOENT &&
	    (file == FILE_STAT || open_and_read(files, contents, path, FILE_STAT) != 0))
		return ESRCH;
	return error;
}

void kept_files_pause(struct kept_files *files)
{
	files->is_paused = true;
}

void kept_files_resume(struct kept_files *files)
{
	files->is_paused = false;
}

void kept_files_sweep(struct kept_files *files)
{
	for (size_t index = files->open.len; index-- > 0;) {
		if (files->open.at[index].idle_samples++ >= MAX_IDLE_SAMPLES)
			let_go(files, index);
	}
}

void kept_files_free(struct kept_files *files)
{
	vec_for_each(kept, &files->open)
		close(kept->fd);
	vec_free(&files->open);
	idmap_free(&files->index_by_key);
	files->room = 0;
}
