/* The perf events that sample some tasks or all, and the ring on each CPU that they fill. */
#pragma once

#include "sources/perf/group.h"
#include "sources/procfs/task.h"
#include "sources/profile/perf_record.h"

struct rings;

struct rings_request {
	const struct profile_kind *kind;
	const struct host *host;
	pid_list *tids; /* those that have ended are taken out; NULL for every task */
	enum inheritance inheritance;
	bool from_exec;
	bool with_kernel;
	unsigned int rate; /* samples a second, for the events that do not say */
};

/* Returns 0 or an errno: ENOMEM if no ring may be locked in memory, E2BIG for too many events. */
int rings_open(struct rings **out, struct rings_request request);
void rings_close(struct rings *rings);
/* Whether a task may be sampled: 0 or an errno. */
int rings_try_task(pid_t tid);

/* Returns false if the time ran out before a ring had much in it. */
bool rings_wait(struct rings *rings, int milliseconds);
/* Appends what they hold, or the oldest part of that. Returns whether it was all. */
bool rings_drain(struct rings *rings, perf_records *out);

/* How many events there have been, sampled or not. It asks the kernel for each thread and CPU. */
uint64_t rings_read_count(const struct rings *rings);
uint64_t rings_first_period(const struct rings *rings);
/*
 * What the threads so far can have had without a sample: a period each on each CPU. There is no
 * limit if the period varies, or if a mode is counted but not sampled.
 */
uint64_t rings_most_unsampled(const struct rings *rings);
bool rings_are_inherited(const struct rings *rings);

bool rings_can_thin(const struct rings *rings);
/* At first sampling is not thinned. */
void rings_thin(struct rings *rings, bool thinned);
/* To be called often. It repeats a recent change, which a new thread can miss. */
void rings_confirm(struct rings *rings, bool thinned);
