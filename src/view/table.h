/* Rows of one kind, filtered and sorted, with typed cells. The screen and the logs show tables. */
#pragma once

#include "view/tree.h"

typedef VEC(struct query) conditions;

struct table {
	struct watcher watcher;
	struct engine *engine;
	const struct frame *frame; /* the engine's, unless it is set to another */
	const char *name; /* of the pane that defines it */
	enum row_kind kind;
	columns columns;
	conditions filters; /* each must hold */
	conditions exclusions; /* a row is left out if one holds, or cannot tell yet */
	bool has_users_filter; /* rather than only its pane's */
	char *search_text; /* keeps the rows that contain it; may be NULL */
	struct tree *tree; /* may be NULL */
	bool only_ran;
	uint32_t only_serial; /* keeps that one row; 0 for all */
	/* Keeps the processes of one group: those for which `by` is its name, or is below it. */
	struct {
		enum row_kind kind;
		struct query by;
		char *name; /* NULL for all */
	} within;
	struct subject subject; /* as in the view's options */
	size_t top; /* 0 for all */
	size_t sort_column; /* NO_INDEX for the rows' natural order */
	bool ascending;
	bool has_programs_first; /* of tasks that tie, so that idle kernel threads do not fill it */
	bool has_usual_sort; /* its pane's, which the screen may change if it is unknown */

	ranked_rows order;
	size_t ranked; /* the length of `order` before `top` cut it */
	bool filter_gave_up; /* on some row, which was left out though it might have matched */
	/* The positions on the screen, whose levels are never left old. */
	size_t shown_from, shown_to;
};

typedef VEC(struct table *) tables;

/* Takes the columns, and adds those that identify a row if they are missing. */
struct table *table_new(struct engine *engine, const char *name, enum row_kind kind, columns *list);
void table_free(struct table *table);

bool table_add_filter(struct table *table, const struct formula *filter, struct error *error);
bool table_add_exclusion(struct table *table, const struct formula *condition, struct error *error);
void table_keep_within(struct table *table, enum row_kind kind, const char *name);
/* Takes "COLUMN" for largest first, or "-COLUMN". False if there is no such column. */
bool table_sort_by(struct table *table, const char *order);

/* Keeps it up to date from the next sample on, until it is freed. */
void table_watch(struct table *table);
/* Filters and sorts the frame's rows. It must be called after a change to any of the settings. */
void table_update(struct table *table);
/* The same for each sample: where it can, it ranks only the rows that have changed. */
void table_follow(struct table *table);
/*
 * If the usual sort is by a size that most rows lack, as PSS is without privilege, sorts by the
 * next size that they have. Returns whether it did.
 */
bool table_prefer_known_sort(struct table *table);
/* Does nothing unless its kind of row has a tree. */
void table_make_tree(struct table *table);
void table_toggle_fold(struct table *table, size_t position);

/* What the screen calls it in a sentence. */
static inline const char *table_label(const struct table *table)
{
	return row_kinds[table->kind].plural ?: table->name;
}

/* Whether the user has asked for fewer rows than its pane has. */
static inline bool table_is_narrowed(const struct table *table)
{
	return table->has_users_filter || table->search_text ||
	       (table->only_ran &&
		(row_kind_is_task(table->kind) || row_kind_is_made_of(table->kind, ROWS_PROCESS)));
}

static inline const struct rows *table_rows(const struct table *table)
{
	return &table->frame->rows[table->kind];
}

static inline uint32_t table_slot(const struct table *table, size_t position)
{
	return table->order.at[position].slot;
}

const struct row *table_row(const struct table *table, size_t position);
/* Evaluated on demand, with the column's scale applied. */
struct value table_cell(const struct table *table, const struct column *column, size_t position);
/* The same by slot, whether or not the row passes the filters. */
struct value table_evaluate(const struct table *table, const struct column *column, uint32_t slot);
/*
 * The same for people to read: a row's name gains its branch of the tree, and a word if it has
 * ended. That text lives in `storage`.
 */
struct value table_cell_to_show(const struct table *table, const struct column *column,
				size_t position, bool unicode, struct buffer *storage);
bool table_cell_alarms(const struct table *table, const struct column *column, size_t position);
/* Whether a text or an id of the row contains this, in any letter case. */
bool table_row_contains(const struct table *table, uint32_t slot, const char *search_text);
/* The time that the row's counters cover. */
double table_row_seconds(const struct table *table, size_t position);
