/* Keeps probes in every allocator that a process has loaded, and refuses where they could harm it.
 */
#pragma once

#include "sources/heap/uprobes.h"
#include "symbols/unwind.h"

/* The first three are set, and the rest zeroed. */
struct probed_process {
	pid_t pid;
	struct unwinder *unwinder;
	struct uprobes *uprobes;

	struct idmap has_probes_by_module; /* for each that has been looked at */
	bool has_allocator; /* among the files that it had mapped at the last look */
	bool is_too_young; /* for one of those to be probed yet */
	uint64_t started_ns; /* since boot: the process, or its latest exec that was seen */
	/* An exec changes it. The second is 0 if the last check could not tell. */
	uint64_t stack_start, present_stack_start;
};

enum process_change {
	PROCESS_SAME,
	PROCESS_FORKED, /* it is the same, and has yet to exec */
	PROCESS_EXECED,
	PROCESS_ENDED,
	PROCESS_LOST_LEADER, /* the kernel removes the probes with it */
};

enum process_change probed_process_check(struct probed_process *process);
/* A debugger would take a probe for the program's own code, and put it back later. */
bool probed_process_is_untraced(const struct probed_process *process, struct error *error);
/* Reads its mappings again, and plants probes in the new allocators. */
bool probed_process_update(struct probed_process *process, struct error *error);
void probed_process_free(struct probed_process *process);

/* For an errno of uprobes_open or uprobes_plant. */
void probes_explain(int failure, struct error *error);
