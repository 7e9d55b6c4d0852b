/* The list in which a table's columns are added, removed and put in order. */
#pragma once

#include "ui/state.h"

void columns_dialog_open(struct state *state, int unused);
