/*
 * The programs that are built into evtop. Each comes with a loader that runs in
 * the kernel (a light skeleton), so evtop never reads the kernel's 6 MiB of
 * type information, and loading takes about 5 ms.
 */
#pragma once

#include "base/vec.h"

enum program_kind {
	PROGRAM_TASK_ITER,
	PROGRAM_TASK_RUNS,
	PROGRAM_FD_COUNTS,
	PROGRAM_EXITS,
	PROGRAM_EXIT_CGROUPS,
	PROGRAM_SOCKETS,
	PROGRAM_INET, /* in place of PROGRAM_SOCKETS, before Linux 6.3 */
	PROGRAM_LATENCY,
	PROGRAM_CULPRITS,
	PROGRAM_SLEEPER,
	PROGRAM_COUNTERS,
	PROGRAM_PLAIN_COUNTERS, /* in place of PROGRAM_COUNTERS, if no event needs a PMU */
};

/* A zeroed one is not loaded. */
struct skeleton {
	void *generated;
	void (*destroy)(void *generated);
	VEC(int) maps;
	int program, link; /* the first of each */
};

/* Returns 0 or an errno. The caller holds the privilege. */
int skeleton_load(struct skeleton *skeleton, enum program_kind kind, bool attach);
void skeleton_unload(struct skeleton *skeleton);
