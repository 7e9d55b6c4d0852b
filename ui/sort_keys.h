/* The keys that sort the table in focus. */
#pragma once

#include "ui/state.h"

void sort_by_column(struct state *state, size_t column);
void sort_by_first_of(struct state *state, const strings *names);
void sort_by_next_column(struct state *state, int direction);
void reverse_sort(struct state *state, int unused);
void open_sort_menu(struct state *state, int unused);
