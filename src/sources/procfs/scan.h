/* The state of the walk over processes (tasks.c) and their threads (threads.c). */
#pragma once

#include "sources/procfs/newcomers.h"
#include "sources/procfs/task_files.h"

/* What is remembered of a row, by its slot. */
struct task_memo {
	uint64_t progress; /* its CPU time at the last reading, in any unit */
	uint64_t listed_in; /* the last sample in which a process's threads were listed */
	uint64_t user_ticks, system_ticks;
	bool was_zombie;
	bool aged; /* its drifting levels are marked as old */
};

/* What tells that a process's threads or children ended unseen. All are CPU times, in ns. */
struct ledger {
	uint64_t ended_threads_at_most;
	uint64_t reaped; /* its account of children */
	int64_t unexplained; /* growth of that, less what its vanished children were seen to use */
	pid_t parent;
};

typedef VEC(struct task_memo) task_memos;

/* The share of the sleeping rows whose levels are read anyway, in turn. */
struct rota {
	double next;
	size_t from, count;
};

struct scan {
	struct source source;
	const struct host *host;
	struct task_files files;
	struct newcomers newcomers;
	struct census census;
	struct hook exits;
	pid_list tids;
	task_memos memos[MEASURED_KINDS];
	VEC(struct ledger) ledgers; /* by process slot */
	struct rota rotas[MEASURED_KINDS];
	VEC(uint64_t) target_births; /* plus 1, in the order of the target's pids */
	uint64_t command_birth;
	uint64_t uptime_ticks, previous_uptime_ticks; /* 0 if unknown */
	uint64_t busy_ns, previous_busy_ns; /* of all CPUs; 0 unless unaccounted time is wanted */

	/* During one sample. */
	struct snapshot *snapshot;
	int proc;
	uint64_t threads_runtime; /* of the process being read */
	uint64_t accounted_ns; /* the CPU time that the rows have grown by */
	bool read_everything;
	bool needs_files; /* even of a process that the census has */
	bool drifts[MEASURED_KINDS]; /* whether any track can change while its task sleeps */
};

struct task_memo *scan_memo(struct scan *scan, enum row_kind kind, const struct row *row);
/* Adds a task's row, in place of one that had its id. */
struct row *scan_add_row(struct scan *scan, enum row_kind kind, pid_t id,
			 const struct task_stat *stat, uint64_t time_ns);
/* Finds or adds the stand-in with this identity. Its counters begin at 0 in each interval. */
struct row *scan_visit_stand_in(struct scan *scan, const char *identity);
/* Whether a task with this start time began after the last scan. */
bool scan_is_newborn(const struct scan *scan, uint64_t birth);
/* Shifts time between user and system so that neither falls, and remembers them. */
void scan_keep_rising(struct task_memo *memo, struct task_stat *stat);
/* Returns a descriptor of a process's directory, or -1. */
int scan_open_process(const struct scan *scan, uint64_t pid);

/* In these, `seen` may be NULL. */

/* Opens a process's directory if it is needed, and reads the stat of it or of one thread. */
enum value_state scan_read_stat(struct scan *scan, uint64_t pid, const char *prefix,
				const struct sighting *seen, int *directory,
				struct task_stat *stat);
/* Reads the levels of a task that has not run, or else marks them as old. */
void scan_sleeper(struct scan *scan, enum row_kind kind, struct row *row,
		  const struct sighting *seen);
void scan_read_levels(struct scan *scan, enum row_kind kind, struct row *row,
		      const struct sighting *seen);

/* Lists and reads the threads of a process that has run. Returns whether any of them has. */
bool threads_read(struct scan *scan, const struct task *process);
/* Keeps the threads of a process that the census has, and that has not run. */
void threads_keep_sighted(struct scan *scan, const struct row *process,
			  const struct sighting *seen);
/* Keeps the threads of all other processes that have not run. */
void threads_keep_sleeping(struct scan *scan);

/* After a process and its threads have been read. */
void ledger_update(struct scan *scan, const struct task *process, bool is_new);
/* After all have been: marks those that reaped children whose last counts were not seen. */
void ledgers_settle(struct scan *scan);

/* The first of each pair comes before the processes are read, and the second after all else. */
void ended_begin(struct scan *scan, struct snapshot *snapshot);
void ended_read(struct scan *scan);
void unaccounted_begin(struct scan *scan);
void unaccounted_read(struct scan *scan);

/* When a task is read. Finer digits than microseconds would be noise that fills recordings. */
uint64_t scan_time_ns(const struct sighting *seen);
