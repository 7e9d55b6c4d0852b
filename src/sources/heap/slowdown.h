/*
 * Estimates how much the probes slow their target: each thread's hits, times what such a hit costs
 * in evtop itself, against the time that the thread had.
 */
#pragma once

#include "sources/heap/uprobes.h"
#include "symbols/unwind.h"

/* The first two are set, and the rest zeroed. */
struct slowdown {
	const struct host *host;
	pid_t pid;

	uint64_t emulated_ns, stepped_ns, stack_ns;
	uint64_t began_ns; /* of the present window */
	VEC(struct probed_thread) threads;
	struct idmap thread_by_tid;
};

/* Times probes on code of evtop's own, and removes them. Returns 0 or an errno. */
int slowdown_calibrate(struct slowdown *slowdown, struct uprobes *uprobes,
		       struct unwinder *unwinder);
void slowdown_count(struct slowdown *slowdown, const struct probe_record *record);
/* Returns how much longer the most affected thread has taken since the last call, in percent. */
double slowdown_end_window(struct slowdown *slowdown);
void slowdown_free(struct slowdown *slowdown);
