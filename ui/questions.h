/* The keys that ask something on the last line. Each has the form of a key's action. */
#pragma once

#include "ui/state.h"

void ask_search(struct state *state, int unused);
/* Goes to the next row that matches, or asks if nothing has been searched for. */
void search_again(struct state *state, int unused);
void ask_interval(struct state *state, int unused);
void ask_expression(struct state *state, int unused);
