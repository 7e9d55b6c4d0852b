/* The part of the machine that -p, -u, -C or a command asks to measure. A zeroed target is all of
 * it. */
#pragma once

#include "base/vec.h"

#include <perf/cpumap.h>
#include <sys/types.h>

struct target {
	VEC(pid_t) pids;
	bool by_user;
	uid_t user;
	struct perf_cpu_map *cpus; /* NULL for all */
	/* A measured command stands for itself and all of its descendants. */
	pid_t command;
};

static inline bool target_is_tasks(const struct target *target)
{
	return target->pids.len || target->by_user || target->command;
}

static inline bool target_has_cpu(const struct target *target, uint64_t cpu)
{
	return !target->cpus ||
	       perf_cpu_map__has(target->cpus, (struct perf_cpu){ .cpu = (int)cpu });
}

static inline void target_free(struct target *target)
{
	vec_free(&target->pids);
	perf_cpu_map__put(target->cpus);
	target->cpus = NULL;
}
