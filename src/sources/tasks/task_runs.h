/*
 * Follows processes with a hook on the context switch, so that only the tasks that have had
 * a CPU are visited. It follows only processes that the iterator has given: one that a security
 * policy keeps out of that is not read by these means either.
 */
#pragma once

#include "sources/tasks/find.h"
#include "sources/tasks/task_pass.h"

/* With more, the hook's table could fill up. */
#define MAX_TASKS_THAT_RAN (RUN_SLOTS / 4)

/* The hook is set as hook.h says, and the rest zeroed. */
struct run_follower {
	struct hook hook;
	struct task_runs *shared; /* NULL unless the hook is attached */
	int link; /* of the iterator that writes the records that are asked for */
	struct thread_sums sums;
	task_ids suspects; /* the tasks that may have changed since the last scan */
};

/* Attaches or detaches the hook. Returns whether it is attached. */
bool run_follower_keep(struct run_follower *follower, bool wanted);
void run_follower_free(struct run_follower *follower);

/* Follows the processes that this pass over all tasks is about to give. */
void run_follower_begin(struct run_follower *follower, struct task_pass *pass);
/*
 * Visits the processes that may have changed, and says that the others that it follows have not.
 * `iterator` is the program of the task iterator. Returns false if the hook has missed any.
 */
bool run_follower_find(struct run_follower *follower, struct task_search *search, int iterator);
