/* Reads the records that BPF iterators write, and makes a sample of each process from them. */
#pragma once

#include "sources/tasks/thread_sums.h"

/* The first three are set, and the rest zeroed. */
struct task_pass {
	const struct host *host;
	task_visitor *visit;
	void *context;

	struct thread_sums *sums; /* kept up to date, unless it is NULL */
	task_ids
		*unsettled; /* unless it is NULL, gets the threads that can change with no switch */
	task_ids *runnable; /* likewise, those that run or wait for a CPU */
	bool is_partial; /* it has only some threads of each process, and `sums` has the others */

	/* A process's threads come in any order, so its records may have to wait for the rest. */
	VEC(struct thread_record) threads;
	VEC(struct waiting_leader) leaders;
	size_t together; /* how many of the last threads are of one process */
};

/* Runs an iterator once. Returns whether it came to its end. */
bool task_pass_read(struct task_pass *pass, int link);
/* Visits the processes that are waiting, and frees the pass. */
void task_pass_end(struct task_pass *pass);
