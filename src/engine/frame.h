/*
 * One interval's values by row and event: what expressions read. It shares
 * nothing mutable with the snapshot, so it can be shown while the next is read.
 */
#pragma once

#include "engine/deltas.h"
#include "engine/plan.h"
#include "metrics/program.h"

/* One event's values on one kind of row, by slot. */
struct series {
	values values;
	struct need need;
	struct baselines baselines;
	VEC(struct timing) timings; /* the baselines of a perf counter's times */
	VEC(struct timing) times; /* and their growth in this interval */
	/* Why no row at all has a reading; KNOWN if some do, or may yet. */
	enum value_state failure;
	const char *note; /* a label, from the source */
	bool owns_labels;
};

/* A zeroed one is empty. */
struct frame {
	struct rows rows[ROW_KINDS];
	VEC(struct series *) series;
	inputs inputs; /* the values of those, by need_id() */
	uint64_t number; /* counts the samples that it has taken in */
	uint64_t time_ns, wall_time_ns;
	uint64_t interval_ns; /* 0 until there have been two samples */
	bool is_poor_baseline;
};

/* Finds a series, or makes an empty one. */
struct series *frame_series(struct frame *frame, struct need need);
/* One that the frame lacks is empty. */
const struct series *frame_find(const struct frame *frame, struct need need);
bool frame_has(const struct frame *frame, struct need need);
struct value frame_value(const struct frame *frame, struct need need, uint32_t slot);
/* For how long the event was counted in the row's interval. */
uint64_t frame_running_ns(const struct frame *frame, struct need need, uint32_t slot);
void frame_drop_unplanned(struct frame *frame, const struct plan *plan);
void frame_free(struct frame *frame);
