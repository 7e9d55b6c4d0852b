/* Decides how the wanted counters are opened, so that all kinds of row share the PMU. */
#pragma once

#include "sources/perf/counter_set.h"

struct counting {
	const struct target *target;
	struct counter_set cpus;
	struct counter_set tasks[3]; /* a measured command, processes, and threads */
	struct switches *switches; /* NULL unless the CPUs' counters serve for tasks too */
	struct turns *turns; /* NULL until they are needed */
	size_t budget; /* of descriptors, for all sets together */
	bool is_new_plan;
};

void counting_init(struct counting *counting, const struct source *source,
		   const struct access *access, const struct target *target);
void counting_free(struct counting *counting);

void counting_replan(struct counting *counting, struct snapshot *snapshot,
		     const group_hints *hints);
/* A sample calls both, in this order. */
void counting_read_cpus(struct counting *counting, struct snapshot *snapshot);
void counting_read_tasks(struct counting *counting, struct snapshot *snapshot,
			 const group_hints *hints);
