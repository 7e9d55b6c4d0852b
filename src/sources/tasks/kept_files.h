/*
 * Reads tasks' files in /proc. Opening one costs several times as much as reading
 * it, so those that are read at every sample stay open.
 */
#pragma once

#include "sources/procfs/task.h"

/* A process's directory or, with a tid, that of one of its threads. */
struct task_path {
	pid_t pid, tid;
};

enum task_file {
	FILE_STAT,
	FILE_STATM,
	FILE_SCHEDSTAT,
	FILE_COMM,
	FILE_IO, /* the kernel checks the right to it at each read */
	/* These can be long, and are opened each time. */
	FILE_STATUS,
	FILE_CGROUP,
};

struct kept_files {
	int proc; /* its owner opens and closes it */
	size_t room; /* no file is added once there are so many */
	bool is_paused;
	VEC(struct kept_file) open;
	struct idmap index_by_key;
};

/* Returns 0 or an errno, which is ESRCH if the task has ended. */
int kept_files_read(struct kept_files *files, struct buffer *contents, struct task_path path,
		    enum task_file file);
/* Files that are not likely to be read again go between these, so as not to crowd others out. */
void kept_files_pause(struct kept_files *files);
void kept_files_resume(struct kept_files *files);
/* Once a sample: closes those that have fallen out of use. */
void kept_files_sweep(struct kept_files *files);
/* Closes them all. */
void kept_files_free(struct kept_files *files);
