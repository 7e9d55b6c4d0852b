/*
 * Keeps task_wait up to date for threads that are starved of a CPU.
 *
 * The kernel books a wait when it ends, so such a thread would read 0 for a while, and then several
 * intervals' worth at once. But a thread that was runnable at two samples, and did not sleep
 * between them, has waited for all the time that it did not run.
 */
#pragma once

#include "sources/tasks/find.h"
#include "sources/tasks/task_events.h"

struct waits {
	struct task_events *events;
	struct task_finder *iterator;
	VEC(struct waiter) waiters;
	struct idmap index_by_serial;
	uint64_t searched_ns, search_gap_ns;
	size_t signs; /* samples in a row in which more were runnable than are known to be */

	/* During one sample. */
	struct snapshot *snapshot;
	struct raw_column *column; /* NULL if task_wait is not wanted */
};

/* Before the threads are read. */
void waits_begin(struct waits *waits, struct snapshot *snapshot);
struct reading waits_reading(const struct waits *waits, const struct row *thread);
/* Corrects the reading that a thread has just been given. `before` is the one that it had. */
void waits_take_thread(struct waits *waits, const struct task *thread, struct reading before);
/* Sees to the threads that were passed over, if any were. */
void waits_end(struct waits *waits, const struct task_search *scan);
void waits_free(struct waits *waits);
