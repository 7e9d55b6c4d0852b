/*
 * The levels of tasks that have not run. Their counters stand still, but some levels drift, as when
 * pages are reclaimed. Those are read again as far as the request asks, and otherwise marked as
 * old.
 */
#pragma once

#include "sources/tasks/task_rows.h"

/* Goes round the slots, so that each has its turn once within a greatest age. */
struct refresh_cursor {
	double next;
	uint64_t owed_ns; /* since it last moved */
	size_t from, count; /* the slots whose turn it is */
};

void refresh_cursor_advance(struct refresh_cursor *cursor, size_t slots, uint64_t interval_ns,
			    uint64_t max_age_ns);

static inline bool refresh_cursor_has(const struct refresh_cursor *cursor, uint32_t slot)
{
	return slot - cursor->from < cursor->count;
}

struct levels {
	struct task_rows *rows;
	const struct request *request;
	struct refresh_cursor cursors[ROW_KINDS];
	VEC(struct raw_column *) drifting[ROW_KINDS];
};

void levels_begin(struct levels *levels, const struct request *request);
void levels_free(struct levels *levels);

/* `sample` may be NULL. */
void levels_read(struct levels *levels, enum row_kind kind, struct row *row,
		 const struct task_sample *sample);
void levels_mark_old(const struct levels *levels, enum row_kind kind, struct row *row);
/* Reads those that are old in the rows that are visible. */
void levels_refresh_visible(struct levels *levels);

/* Reads the levels of a task that has not run, or else marks them as old. */
static inline void levels_keep(struct levels *levels, enum row_kind kind, struct row *row,
			       const struct task_sample *sample)
{
	uint32_t slot = task_slot(levels->rows, kind, row);

	if (!levels->drifting[kind].len ||
	    !(row->selected || task_set(levels->rows, kind)->everyone))
		return;
	if (refresh_cursor_has(&levels->cursors[kind], slot) ||
	    request_shows(levels->request, kind, slot))
		levels_read(levels, kind, row, sample);
	else if (!row->is_old)
		levels_mark_old(levels, kind, row);
}
