/* Works a frame out from a snapshot, by taking the plan's steps for the rows that have changed. */
#pragma once

#include "engine/links.h"

/* Moves on to the interval that the snapshot ends. */
void frame_advance(struct frame *frame, struct links *links, const struct snapshot *snapshot,
		   const struct plan *plan);
/* Takes in the levels of the visible tasks, which were read again within the same interval. */
void frame_refresh_levels(struct frame *frame, struct links *links, const struct snapshot *snapshot,
			  const struct plan *plan, const struct request *request);
