/* Shows a pane that has display = call_tree, as a list or as a flame graph. */
#pragma once

#include "ui/state.h"

/* For a row of the table; or for the target, if `position` is NO_INDEX. */
void profile_view_open(struct state *state, const struct pane *pane, const struct table *table,
		       size_t position);
/* For one process; or with a pid of 0, for all of that name. */
void profile_view_open_for_process(struct state *state, const struct pane *pane, pid_t pid,
				   const char *name);
/* The call tree that has a column of this table's, or else the first. NULL if there is none. */
const struct pane *profile_view_pane_for(const struct panes *panes, const struct table *table);
/* A table of call paths opens as their tree, and stays behind that. */
void profile_view_open_for_table(struct state *state);
