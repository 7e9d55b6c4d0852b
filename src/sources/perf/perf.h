/* The source of perf events. */
#pragma once

#include "sources/perf/access.h"
#include "sources/perf/syntax.h"

/* How many descriptors may count tasks, unless -p or -u chooses them. */
#define PERF_TASK_BUDGET 4096

struct perf_source;

/* It is read in two turns, each right after the source that makes those rows. */
struct perf_source *perf_register(struct events *events, const struct host *host,
				  const struct target *target);
void perf_register_for_tasks(struct events *events, struct perf_source *perf);

/* For perf's tables to add their events to, and for --doctor. */
struct dictionary *perf_dictionary(struct perf_source *perf);
const struct access *perf_access(struct perf_source *perf);
