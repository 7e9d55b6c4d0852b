/* The source of stack rows. Profiles that run at once share the row of a call path. */
#pragma once

#include "model/events.h"
#include "model/host.h"
#include "sources/perf/perf.h"
#include "sources/profile/profile_kind.h"

/*
 * NULL ends the kinds. The first is sampled if a table has call paths, but no kind's events. Each
 * event of `perf`, which may be NULL, becomes a kind too.
 */
void profiles_register(struct events *events, const struct host *host,
		       const struct profile_kind *const *kinds, struct perf_source *perf);
