/* The help page: the keys, what the current columns mean, and why values are missing. */
#pragma once

#include "ui/state.h"

void help_open(struct state *state, int unused);
