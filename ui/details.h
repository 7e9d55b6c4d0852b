/* One row on a page of its own: more columns, their graphs, and a process's threads. */
#pragma once

#include "ui/state.h"

void details_open(struct state *state, int unused);
