/* What a table cannot show, and why. */
#pragma once

#include "view/table.h"

/* Gathers the subjects that have one reason, for one note. A zeroed one is empty. */
struct reasons {
	strings reasons;
	VEC(strings) subjects; /* by reason */
};

void reasons_add(struct reasons *all, const char *reason, const char *subject);
/* Adds "PREFIX SUBJECT, SUBJECT: reason" for each reason, and empties `all`. */
void reasons_write(struct reasons *all, const char *prefix, strings *notes);

/* Whether it has columns that measure something, and none of them can. */
bool table_has_failed(const struct table *table);
/* Adds "COLUMN, COLUMN: reason" for each reason why values are missing or limited. */
void table_add_notes(const struct table *table, bool use_titles, strings *notes);
/* The same for the columns that the screen leaves off, which that passes over. */
void table_explain_left_off(const struct table *table, strings *notes);

/*
 * These give a reason for every unknown cell that those notes do not cover. They go by the cells
 * themselves, so no source, function or kind of row can forget to.
 */

/* `with_notes` also adds those of the notes that concern a cell in view. */
void table_explain_shown(const struct table *table, bool with_notes, strings *notes);
/* `told` begins empty, and keeps a column's reason from being given twice. */
void table_explain_logged(const struct table *table, struct idmap *told, strings *notes);
