/* Signals as a descriptor, so that a loop sleeps in one poll and ends only between its steps. */
#pragma once

#include "base/error.h"

/* Blocks the signals, which end in 0. Returns a descriptor, or -1. */
int signals_open(const int *signals, struct error *error);
/* Returns the next signal that has arrived, or 0. */
int signals_take(int fd);
