/* The arrangement of the screen: header, tabs, tables, notes and the line of keys. */
#pragma once

#include "ui/state.h"

/* Decides what is in view, without drawing. */
void page_arrange(struct state *state);
/* Draws what was last arranged. */
void page_draw(struct state *state, bool reading_is_slow);
