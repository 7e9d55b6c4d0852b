/* Turns a table of call paths into a tree. A counter is added up from when it began to watch. */
#pragma once

#include "ui/call_tree.h"
#include "view/cell.h"
#include "view/table.h"

/* The first three are set, and the rest zeroed. */
struct call_sums {
	const struct table *table;
	struct call_column {
		const struct column *column;
		const char *label;
	} figures[MAX_CALL_FIGURES];
	size_t figure_count;

	struct call_tree tree;
	bool hides_idle, has_idle;
	double seconds;
	VEC(struct path_sums) paths; /* by slot */
};

/* Each of these brings the tree up to date. */
void call_sums_take_interval(struct call_sums *sums);
void call_sums_forget(struct call_sums *sums);
void call_sums_turn_over(struct call_sums *sums);
void call_sums_toggle_idle(struct call_sums *sums);

void call_sums_free(struct call_sums *sums);

struct cell call_sums_figure(const struct call_sums *sums, const struct call *call, size_t index);
/* Of the whole, in percent. */
struct cell call_sums_share(const struct call_sums *sums, double size);
