/* The user's changes to a pane. Those that concern one table apply to the main one. */
#pragma once

#include "model/subject.h"
#include "view/column_spec.h"

#include <sys/types.h>

/* One row of a kind that totals processes, such as a user or a cgroup. */
struct group_ref {
	enum row_kind kind;
	const char *name;
};

struct view_options {
	enum row_kind rows; /* ROWS_NONE to leave them */
	const char *group; /* NULL for the first that this machine can count */
	const column_specs *columns; /* to add; may be NULL */
	const struct formula *filter; /* may be NULL */
	const struct formula *sort; /* may be NULL */
	bool sort_may_add_column;
	bool full_commands;
	bool as_tree;
	bool as_list; /* even if it has nested rows, which the screen shows as a tree */
	bool only_ran;
	bool frugal; /* as if every pane were */
	bool for_screen; /* with thresholds, a graph and a summary */
	bool for_recording; /* with the summary and the columns that a replay's screen will want */
	struct subject subject; /* its name must outlive the view */
	struct group_ref within; /* only its processes; zeroed for all */
	size_t top;
};
