/* The source of perf events. */
#pragma once

#include "sources/perf/access.h"
#include "sources/perf/syntax.h"

struct perf_source;

struct perf_source *perf_register(struct events *events, const struct host *host,
				  const struct target *target);

/* It is told of each counter once that is declared. */
struct counter_observer {
	void (*declared)(struct counter_observer *observer, struct events *events,
			 const struct counter *counter);
};

void perf_observe(struct perf_source *perf, struct counter_observer *observer);

/* For perf's tables to add their events to. */
struct dictionary *perf_dictionary(struct perf_source *perf);
