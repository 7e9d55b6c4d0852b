/* The lines at the top that sum up the machine. */
#pragma once

#include "engine/table.h"

#define HEADER_LINES 4

/* A table of one row, with the columns that header_draw expects. */
struct table *header_table_new(struct engine *engine, struct error *error);
void header_draw(const struct table *header);
