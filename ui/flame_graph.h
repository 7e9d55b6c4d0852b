/* A call tree as a flame graph, with its root at the top. A call is as wide as its share. */
#pragma once

#include "ui/call_sums.h"
#include "ui/terminal.h"

/* A zeroed one shows the whole. */
struct flame_graph {
	uint32_t zoom; /* the call that has the whole width */
	/* Those that take a cell or more; parents first, and from the left. */
	VEC(struct flame) flames;
	int first_depth; /* that is in view */
	int top, end; /* the lines that it was drawn on */
};

/* Fills the lines from `top` up to `end`. The last describes the call that the cursor is on. */
void flame_graph_draw(struct flame_graph *graph, const struct call_sums *sums, int top, int end);
/* Returns whether the key has a meaning here. */
bool flame_graph_take_key(struct flame_graph *graph, struct call_tree *tree, int key);
/* A click zooms to a call, which is outwards if that is above the present one. */
void flame_graph_click(struct flame_graph *graph, struct call_tree *tree, int y, int x);
void flame_graph_free(struct flame_graph *graph);
