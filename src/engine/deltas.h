/*
 * Turns a counter's readings into its growth. Baselines, wrap and reset, and
 * multiplex scaling are dealt with here and nowhere else.
 */
#pragma once

#include "engine/snapshot.h"

/* What is remembered of one counter of one row. A zeroed one has nothing. */
struct baseline {
	uint64_t raw;
	uint64_t before_fall; /* nonzero while a fall may yet prove to be a glitch */
	uint32_t serial; /* of the row; 0 if raw is no baseline */
};

/* Returns the growth since the baseline, and moves the baseline to the reading. */
struct value delta_take(struct baseline *baseline, const struct row *row, struct reading reading);

/*
 * Scales growth by the share of this interval for which the counter had the
 * hardware, and moves `before` on. A task's times advance only while it runs.
 */
struct value delta_scale(struct value growth, struct timing *before, struct timing now,
			 bool of_task);
