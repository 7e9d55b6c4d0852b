/* What a table cannot show, and why. */
#pragma once

#include "view/reasons.h"
#include "view/table.h"

/* Whether it has columns that measure something, and none of them can. */
bool table_has_failed(const struct table *table);

/* Which columns to explain, and what to call them. */
enum note_scope {
	NOTES_OF_LOG, /* all, by name */
	NOTES_OF_SCREEN, /* those in view, by title and table */
	NOTES_OF_HELP, /* the same for all, in view or not */
};

/* Adds the sources' reasons why values are missing or limited. */
void table_add_notes(const struct table *table, enum note_scope scope, reasons *all);

/*
 * These give a reason for every unknown cell that those notes do not cover. They go by the cells
 * themselves, so no source, function or kind of row can forget to.
 */

/* For the screen, a row that says that it has ended needs no other reason. */
void table_explain_shown(const struct table *table, enum note_scope scope, reasons *all);
/* The same as for the help, with those of the notes that concern a cell in view. */
void table_explain_in_full(const struct table *table, reasons *all);
/* `told` begins empty, and keeps a column's reason from being given twice. */
void table_explain_logged(const struct table *table, struct idmap *told, reasons *all);
