/* The bar that names the panes with their keys, and says what narrows the current one. */
#pragma once

#include "ui/state.h"

/* 2 if what it has to say does not fit beside the names. */
int pane_bar_height(const struct state *state);
void pane_bar_draw(const struct state *state, int y);
/* The tab in this column of its first line, or NO_INDEX. */
size_t pane_bar_tab_at(const struct state *state, int x);
