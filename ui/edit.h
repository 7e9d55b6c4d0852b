/* Changes to the columns of the table that has the focus, made to its pane's definition. */
#pragma once

#include "ui/state.h"

/* The names as the pane lists them, which can be groups. */
void edit_list_columns(const struct state *state, strings *names);

/* If the view then cannot be built, these change nothing. */
bool edit_set_columns(struct state *state, const strings *names, struct error *error);
bool edit_add_column(struct state *state, const char *name, struct error *error);
/* Takes NAME=EXPRESSION, or an expression alone. */
bool edit_add_expression(struct state *state, const char *text, struct error *error);

/* Saves the current tab's columns and sort orders, and every change made before. A key's action. */
void edit_save(struct state *state, int unused);
