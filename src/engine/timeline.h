/* A source that is a recording: it can be moved through, and it ends. */
#pragma once

#include "engine/engine.h"

/* So many samples are run through before the one wanted, for graphs and functions over time. */
#define TIMELINE_LEAD 31

enum landing {
	LAND_FROM, /* on the first interval that ends at a time or later */
	LAND_BEFORE, /* on the last one that ends earlier */
};

struct timeline {
	const struct timeline_ops *ops;
	uint64_t first_ns, last_ns; /* on the wall clock */
	uint64_t start_ns; /* of --from; 0 without it */
	const char *machine; /* where it was recorded */
	strings troubles; /* damage that has been skipped; whoever reports it empties this */
};

struct timeline_ops {
	/* Gets the next sample ready for engine_refresh, and says which kind. False at the end. */
	bool (*advance)(struct timeline *timeline, enum refresh *refresh);
	/*
	 * Moves to `lead` samples before an interval, or as many as there are. Returns how many
	 * advances lead to that interval; 0, without moving, if there is no such interval.
	 */
	size_t (*seek)(struct timeline *timeline, uint64_t wall_ns, enum landing landing,
		       size_t lead);
};

/*
 * Reads a time as users write it. One with no date is the first after `first_ns`.
 * "+5m" counts from `after_ns`, and "-5m" from `before_ns`.
 */
bool timeline_parse_time(const struct timeline *timeline, const char *text, uint64_t after_ns,
			 uint64_t before_ns, uint64_t *wall_ns, struct error *error);
/* In the local zone. The caller frees it. */
char *timeline_format_time(uint64_t wall_ns);
