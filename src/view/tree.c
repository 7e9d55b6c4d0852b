#include "view/tree.h"

#include "engine/totals.h"

/* Deeper rows are drawn at this depth: `open_levels` has a bit for each. */
#define MAX_DRAWN_DEPTH 31

/* Positions in the sorted order, or NO_INDEX. */
struct relatives {
	uint32_t parent, first_child, next_sibling;
};

void tree_free(struct tree *tree)
{
	if (!tree)
		return;
	query_free(&tree->parent);
	idmap_free(&tree->folded);
	vec_free(&tree->whole);
	vec_free(&tree->shown);
	free(tree);
}

/* A parent's pid can have been used again. Requiring an older parent rules out loops. */
static bool is_older(const struct row *a, const struct row *b)
{
	return a->birth != b->birth ? a->birth < b->birth : a->id < b->id;
}

/* The position of the row above, or NO_INDEX. A nested row goes under its nearest ancestor. */
static uint32_t find_parent(const struct tree *tree, const ranked_rows *order, size_t position,
			    const struct frame *frame, const struct idmap *position_by_id)
{
	const struct rows *rows = &frame->rows[tree->kind];
	const struct row *row = &rows->slots.at[order->at[position].slot];
	uint32_t parent = NO_INDEX;
	struct value id;

	if (row_kind_is(tree->kind, KIND_NESTED)) {
		while (parent == NO_INDEX && (row = row_above(rows, row)))
			parent = idmap_get(position_by_id, row->id);
		return parent != NO_INDEX && order->at[parent].slot == row_slot(rows, row) ?
			       parent :
			       NO_INDEX;
	}
	id = query_evaluate(&tree->parent, frame, order->at[position].slot);
	if (id.state == KNOWN && id.number >= 0)
		parent = idmap_get(position_by_id, (uint64_t)id.number);
	return parent != NO_INDEX && is_older(&rows->slots.at[order->at[parent].slot], row) ?
		       parent :
		       NO_INDEX;
}

/* Returns the first root. A row whose parent is not in the table is one. */
static uint32_t find_relatives(const struct tree *tree, const ranked_rows *order,
			       const struct frame *frame, struct relatives *family)
{
	const struct row *rows = frame->rows[tree->kind].slots.at;
	struct idmap position_by_id = { 0 };
	uint32_t first_root = NO_INDEX;

	for (size_t i = 0; i < order->len; i++) {
		idmap_put(&position_by_id, rows[order->at[i].slot].id, i);
		family[i].first_child = NO_INDEX;
	}
	for (size_t i = order->len; i-- > 0;) {
		uint32_t parent = find_parent(tree, order, i, frame, &position_by_id);
		uint32_t *first = parent == NO_INDEX ? &first_root : &family[parent].first_child;

		family[i].parent = parent;
		family[i].next_sibling = *first;
		*first = i;
	}
	idmap_free(&position_by_id);
	return first_root;
}

/* Depth first, without recursion: a chain of forks can be as long as the table. */
static void list_whole(struct tree *tree, const ranked_rows *order, const struct relatives *family,
		       uint32_t at)
{
	AUTO_FREE uint32_t *listed_at = xcalloc(order->len, sizeof(*listed_at));

	tree->whole.len = 0;
	while (at != NO_INDEX) {
		struct branch branch = { order->at[at] };

		if (family[at].parent != NO_INDEX) {
			const struct branch *parent = &tree->whole.at[listed_at[family[at].parent]];

			branch.depth = MIN(parent->depth + 1, MAX_DRAWN_DEPTH);
			branch.open_levels = parent->open_levels & ~BIT(branch.depth);
			if (family[at].next_sibling != NO_INDEX)
				branch.open_levels |= BIT(branch.depth);
		}
		listed_at[at] = tree->whole.len;
		vec_push(&tree->whole, branch);
		if (family[at].first_child != NO_INDEX) {
			at = family[at].first_child;
			continue;
		}
		for (; at != NO_INDEX; at = family[at].parent) {
			tree->whole.at[listed_at[at]].descendants =
				tree->whole.len - 1 - listed_at[at];
			if (family[at].next_sibling != NO_INDEX)
				break;
		}
		at = at == NO_INDEX ? at : family[at].next_sibling;
	}
}

/* A nested row goes when an ancestor is folded, and comes back with another serial. */
static uint64_t fold_key(const struct tree *tree, const struct row *row)
{
	return row_kind_is(tree->kind, KIND_NESTED) ? row->id : row->serial;
}

void tree_arrange(struct tree *tree, ranked_rows *order, const struct frame *frame)
{
	AUTO_FREE struct relatives *family = xcalloc(order->len, sizeof(*family));
	const struct rows *rows = &frame->rows[tree->kind];

	list_whole(tree, order, family, find_relatives(tree, order, frame, family));
	order->len = tree->shown.len = 0;
	for (size_t i = 0; i < tree->whole.len; i++) {
		struct branch *branch = &tree->whole.at[i];
		const struct row *own = &rows->slots.at[branch->row.slot];

		branch->folded = (branch->descendants || own->is_folded) &&
				 idmap_get(&tree->folded, fold_key(tree, own)) != NO_INDEX;
		order->at[order->len++] = branch->row;
		vec_push(&tree->shown, i);
		i += branch->folded ? branch->descendants : 0;
	}
}

void tree_toggle_fold(struct tree *tree, const struct row *row)
{
	uint64_t key = fold_key(tree, row);

	if (idmap_get(&tree->folded, key) == NO_INDEX)
		idmap_put(&tree->folded, key, 0);
	else
		idmap_remove(&tree->folded, key);
}

/* The formula is applied to a frame of one row that has the sums, so that ratios stay right. */
static struct value evaluate_on_sums(const struct column *column, const struct branch *branch,
				     const struct frame *frame)
{
	enum row_kind kind = column->query.kind;
	struct frame sums = { 0 };
	struct value total;

	rows_add(&sums.rows[kind], 0);
	vec_for_each(need, &column->query.needs) {
		bool adds_up = need->kind == kind && event_adds_up(need->event) &&
			       !event_is_duration(need->event);
		struct value sum =
			frame_value(frame, *need, need->kind == kind ? branch->row.slot : 0);
		struct series *series = frame_series(&sums, *need);

		for (size_t i = 1; adds_up && i <= branch->descendants; i++)
			totals_accumulate(&sum, frame_value(frame, *need, branch[i].row.slot));
		vec_push(&series->values, sum);
	}
	total = column_evaluate(column, &sums, 0);
	frame_free(&sums);
	return total;
}

struct value tree_total(const struct branch *branch, const struct column *column,
			const struct frame *frame)
{
	struct value total = value_unknown(UNKNOWN_GONE);

	vec_for_each(need, &column->query.needs) {
		const struct event_spec *spec = need->event->spec;

		if (need->kind == column->query.kind &&
		    (spec->type == EVENT_STATISTIC ||
		     (spec->flags & (EVENT_NO_TOTAL | EVENT_LARGEST | EVENT_AVERAGED))))
			return value_unknown(UNKNOWN_INAPPLICABLE);
	}
	if (!column->query.program->has_history)
		return evaluate_on_sums(column, branch, frame);
	/* A branch has no past of its own, but changes and trends add up. */
	for (size_t i = 0; i <= branch->descendants; i++)
		totals_accumulate(&total, column_evaluate(column, frame, branch[i].row.slot));
	return total;
}

void tree_draw_branch(struct buffer *out, const struct tree *tree, const struct branch *branch,
		      bool unicode)
{
	for (int level = 1; level < branch->depth; level++)
		buffer_puts(out, !(branch->open_levels & BIT(level)) ? "  " :
				 unicode			     ? "│ " :
								       "| ");
	if (branch->depth && (branch->open_levels & BIT(branch->depth)))
		buffer_puts(out, unicode ? "├ " : "|-");
	else if (branch->depth)
		buffer_puts(out, unicode ? "└ " : "`-");
	if (branch->folded && row_kind_is(tree->kind, KIND_NESTED))
		buffer_puts(out, "[+] ");
	else if (branch->folded)
		buffer_printf(out, "[+%u] ", branch->descendants);
}
