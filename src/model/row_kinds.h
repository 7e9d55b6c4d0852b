/* What a table's rows can be: CPUs, processes, users and so on. row_kinds.def lists them. */
#pragma once

#include "base/vec.h"

enum row_kind {
	ROWS_NONE,
#define ROW_KIND(name, ...) ROWS_##name,
#include "model/row_kinds.def"
#undef ROW_KIND
	ROW_KINDS,
};

/* For sets of kinds, such as those on which a source measures an event. */
enum {
#define ROW_KIND(name, ...) ON_##name = BIT(ROWS_##name),
#include "model/row_kinds.def"
#undef ROW_KIND
	ON_TASKS = ON_PROCESS | ON_THREAD,
	ON_CGROUPS = ON_CGROUP | ON_CGROUP_TREE,
	ON_EVERY_KIND = BIT(ROW_KINDS) - 2,
};

enum row_kind_flag {
	/* It always has exactly one row. */
	KIND_SINGLE = BIT(0),
	/* --rows does not take it. */
	KIND_INTERNAL = BIT(1),
	/* A row's id is a pid or a tid. */
	KIND_TASK = BIT(2),
	/* Unless a source lists its rows, there is one for each value of `by` among its parts. */
	KIND_GROUP = BIT(3),
	/* A part can move between rows within an interval, so sums of parts are estimates. */
	KIND_ESTIMATED = BIT(4),
	/* There are few rows. Tables show them by id rather than largest first, with graphs. */
	KIND_IN_ORDER = BIT(5),
	/* It has rows only for chosen processes, so they add up to nothing else. */
	KIND_NEEDS_SUBJECT = BIT(6),
	/* Rows are named by paths, and each one's values include those of the rows below it. */
	KIND_NESTED = BIT(7),
	/* Exited groups are in none of its rows, since released logs did not have them. */
	KIND_LACKS_EXITED = BIT(8),
	/* No source lists its rows. The engine's analyser makes them from the rest of the frame. */
	KIND_DERIVED = BIT(9),
};

struct row_kind_spec {
	const char *name;
	/* The columns that identify a row in logs. The first NULL ends them. */
	const char *keys[4];
	const char *plural; /* in the screen's sentences; NULL if there is only one row */
	const char *long_key; /* one that can be long, and so is shown last */
	const char
		*described_by; /* beside this column, keys are shown only if they are asked for */
	/* An event that no source measures on these rows is summed from rows of this kind. */
	enum row_kind parts;
	/* The parts' event that names the row that each belongs to; NULL to go by their parent. */
	const char *by;
	/* Each row belongs to a row of this kind, and shows its levels and properties. */
	enum row_kind parent;
	/* A table has rows of this kind instead, if it needs an event that only they have. */
	enum row_kind otherwise;
	const char
		*tree_name; /* the column that shows a tree's branches; NULL if there is no tree */
	const char *
		tree_parent; /* the event that gives the id of the row above, unless it is nested */
	const char *only_of; /* for KIND_NEEDS_SUBJECT: the words before "chosen processes" */
	unsigned int flags;
};

extern const struct row_kind_spec row_kinds[ROW_KINDS];

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `kind` is being declared. */
#define row_kinds_for_each(kind) \
	for (enum row_kind kind = ROWS_NONE + 1; (kind) < ROW_KINDS; (kind)++)

static inline const char *row_kind_name(enum row_kind kind)
{
	return row_kinds[kind].name;
}

/* Whether it has any of these flags. */
static inline bool row_kind_is(enum row_kind kind, unsigned int flags)
{
	return row_kinds[kind].flags & flags;
}

static inline bool row_kind_is_task(enum row_kind kind)
{
	return row_kind_is(kind, KIND_TASK);
}

/* Whether it is `base`, or groups rows of that kind. */
static inline bool row_kind_is_made_of(enum row_kind kind, enum row_kind base)
{
	return kind == base ||
	       (row_kind_is(kind, KIND_GROUP | KIND_NESTED) && row_kinds[kind].parts == base);
}

/* ROWS_NONE if there is no such kind. Letter case does not matter. */
enum row_kind row_kind_from_name(const char *name);
/* Appends the names of those in a set that --rows takes. */
void row_kinds_list(unsigned int kinds, strings *names);
