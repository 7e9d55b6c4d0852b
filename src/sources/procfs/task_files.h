/* The events in a task's quick files, and how to fill them in for one row. */
#pragma once

#include "sources/bpf/census.h"

enum task_part {
	PART_STAT,
	PART_COMM,
	PART_STATE,
	PART_SCHEDSTAT,
	PART_STATUS,
	PART_IO,
	PART_STATM,
	PART_CGROUP,
	PART_UID,
	PART_USER,
	PART_CLOCK,
	PART_EXITS,
	TASK_PARTS,
};

struct task_files {
	const struct source *source;
	const struct host *host;
	const struct hook *exits;
	struct buffer contents;
	struct idmap name_by_uid;
	strings user_names;
};

/* One task, and what has already been read of it. */
struct task {
	struct sheet *sheet;
	struct row *row;
	int directory; /* its process's */
	const char *prefix; /* from there to its own files */
	const struct task_stat *stat;
	const struct record *schedstat; /* may be NULL for a process */
	const struct sighting *seen; /* NULL unless the census has it */
	uint64_t clock_ns;
	uid_t uid;
};

void task_files_declare(struct events *events, struct source *source, const struct host *host);
void task_files_free(struct task_files *files);

/* Whether the event can change while its task sleeps. */
static inline bool task_event_drifts(const struct event_spec *spec)
{
	return spec->type != EVENT_COUNTER && !(spec->flags & EVENT_STEADY);
}

/* Whether a single thread's events need its own directory, rather than its process's. */
bool task_files_need_thread_directory(const struct task_files *files, const struct sheet *threads);

/* Whether any of the events needs a file that the census does not stand in for. */
bool task_files_outgrow_census(const struct task_files *files, const struct sheet *sheet);

bool task_files_read_owner(struct task_files *files, int directory, uid_t *uid);
void task_files_read_schedstat(struct task_files *files, struct record *record, int directory,
			       const char *prefix);

/* Fills in the task's tracks: all of them, or only those that drift. */
void task_files_fill(struct task_files *files, const struct task *task, bool only_drifting);
