/*
 * Raw readings by row and event: all that passes from the sources to the rest.
 *
 * There is one snapshot, updated in place. A row stays until its source removes it, and a reading
 * keeps its value until it is written again. So a process that has not run costs next to nothing.
 */
#pragma once

#include "model/raw_column.h"
#include "model/request.h"
#include "model/target.h"

/* The rows of one kind, with a raw column for each event that is wanted on them. */
struct row_set {
	struct rows rows;
	VEC(struct raw_column *) columns;
	VEC(const char *) names; /* labels by slot, if its rows are visited by name */
	bool wanted; /* its source must list the rows, even if it has no column here */
	bool everyone; /* the rows outside the target are wanted too */
	bool expanded; /* more is wanted than in the last sample, so every row must be read */
};

struct snapshot {
	struct row_set sets[ROW_KINDS];
	const struct target *target;
	uint64_t number; /* counts samples, from 1 */
	uint64_t time_ns, wall_time_ns;
	uint64_t interval_ns; /* 0 in the first */
	/* A source spent time on setting up, so later samples will be quicker. */
	bool is_poor_baseline;
	/* For the processes that began and ended since the last sample: their rows' slots. */
	struct idmap exited_group_by_pid;
};

/* Goes through the raw columns that one source has in a row set. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define raw_columns_for_each(item, set, owner)                              \
	for (struct raw_column *item = NULL, **cursor_ = (set)->columns.at; \
	     ((item) = row_set_next_column(set, owner, &cursor_));)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct raw_column *row_set_next_column(const struct row_set *set,
						     const struct source *owner,
						     struct raw_column ***cursor)
{
	while (*cursor && *cursor < set->columns.at + set->columns.len) {
		struct raw_column *column = *(*cursor)++;

		if (column->source == owner)
			return column;
	}
	return NULL;
}

/* The engine calls these before and after the sources. */
void snapshot_begin(struct snapshot *snapshot, const struct request *request);
void snapshot_end(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

/*
 * A source that lists its rows afresh visits each, which adds it if it is new, and then removes
 * the rest.
 */
struct row *snapshot_visit(struct snapshot *snapshot, enum row_kind kind, uint64_t id);
struct row *snapshot_visit_named(struct snapshot *snapshot, enum row_kind kind, const char *name);
void snapshot_remove_unvisited(struct snapshot *snapshot, enum row_kind kind);

/* For a source with readings on groups: gives it a row for each value among their parts. */
void snapshot_list_groups(struct snapshot *snapshot, enum row_kind kind);

/* Any other source does those steps itself. */
struct row *row_set_add(struct row_set *set, uint64_t id);
void row_set_remove(struct row_set *set, struct row *row);

/* Says when the row was looked at in this sample, which gives it an interval of its own. */
static inline void snapshot_set_time(const struct snapshot *snapshot, struct row *row,
				     uint64_t time_ns)
{
	if (row->time_ns >= snapshot->time_ns)
		return;
	row->interval_ns = row->time_ns ? time_ns - row->time_ns : snapshot->interval_ns;
	row->time_ns = time_ns;
}

/* Of a process, or of a thread's process. */
static inline pid_t snapshot_pid_of(const struct snapshot *snapshot, enum row_kind kind,
				    const struct row *task)
{
	const struct row *processes = snapshot->sets[ROWS_PROCESS].rows.slots.at;

	return (pid_t)(kind == ROWS_THREAD ? processes[task->parent].id : task->id);
}

static inline bool snapshot_has_visited(const struct snapshot *snapshot, const struct row *row)
{
	return row->serial && row->time_ns >= snapshot->time_ns;
}

/* NULL unless the row was visited by name. */
const char *row_set_name(const struct row_set *set, const struct row *row);
/* Gives it at least so many slots, for a replay, which fills them in itself. */
void row_set_grow(struct row_set *set, size_t slots);
struct raw_column *row_set_find_column(const struct row_set *set, const struct event *event);
/* The built-in property of this name, or NULL. */
struct raw_column *row_set_find_property(const struct row_set *set, const char *name);
/* Its text in a slot. NULL if that is unknown, or if there is no such column. */
const char *row_set_text(const struct row_set *set, const char *name, uint32_t slot);
bool row_set_has_columns(const struct row_set *set, const struct source *owner);
/* The slot of the row that a process's counts go to in this sample, or NO_INDEX. */
uint32_t snapshot_process_slot(const struct snapshot *snapshot, uint64_t pid);

/* These concern all of a source's raw columns. */
bool snapshot_has_columns(const struct snapshot *snapshot, const struct source *owner);
void snapshot_fail_columns(struct snapshot *snapshot, const struct source *owner,
			   enum value_state reason, const char *note);
/* As raw_column_begin_adding, with no marks. */
void snapshot_begin_adding(struct snapshot *snapshot, const struct source *owner);
/*
 * For a source that has just read counters for rows whose times another source took. If evtop was
 * held up between the two, the counts are not of their rows' intervals, and become estimates.
 */
void snapshot_check_skew(struct snapshot *snapshot, const struct source *owner, unsigned int kinds);
/* Whether they differ by so much that a count over one would mislead as a count over the other. */
bool intervals_differ(uint64_t a_ns, uint64_t b_ns);
