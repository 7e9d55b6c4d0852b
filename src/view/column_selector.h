/* Chooses one table's columns, from those of its pane, the event group and the user's additions. */
#pragma once

#include "view/event_groups.h"
#include "view/reasons.h"
#include "view/view_options.h"

/* What the selectors of one view have decided. */
struct selection_report {
	char *group; /* NULL if no table has a group's columns */
	reasons left_out; /* for the optional columns whose events are not available */
	bool group_is_absent; /* all of its columns are left off the screen */
	char *notice; /* why the group is not the usual one; may be NULL */
};

struct column_selector {
	struct engine *engine;
	const struct view_options *options;
	struct selection_report *report;
	struct error *error; /* columns that are tried and given up leave their messages too */
	const struct pane *pane; /* not a stack */
	bool is_main; /* so the user's columns join it */
};

/* How to treat a column that the rows cannot have. */
enum on_mismatch {
	MISMATCH_FAILS,
	/* For a pane that was written for other rows: properties and optional ones are left out. */
	MISMATCH_FAILS_IF_MEASURE,
	MISMATCH_IS_SKIPPED,
};

/* The pane's, unless the event group is about a total of them. */
enum row_kind selector_usual_rows(const struct column_selector *selector);

/* Fills an empty list, or leaves it empty. */
bool select_columns(const struct column_selector *selector, columns *out, enum row_kind kind,
		    enum on_mismatch on_mismatch);
/* Whether every column fits either CPU or system rows; if not, the error says why. */
bool selector_fits_cpu_or_system(const struct column_selector *selector);

/* These add the command line of -c, and the screen's graph, where they are due. */
bool selector_add_full_command(const struct column_selector *selector, columns *list,
			       enum row_kind kind);
void selector_add_graph(const struct column_selector *selector, columns *list, enum row_kind kind);
/* For the screen: a nested row's name, or how many processes a group stands for. */
void selector_add_row_description(const struct column_selector *selector, columns *list,
				  enum row_kind kind);
