/*
 * Turns a counter's readings into its growth. Baselines, wrap and reset, and
 * multiplex scaling are dealt with here and nowhere else.
 */
#pragma once

#include "model/raw_column.h"

struct baseline {
	uint64_t raw;
	uint32_t serial; /* of the row; 0 if raw is no baseline */
} PACKED;

/* What is remembered of one counter, by slot. A zeroed one has nothing. */
struct baselines {
	VEC(struct baseline) last;
	/* Nonzero while a fall may yet prove to be a glitch. Few counters ever need this. */
	VEC(uint64_t) before_falls;
};

void baselines_free(struct baselines *baselines);

/* Returns the growth since the row's baseline, and moves the baseline to the reading. */
struct value delta_take(struct baselines *baselines, uint32_t slot, const struct row *row,
			struct reading reading);
/* The same for EVENT_REAL. */
struct value delta_take_real(struct baselines *baselines, uint32_t slot, const struct row *row,
			     struct reading reading);

/* Returns how far a perf counter's times moved while it grew, and moves `before` on. */
struct timing delta_times(struct timing *before, struct timing now, struct value growth);

/*
 * Scales growth by the share of those times for which the counter had the
 * hardware. A task's times advance only while it runs.
 */
struct value delta_scale(struct value growth, struct timing times, bool of_task);
