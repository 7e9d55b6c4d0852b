/* Arranges a table's rows under their parents, and totals the branches that are folded. */
#pragma once

#include "view/column.h"

/* A row's place in a table. */
struct ranked_row {
	const char *group_name; /* breaks ties first; NULL unless the row is a named group */
	uint64_t tiebreak;
	struct value key;
	uint32_t slot;
};

typedef VEC(struct ranked_row) ranked_rows;

/* A row's place in a tree. */
struct branch {
	struct ranked_row row;
	uint32_t descendants;
	uint32_t open_levels; /* a bit for each depth at which a later sibling follows */
	uint8_t depth;
	bool folded;
};

struct tree {
	enum row_kind kind;
	struct query parent; /* gives the id of the row above, unless rows are nested */
	struct idmap folded; /* the rows whose descendants are hidden */
	VEC(struct branch) whole; /* every row, each followed by its descendants */
	VEC(uint32_t) shown; /* by position in the table, an index in `whole` */
};

static inline const struct branch *tree_branch(const struct tree *tree, size_t position)
{
	return &tree->whole.at[tree->shown.at[position]];
}

void tree_free(struct tree *tree);
/* Turns a sorted order into a tree. Siblings keep their order. */
void tree_arrange(struct tree *tree, ranked_rows *order, const struct frame *frame);
void tree_toggle_fold(struct tree *tree, const struct row *row);
/* A column's value for a row together with its hidden descendants. */
struct value tree_total(const struct branch *branch, const struct column *column,
			const struct frame *frame);
/* Appends the lines that lead to a row's name. */
void tree_draw_branch(struct buffer *out, const struct tree *tree, const struct branch *branch,
		      bool unicode);
