/* What a table cannot show, and why. */
#pragma once

#include "engine/table.h"

/* Whether it has columns that measure something, and none of them can. */
bool table_has_failed(const struct table *table);
/* Adds "COLUMN, COLUMN: reason" for each reason why values are missing or limited. */
void table_add_notes(const struct table *table, bool use_titles, strings *notes);
