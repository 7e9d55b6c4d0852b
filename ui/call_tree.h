/* Call paths merged into a tree, with a cursor, folds and a search. It draws nothing. */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"
#include "metrics/value.h"
#include "view/figures.h"

/* The call that stands for the whole. */
#define ROOT_CALL 0

struct call_figure {
	double sum;
	uint8_t marks;
};

/* Calls keep their indexes. One whose size is 0 is not linked to its parent. */
struct call {
	char *name;
	uint32_t parent, first_child, next_sibling; /* indexes, or NO_INDEX */
	enum {
		FOLD_BY_SIZE,
		FOLD_CLOSED,
		FOLD_OPEN
	} fold : 8;
	bool matches;
	/* They include its descendants'. The first is its size. */
	struct call_figure figures[MAX_CALL_FIGURES];
};

static inline double call_size(const struct call *call)
{
	return call->figures[0].sum;
}

static inline bool call_is_in_kernel(const struct call *call)
{
	size_t length = strlen(call->name);

	return length > 4 && strcmp(call->name + length - 4, "_[k]") == 0;
}

struct call_tree {
	bool by_function; /* the sampled functions are at the top, and their callers below */
	VEC(struct call) calls;
	struct idmap index_by_place;
	uint32_t cursor; /* ROOT_CALL until it has been moved */
	char *search; /* may be NULL */
	double matched; /* the size of the paths that have a match */
};

/* Makes it empty, which a zeroed one must be first. It keeps its search and its direction. */
void call_tree_clear(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);

/* Returns the last call of a path, which it adds if need be. `comm` may be NULL. */
uint32_t call_tree_find(struct call_tree *tree, const char *comm, const char *stack);

/* Between the first and the last of these, each path's figures are added to its last call. */
void call_tree_begin_sums(struct call_tree *tree);
void call_tree_add(struct call_tree *tree, uint32_t call, const struct call_figure *figures);
/* The larger of two siblings comes first. */
void call_tree_end_sums(struct call_tree *tree);

/* Marks the calls whose names contain the text, in any letter case. NULL ends the search. */
void call_tree_search(struct call_tree *tree, const char *text);
/* Moves the cursor to the next match, from the largest down, and unfolds the way to it. */
void call_tree_next_match(struct call_tree *tree);
