/* Panes, event groups, keys and rules as they are defined: data, with names not yet looked up. */
#pragma once

#include "model/rows.h"
#include "view/figures.h"
#include "view/rule.h"

/* In a pane's columns, this stands for those of the chosen event group. */
#define GROUP_PLACEHOLDER "@group"

/* How the screen shows a pane. A log always has it as a table. */
enum display {
	DISPLAY_TABLE,
	DISPLAY_HEADER, /* as one line above every other pane */
	DISPLAY_CALL_TREE,
	DISPLAY_SUMMARY, /* as a few lines above a pane's tables */
};

struct pane {
	char *name;
	char *description;
	struct origin origin;
	const struct panes *defined_in; /* where the names of its parts and groups are looked up */
	enum row_kind rows; /* ROWS_NONE to let the columns decide */
	column_specs columns;
	strings drop; /* columns that give way if unknown or too wide, first to last */
	strings optional; /* patterns of columns that are left out where they can have no value */
	strings screen_only; /* patterns of columns that a log does not have */
	strings log_only; /* and of those that the screen does not have */
	char *graph; /* a column whose trend the screen draws beside it; may be NULL */
	struct formula sort;
	struct formula filter;
	struct formula idle; /* holds for the rows that the screen leaves out */
	size_t top; /* 0 for all */
	column_specs stack; /* if it has any, the pane is these and has no columns of its own */
	struct formula main; /* the part of a stack that flags apply to; by default the last */
	bool frugal; /* its metrics do without hooks on hot paths where they can */
	bool of_machine; /* it stays so, where chosen processes have no total of its columns */
	bool minor; /* on a short screen it gives way to the other tables */
	char *short_name; /* for a narrow bar of panes; may be NULL */
	bool changed; /* on the screen, and to be saved */
	bool hidden; /* only a part of others: Tab does not visit it */

	enum display display;
	/* For the displays other than a table. */
	struct figures figures;
	char *title; /* what notes call a header's line; what a call tree's total is */
	char *empty; /* what it means if it has no rows or paths; may be NULL */
	char *bar; /* a letter for each of a summary's first figures, which are stacked; may be NULL
		    */
	char *above; /* the pane that the screen shows this summary in; may be NULL */
};

struct event_group {
	char *name;
	char *description;
	struct origin origin;
	column_specs columns;
	enum row_kind rows; /* a total that takes the place of its parts' rows; or ROWS_NONE */
	strings screen_only; /* patterns of columns that a log does not have */
	char *bar; /* a letter for each column that is a part of a stacked bar; may be NULL */
	bool yields; /* to a group of metrics that has its name */
};

/* A key that sorts the table or opens a pane. */
struct key_binding {
	char key;
	struct origin origin;
	char *description;
	strings sort; /* by the first of these columns that the table has */
	struct formula open; /* a pane */
	char *hint; /* for the bottom line; may be NULL */
	strings hint_beside; /* columns that make the hint appear; by default those of `sort` */
};

struct panes {
	VEC(struct pane *) panes;
	VEC(struct event_group *) groups;
	struct names pane_names, group_names; /* in the same order */
	struct idmap summary_by_pane; /* indexes in `panes`, by the name in their `above` */
	VEC(struct key_binding) keys;
	struct rule_list rules;
};

/* A table of its figures. It shares the pane's memory. */
static inline struct pane pane_of_figures(const struct pane *pane)
{
	return (struct pane){ pane->name, .defined_in = pane->defined_in, .rows = pane->rows,
			      .columns = pane->figures.columns };
}

bool pane_is_optional(const struct pane *pane, const char *column);
bool pane_is_screen_only(const struct pane *pane, const char *column);
bool pane_is_log_only(const struct pane *pane, const char *column);
bool group_is_screen_only(const struct event_group *group, const char *column);

/* These replace a definition of the same name, in its place. Letter case does not matter. */
struct pane *panes_define(struct panes *panes, const char *name, struct origin origin);
struct event_group *panes_define_group(struct panes *panes, const char *name, struct origin origin);
/* Here letter case matters. The result lasts until the next key is defined. */
struct key_binding *panes_define_key(struct panes *panes, char key, struct origin origin);

/* Makes it the one that panes_find_summary gives for the pane that it is above. */
void panes_place_summary(struct panes *panes, const struct pane *summary);

const struct pane *panes_find(const struct panes *panes, const char *name, struct error *error);
/* These give NULL if there is none. */
struct pane *panes_lookup(const struct panes *panes, const char *name);
const struct pane *panes_find_summary(const struct panes *panes, const char *name);
const struct event_group *panes_find_group(const struct panes *panes, const char *name);
const struct key_binding *panes_find_key(const struct panes *panes, int key);
/* NULL unless the key opens one. */
const struct pane *panes_opened_by_key(const struct panes *panes, int key);
/* The first key that opens it, or 0. */
char panes_key_for(const struct panes *panes, const struct pane *pane);
void panes_free(struct panes *panes);
