#include "ui/call_tree.h"

#include "base/text.h"

static void free_calls(struct call_tree *tree)
{
	vec_for_each(call, &tree->calls)
		free(call->name);
	vec_free(&tree->calls);
	idmap_free(&tree->index_by_place);
}

void call_tree_clear(struct call_tree *tree)
{
	free_calls(tree);
	vec_push(&tree->calls, (struct call){ xstrdup("all"), NO_INDEX, NO_INDEX, NO_INDEX });
	tree->cursor = ROOT_CALL;
}

void call_tree_free(struct call_tree *tree)
{
	free_calls(tree);
	free(tree->search);
}

static bool is_match(const struct call_tree *tree, const char *name)
{
	return tree->search && text_contains(name, tree->search);
}

static uint32_t child_named(struct call_tree *tree, uint32_t parent, const char *name)
{
	uint64_t place = id_combine(parent, id_of_text(name));
	uint32_t index = idmap_get(&tree->index_by_place, place);

	if (index == NO_INDEX) {
		index = tree->calls.len;
		idmap_put(&tree->index_by_place, place, index);
		vec_push(&tree->calls, (struct call){ xstrdup(name), parent, NO_INDEX, NO_INDEX,
						      .matches = is_match(tree, name) });
	}
	return index;
}

uint32_t call_tree_find(struct call_tree *tree, const char *comm, const char *stack)
{
	AUTO_STRINGS strings frames = { 0 };
	uint32_t index = ROOT_CALL;

	if (comm)
		strings_add(&frames, comm);
	strings_split(&frames, stack, ";");
	for (size_t i = 0; i < frames.len; i++)
		index = child_named(tree, index,
				    frames.at[tree->by_function ? frames.len - 1 - i : i]);
	return index;
}

void call_tree_begin_sums(struct call_tree *tree)
{
	vec_for_each(call, &tree->calls) {
		memset(call->figures, 0, sizeof(call->figures));
		call->first_child = call->next_sibling = NO_INDEX;
	}
}

void call_tree_add(struct call_tree *tree, uint32_t call, const struct call_figure *figures)
{
	for (size_t i = 0; i < MAX_CALL_FIGURES; i++) {
		tree->calls.at[call].figures[i].sum += figures[i].sum;
		tree->calls.at[call].figures[i].marks |= figures[i].marks;
	}
}

static int compare_sizes(const void *first, const void *second, void *calls)
{
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;

	return COMPARE(call_size((struct call *)calls + a), call_size((struct call *)calls + b)) ?:
		       COMPARE(b, a);
}

static void link_siblings(struct call_tree *tree)
{
	AUTO_FREE uint32_t *smallest_first = xcalloc(tree->calls.len, sizeof(*smallest_first));
	struct call *calls = tree->calls.at;
	size_t count = 0;

	for (uint32_t i = ROOT_CALL + 1; i < tree->calls.len; i++) {
		if (call_size(&calls[i]) > 0)
			smallest_first[count++] = i;
	}
	qsort_r(smallest_first, count, sizeof(uint32_t), compare_sizes, calls);
	for (size_t i = 0; i < count; i++) {
		struct call *call = &calls[smallest_first[i]];

		call->next_sibling = calls[call->parent].first_child;
		calls[call->parent].first_child = smallest_first[i];
	}
}

/* The call after this one, going down first unless told not to; ROOT_CALL after the last. */
static uint32_t next_call(const struct call_tree *tree, uint32_t index, bool descends)
{
	const struct call *calls = tree->calls.at;

	if (descends && calls[index].first_child != NO_INDEX)
		return calls[index].first_child;
	while (index != ROOT_CALL && calls[index].next_sibling == NO_INDEX)
		index = calls[index].parent;
	return index == ROOT_CALL ? ROOT_CALL : calls[index].next_sibling;
}

/* What is below a match is not counted again. */
static void add_up_matches(struct call_tree *tree)
{
	uint32_t index = ROOT_CALL;

	tree->matched = 0;
	while (tree->search && (index = next_call(tree, index, !tree->calls.at[index].matches)))
		tree->matched +=
			tree->calls.at[index].matches ? call_size(&tree->calls.at[index]) : 0;
}

/* A call comes after its parent. */
void call_tree_end_sums(struct call_tree *tree)
{
	for (size_t i = tree->calls.len; i-- > ROOT_CALL + 1;)
		call_tree_add(tree, tree->calls.at[i].parent, tree->calls.at[i].figures);
	link_siblings(tree);
	add_up_matches(tree);
	while (tree->cursor != ROOT_CALL && call_size(&tree->calls.at[tree->cursor]) <= 0)
		tree->cursor = tree->calls.at[tree->cursor].parent;
}

void call_tree_search(struct call_tree *tree, const char *text)
{
	string_replace(&tree->search, text && *text ? text : NULL);
	for (size_t i = ROOT_CALL + 1; i < tree->calls.len; i++)
		tree->calls.at[i].matches = is_match(tree, tree->calls.at[i].name);
	add_up_matches(tree);
}

void call_tree_next_match(struct call_tree *tree)
{
	struct call *calls = tree->calls.at;

	if (tree->matched <= 0)
		return;
	do
		tree->cursor = next_call(tree, tree->cursor, true);
	while (!calls[tree->cursor].matches);
	for (uint32_t i = calls[tree->cursor].parent; i != ROOT_CALL; i = calls[i].parent)
		calls[i].fold = FOLD_OPEN;
}
