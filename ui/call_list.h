/* A call tree as lines of figures and names, whose branches fold. */
#pragma once

#include "ui/call_sums.h"
#include "ui/terminal.h"

/* A zeroed one is at its top. */
struct call_list {
	VEC(struct call_line) lines;
	size_t first; /* that is in view */
	int top; /* where that one was drawn */
};

/* Fills the lines from `top` up to `end`. */
void call_list_draw(struct call_list *list, const struct call_sums *sums, int top, int end);
/* Returns whether the key has a meaning here. */
bool call_list_take_key(struct call_list *list, struct call_tree *tree, int key);
/* A click moves the cursor, and a second one folds or unfolds. */
void call_list_click(struct call_list *list, struct call_tree *tree, int y);
void call_list_free(struct call_list *list);
