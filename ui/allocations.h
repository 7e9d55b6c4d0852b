/* The call tree of the memory that a process touches. */
#pragma once

#include "ui/state.h"

/* For the chosen process; or for the target, where the table's rows are call paths already. */
void allocations_open(struct state *state, int unused);
/* A pane of call paths opens as their tree. Its table is behind that. */
void allocations_open_for_pane(struct state *state);
