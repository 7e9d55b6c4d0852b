/* The last line: a message, or else the keys that are most useful here. */
#pragma once

#include "ui/state.h"

void footer_draw(const struct state *state);
