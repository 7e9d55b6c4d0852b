/* How long each thread ran and waited since the last sample, and which processes had each CPU. */
#pragma once

#include "model/snapshot.h"

/* What the source must have of every thread. */
#define THREAD_TIMES_INGREDIENTS                                       \
	{ "task_runtime", ROWS_THREAD }, { "task_wait", ROWS_THREAD }, \
	{                                                              \
		"last_cpu", ROWS_THREAD                                \
	}

/* So many of a CPU's busiest processes are kept in order. */
#define TOP_RUNNERS 4

struct thread_time {
	uint32_t serial;
	uint32_t cpu; /* that it last ran on; NO_INDEX if unknown */
	uint64_t total_ran_ns, total_waited_ns;
	uint64_t ran_ns, waited_ns; /* 0 unless it is known */
	bool is_known;
};

struct runner {
	uint32_t process; /* a slot */
	uint64_t ran_ns;
};

struct cpu_time {
	uint64_t ran_ns;
	struct runner top[TOP_RUNNERS];
};

/* A zeroed one is empty. */
struct thread_times {
	VEC(struct thread_time) by_slot;
	VEC(struct cpu_time) by_cpu;
	VEC(struct runner) runners;
	struct idmap runner_by_place;
};

void thread_times_update(struct thread_times *times, const struct snapshot *snapshot);
/* What a process's threads that last ran on this CPU have run. */
uint64_t thread_times_on_cpu(const struct thread_times *times, uint32_t cpu, uint32_t process);
void thread_times_free(struct thread_times *times);
