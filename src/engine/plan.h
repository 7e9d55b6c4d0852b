/* What must be read and derived so that the tables in use can be filled. */
#pragma once

#include "model/snapshot.h"

/* An event on one kind of row. */
struct need {
	const struct event *event;
	enum row_kind kind;
};

typedef VEC(struct need) needs;

/* How one need is met. */
struct step {
	const struct event *event;
	enum row_kind kind;
	enum row_kind origin; /* where its values come from; equal to kind if they are measured */
	/* The event that the kind's `by` names, if this step needs rows to be grouped by it. */
	const struct event *by;
	/* The kernel's own total, which replaces the sum where it is known; may be NULL. */
	const struct event *exact;
	bool everyone; /* wanted for the rows outside the target too */
};

struct plan {
	VEC(struct step) steps; /* each after those that it depends on */
	struct idmap step_by_need;
	group_hints group_hints;
	struct subject subject; /* its name is a watcher's */
	bool sums_drifting_levels; /* so those of sleeping tasks must be read too */
};

void plan_add(struct plan *plan, struct need need, const struct events *events,
	      const struct target *target);
/* Asks for perf events to be counted together. The needs must have been added. */
void plan_group(struct plan *plan, const needs *together, bool explicit);
/* NULL if the plan does not have it. */
const struct step *plan_find(const struct plan *plan, struct need need);
/* Whether it needs rows of any kind in a set. */
bool plan_has_kinds(const struct plan *plan, unsigned int kinds);
/* Adds and drops the snapshot's raw columns to match. */
void plan_apply(const struct plan *plan, struct snapshot *snapshot);
void plan_free(struct plan *plan);

/* A small number that is never 0. */
static inline uint32_t need_id(struct need need)
{
	return need.event->index * ROW_KINDS + need.kind;
}
