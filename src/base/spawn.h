/* Runs a program in the background, with a limit on its time that holds even if evtop ends first.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

/* A zeroed one is not running. */
struct spawned {
	pid_t pid; /* of a process that waits for the program, and kills it when its time is up */
	struct spawn_outcome *outcome; /* shared with that */
};

/* The program is looked for in PATH. It reads `input`, and what it writes is thrown away. */
bool spawn(struct spawned *spawned, const strings *words, const struct buffer *input,
	   uint64_t timeout_ns, struct error *error);
/* Zeroes it if the program has ended. If that failed, the error says how, as in "exited with 1". */
void spawned_check(struct spawned *spawned, struct error *error);
void spawned_abandon(struct spawned *spawned);
