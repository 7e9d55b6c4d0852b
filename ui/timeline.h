/* The bar under a replay: where it is, the load throughout, and the times with findings. */
#pragma once

#include "ui/state.h"

void timeline_draw(const struct state *state, int y);
/* The place in the recording that a column of the screen stands for. */
int64_t timeline_place_at(const struct timeline *timeline, int x);

/* The bar and leaps go by place, since times can have gaps and can repeat. */
static inline int64_t timeline_length(const struct timeline *timeline)
{
	return timeline->last.place - timeline->first.place;
}
