/*
 * A watcher that rests keeps its events in the plan, but needs no new readings for now. That spares
 * a change of plan, after which every row must be read again.
 */
#pragma once

#include "engine/plan.h"

/* Marks the raw columns and the rows that nothing in `awake`, a part of the plan, needs. */
void resting_apply(const struct plan *plan, const struct plan *awake, struct snapshot *snapshot);
/* Whether a sample may leave the source out. */
bool source_rests(const struct source *source, const struct snapshot *snapshot);
