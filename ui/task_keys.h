/* The keys that act on tasks: on those that are tagged, or else on the one with the cursor. */
#pragma once

#include "ui/state.h"

void toggle_tag(struct state *state, int unused);
void clear_tags(struct state *state, int unused);
void ask_signal(struct state *state, int unused);
void ask_nice(struct state *state, int unused);
void step_nice(struct state *state, int step);
