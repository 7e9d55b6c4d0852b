/*
 * evtop keeps only the capabilities that it can use, and none is in effect
 * except around the calls, or the scan, that needs it. Capabilities belong to each thread.
 */
#pragma once

#include "base/error.h"

enum privilege {
	PRIVILEGE_NONE,
	PRIVILEGE_COUNT, /* open perf events */
	PRIVILEGE_HOOK, /* load BPF programs */
	PRIVILEGE_INSPECT, /* read other users' files in /proc, and tracefs */
	PRIVILEGE_KERNEL_SYMBOLS, /* see the addresses in /proc/kallsyms */
	/* These are never used if they come from file capabilities. */
	PRIVILEGE_READ, /* any file that the user could, had evtop not lowered its capabilities */
	PRIVILEGE_KERNEL_LOG, /* open /dev/kmsg */
	PRIVILEGE_WRITE, /* to the log's file, or the recording's */
	PRIVILEGE_CHOWN, /* give a file that is replaced its owner back */
	PRIVILEGE_CONTROL, /* signal and renice, when the user says so */
};

typedef uint64_t capability_set;

/* Whether they come from file capabilities or a setuid bit, not from the user who runs evtop. */
bool privileges_are_from_file(void);

/* Gives up every capability. Call it before any thread starts. */
bool privileges_drop_all(struct error *error);
/* Likewise, but keeps PRIVILEGE_COUNT, PRIVILEGE_INSPECT and those whose BIT() is in `also`. */
bool privileges_trim(bool counting_needs_admin, unsigned int also, struct error *error);
/* Clears the effective set. */
void privileges_lower(void);

bool privilege_is_held(enum privilege privilege);

/* Returns the newly raised capabilities. Pass them to privilege_lower, so that calls can nest. */
capability_set privilege_raise(enum privilege privilege);
/* Keeps errno. */
void privilege_lower(capability_set raised);
