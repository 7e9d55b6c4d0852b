/*
 * Carries values from the rows that measure them to other kinds of row: threads
 * to their process, processes to their user, everything to the system. Sums are
 * of each row's growth, so rows may come and go.
 */
#pragma once

#include "engine/frame.h"

/* Lasts for one pass over the plan. */
struct totals {
	struct frame *frame;
	const struct snapshot *snapshot;
	/* For each grouping that has been worked out: its slot, by process slot. */
	uint32_t *group_of[ROW_KINDS];
};

/* Brings the rows of a step's grouping up to date, once in a pass. */
void totals_group(struct totals *totals, const struct step *step);
void totals_fill(const struct totals *totals, const struct step *step, struct series *series);
void totals_free(struct totals *totals);

/* A sum begins as UNKNOWN_GONE. It is known if any part is, and partial if one that exists is not.
 */
void totals_accumulate(struct value *sum, struct value part);
