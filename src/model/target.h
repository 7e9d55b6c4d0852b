/* The part of the machine that -p, -u, -G, -C or a command asks to measure. */
#pragma once

#include "base/error.h"
#include "base/idmap.h"
#include "base/vec.h"

#include <perf/cpumap.h>
#include <sys/resource.h>
#include <sys/types.h>

/* The most that Linux can be built for. */
#define MAX_CPUS 8192

/* evtop's children, other than the measured command itself. */
struct children {
	VEC(pid_t) inherited; /* from whatever was running before it exec'd evtop */
	struct rusage reaped; /* the sum for all the others, and the largest ru_maxrss */
};

static inline bool child_is_inherited(const struct children *children, pid_t child)
{
	vec_for_each(pid, &children->inherited) {
		if (*pid == child)
			return true;
	}
	return false;
}

/* A zeroed one is the whole machine. */
struct target {
	VEC(pid_t) pids; /* filled by target_add_pid */
	struct idmap index_by_pid;
	pid_t tid; /* the only thread whose call paths are wanted; 0 for all */
	bool by_user;
	uid_t user;
	strings cgroups; /* paths, each with its descendants; empty for all */
	struct perf_cpu_map *cpus; /* NULL for all */
	/* A measured command stands for itself and all of its descendants. */
	pid_t command;
	const struct children *children;
};

static inline bool target_is_tasks(const struct target *target)
{
	return target->pids.len || target->by_user || target->cgroups.len || target->command;
}

/* Whether it has all of the processes of the cgroups that it has. */
static inline bool target_is_whole_cgroups(const struct target *target)
{
	return !target->pids.len && !target->by_user && !target->cpus && !target->command;
}

static inline bool target_has_cpu(const struct target *target, uint64_t cpu)
{
	return !target->cpus ||
	       perf_cpu_map__has(target->cpus, (struct perf_cpu){ .cpu = (int)cpu });
}

/* One that is there already is not added again. */
void target_add_pid(struct target *target, pid_t pid);
/* These take the arguments of -p, -u, -G and -C. */
bool target_parse_pids(struct target *target, const char *list, struct error *error);
bool target_parse_user(struct target *target, const char *name, struct error *error);
bool target_parse_cgroups(struct target *target, const char *list, struct error *error);
bool target_parse_cpus(struct target *target, const char *list, struct error *error);
void target_forget_pids(struct target *target);
/* True for every pid if there is no -p. */
bool target_has_pid(const struct target *target, uint64_t pid);
/* Whether -p leaves `target` all of the processes that it leaves `other`. */
bool target_has_pids_of(const struct target *target, const struct target *other);
/* The same two for -G. */
bool target_has_cgroup(const struct target *target, const char *path);
bool target_has_cgroups_of(const struct target *target, const struct target *other);
/* Whether -p, -u, -G and -C choose the same, in whatever order. */
bool target_equals(const struct target *a, const struct target *b);

/* The CPUs of -C that are not among `present`, as in "2,4-7"; or NULL. The caller frees it. */
char *target_list_absent_cpus(const struct target *target, const struct idmap *present);

void target_free(struct target *target);
