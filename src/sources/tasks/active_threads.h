/*
 * Of a process's many threads, it is usually the same few that run. Only those, its active threads,
 * are read first. If their runtimes account for the process's CPU clock, no other has run.
 */
#pragma once

#include "sources/tasks/task_rows.h"

/* What one reading of a process's threads came to. */
struct thread_totals {
	uint64_t threads, runtime_ns;
	uint64_t proven_clock_ns; /* its clock at the same moment; 0 if that is not known */
	bool any_ran;
	bool inactive_ran;
};

/* Of a process with several threads, as of its last reading. */
struct active_list {
	uint32_t serial; /* of its row */
	pid_list tids; /* the threads that have run of late */
	uint64_t threads; /* how many it has in all; 0 unless they were all accounted for */
	uint64_t runtime_ns; /* their sum */
	uint64_t ended_threads_at_least; /* the rest of its CPU clock */
};

struct active_threads {
	struct task_rows *rows;
	VEC(struct active_list *)
	lists; /* by process slot; NULL until it has had several threads */
	pid_list tids; /* of the process being read */
};

struct active_list *active_threads_of(struct active_threads *active, const struct row *process);
void active_threads_free(struct active_threads *active);

/* These go through one process's threads. */
struct thread_totals active_threads_begin(struct active_threads *active);
/* Counts a thread that has been read. NULL is one that has ended. */
void active_threads_add(struct active_threads *active, struct thread_totals *totals,
			const struct row *thread);
/* Whether the threads that were not read have stood still. */
bool thread_totals_are_complete(struct thread_totals *totals, const struct active_list *list,
				pid_t pid);
/* Returns how many threads' files a reading like this one takes. */
size_t active_threads_end(struct active_threads *active, const struct task *process,
			  const struct thread_totals *totals);
