/* The events in a task's quick files, and how one task's sample fills them in. */
#pragma once

#include "sources/bpf/hook.h"
#include "sources/tasks/task_sample.h"

/* Where an event's reading comes from. */
enum task_part {
	PART_STAT,
	PART_COMM,
	PART_STATE,
	PART_KERNEL_THREAD,
	PART_SCHEDSTAT,
	PART_STATUS,
	PART_IO,
	PART_PROCESS_IO,
	PART_STATM,
	PART_CGROUP,
	PART_UID,
	PART_USER,
	PART_CLOCK,
	PART_EXITS,
	TASK_PARTS,
};

struct task_events {
	const struct source *source;
	struct task_reader reader;
	const struct hook *exit_hook;
	struct idmap name_by_uid;
	strings user_names;
};

/* A task's row, and what has already been read of it. */
struct task {
	struct row_set *set;
	struct row *row;
	struct task_sample sample;
	const struct task_stat *stat;
	const struct record *schedstat; /* may be NULL for a process */
	uint64_t previous_runtime_ns; /* at its last reading */
	uint32_t *reaped_faults; /* a process's, as of its last reading of io */
	uid_t uid;
	const char *last_cgroup; /* of a process that has ended; NULL if it is not known */
	bool defers_memory; /* leaves statm's readings as they are */
};

static inline uint64_t task_stat_field(const struct task *task, unsigned int position)
{
	return task->stat->record.numbers[position];
}

/* Version 1 of cgroups then shows it in the root. */
static inline bool task_is_exiting(const struct task *task)
{
	return (task_stat_field(task, STAT_FLAGS) & PF_EXITING) &&
	       !task_has_lost_leader(task->stat);
}

/* The process's own, or another thread's if its leader has exited. */
struct task_path task_live_path(const struct task_events *events, const struct task *task);

void task_events_declare(struct events *events, struct source *source, const struct host *host);
void task_events_free(struct task_events *events);

/* Whether a single thread's events need its own directory, rather than its process's. */
bool task_events_need_thread_directory(const struct task_events *events,
				       const struct row_set *threads);

enum task_fill {
	FILL_ALL,
	FILL_DRIFTING,
	FILL_UNREAD_MEMORY, /* those of statm that have had no reading yet */
};

/* Fills in the task's raw columns. */
void task_events_fill(struct task_events *events, const struct task *task, enum task_fill which);
