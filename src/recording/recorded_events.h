/*
 * The events of a replay: evtop's own and those that the recording describes.
 * Where a name is evtop's own, so is its meaning, whatever the file says.
 */
#pragma once

#include "recording/description.h"
#include "sources/perf/perf.h"

#define UNRECORDED_NOTE "not recorded"

struct recorded_events {
	struct source *owner;
	/* The usual sources, which are asked for names and never read. */
	struct host host;
	struct target no_target;
	struct events usual;
	struct perf_source *perf;

	json_t *described; /* by name */
	VEC(struct counter *) specs; /* as counters, since a perf event's spec must lead to one */
};

/* `described` are the recording's events. It is taken over. */
void recorded_events_init(struct recorded_events *recorded, struct events *events,
			  struct source *owner, json_t *described);
void recorded_events_free(struct recorded_events *recorded);

/* Declares a perf event that was not recorded, so that it is unknown rather than a mistake. */
enum lookup recorded_events_resolve(struct recorded_events *recorded, struct events *events,
				    const char *name, struct error *error);
/* Whether it was recorded, on a machine that had it. */
bool recorded_events_have(const struct recorded_events *recorded, const char *name);
