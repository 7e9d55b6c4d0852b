/* A searchable list of every event, metric and group, from which one becomes a column. */
#pragma once

#include "ui/state.h"

void browser_open(struct state *state, int unused);
