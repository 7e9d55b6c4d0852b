/*
 * What a replay reads in place of the sources. It can be moved through, and it ends.
 *
 * A time can occur twice in it, since the clock can be set back. So a sample is known by its
 * place, a number that grows through the recording.
 */
#pragma once

#include "engine/refresh.h"
#include "model/snapshot.h"

#define PLACE_NONE (-1)
#define PLACE_END INT64_MAX

enum landing {
	LAND_FROM, /* on the first interval at a place or later */
	LAND_BEFORE, /* on the last one before it */
};

/* A time on the wall clock, and a place that says which is meant if it occurs twice. */
struct instant {
	uint64_t wall_ns;
	int64_t place;
};

struct interval {
	uint64_t begin_ns;
	struct instant end;
};

/* A part of the recording in which the times never fall. */
struct segment {
	struct instant first, last;
};

struct timeline {
	const struct timeline_ops *ops;
	/* Sets all of the snapshot to the latest sample. */
	void (*restore)(struct timeline *timeline, struct snapshot *snapshot);
	struct instant first, last; /* the ends of those intervals */
	struct instant start; /* of --from; at PLACE_NONE without it */
	uint64_t end_wall_ns; /* samples from then on are past --to; 0 without it */
	int64_t place; /* of the latest sample */
	VEC(struct segment) segments;
	const char *machine; /* where it was recorded */
	strings warnings; /* damage that has been skipped; whoever reports it empties this */
};

struct timeline_ops {
	/* Moves to the next sample, and says which kind it is. False at the end. */
	bool (*advance)(struct timeline *timeline, enum refresh *refresh);
	/*
	 * Moves to `lead` samples before an interval, or as many as its run has. Returns the
	 * interval's place; PLACE_NONE, without moving, if there is no such interval.
	 */
	int64_t (*seek)(struct timeline *timeline, int64_t place, enum landing landing,
			size_t lead);
	void (*update_segments)(struct timeline *timeline);
	/* Finds a segment's first interval that ends at a time or later. */
	bool (*find_in)(struct timeline *timeline, const struct segment *segment, uint64_t wall_ns,
			struct interval *interval);
};

/*
 * The place of the interval that a time means, or PLACE_END if all end earlier. Of several, it is
 * the one in the segment of `wanted.place`, or else the one that ends in that very millisecond, or
 * else the first that was recorded.
 */
int64_t timeline_find(struct timeline *timeline, struct instant wanted);
