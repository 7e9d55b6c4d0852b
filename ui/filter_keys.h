/* The keys that choose which rows are shown. */
#pragma once

#include "ui/state.h"

void ask_filter(struct state *state, int unused);
void ask_user(struct state *state, int unused);
/* Takes off what those two have set. Returns false if there was nothing. */
bool clear_filters(struct state *state);
void toggle_kernel_threads(struct state *state, int unused);
void toggle_idle(struct state *state, int unused);
