/* The source that is a recording. It is then the only one. */
#pragma once

#include "engine/timeline.h"
#include "sources/perf/perf.h"

/*
 * Takes the descriptor, and gives the engine its timeline and, unless it has a target, the
 * recording's. `from` is as for --from, or NULL. Returns what looks up the names of perf events, or
 * NULL.
 */
struct perf_source *replay_register(struct engine *engine, int fd, const char *path,
				    const char *from, struct error *error);
