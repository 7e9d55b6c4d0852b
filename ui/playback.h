/* Moving through a recording on the screen. */
#pragma once

#include "ui/state.h"

/* Shows what is due. Returns when something next will be, or UINT64_MAX. */
uint64_t playback_act(struct state *state, bool *has_moved);

/* For keys. Outside a replay they only say so. */
void playback_step(struct state *state, int intervals);
void playback_leap(struct state *state, int direction);
void playback_ask_time(struct state *state, int unused);
/* To the next finding, or to the next time that the condition typed at `j` begins to hold. */
void playback_next(struct state *state, int unused);
/* A click on the timeline. */
void playback_point(struct state *state, int x);
