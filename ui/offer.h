/* What to add in place of an event or a metric that the table in focus cannot have. */
#pragma once

#include "ui/state.h"

/* Adds the column, or else opens a menu of what would work. False if nothing would. */
bool offer_add_column(struct state *state, const char *name, struct error *error);
