#include "ui/flame_graph.h"

#include "ui/dialog.h"

#include <math.h>

struct flame {
	uint32_t call;
	int depth, left, right;
};

/* Edges are rounded rather than widths, so that errors do not add up along a line. */
static void add_branch(struct flame_graph *graph, const struct call_tree *tree, uint32_t index,
		       int depth, double left, double cells_per_unit)
{
	const struct call *calls = tree->calls.at;
	struct flame flame = { index, depth, (int)lround(left),
			       (int)lround(left + call_size(&calls[index]) * cells_per_unit) };

	if (flame.left == flame.right)
		return;
	vec_push(&graph->flames, flame);
	for (uint32_t i = calls[index].first_child; i != NO_INDEX; i = calls[i].next_sibling) {
		add_branch(graph, tree, i, depth + 1, left, cells_per_unit);
		left += call_size(&calls[i]) * cells_per_unit;
	}
}

/* Returns the call's depth. */
static int add_ancestors(struct flame_graph *graph, const struct call_tree *tree, uint32_t index)
{
	uint32_t parent = tree->calls.at[index].parent;
	int depth = parent == NO_INDEX ? -1 : add_ancestors(graph, tree, parent);

	if (parent != NO_INDEX)
		vec_push(&graph->flames, (struct flame){ parent, depth, 0, COLS });
	return depth + 1;
}

static void lay_out(struct flame_graph *graph, const struct call_tree *tree)
{
	const struct call *calls = tree->calls.at;

	graph->flames.len = 0;
	while (graph->zoom != ROOT_CALL && call_size(&calls[graph->zoom]) <= 0)
		graph->zoom = calls[graph->zoom].parent;
	if (call_size(&calls[graph->zoom]) > 0)
		add_branch(graph, tree, graph->zoom, add_ancestors(graph, tree, graph->zoom), 0,
			   COLS / call_size(&calls[graph->zoom]));
}

static const struct flame *flame_of(const struct flame_graph *graph, uint32_t call)
{
	vec_for_each(flame, &graph->flames) {
		if (flame->call == call)
			return flame;
	}
	return NULL;
}

/* Returns the cursor's flame, or NULL if the graph is empty. A search can put it anywhere. */
static const struct flame *arrange(struct flame_graph *graph, const struct call_tree *tree)
{
	lay_out(graph, tree);
	while (graph->flames.len && !flame_of(graph, tree->cursor) && graph->zoom != ROOT_CALL) {
		graph->zoom = tree->calls.at[graph->zoom].parent;
		lay_out(graph, tree);
	}
	if (graph->flames.len && !flame_of(graph, tree->cursor)) {
		graph->zoom = tree->cursor;
		lay_out(graph, tree);
	}
	return flame_of(graph, tree->cursor);
}

/* Until the cursor is moved, the calls that nearly all paths share give way to the deep ones. */
static int first_telling_depth(const struct flame_graph *graph, int room)
{
	int deepest = 0, trunk = 0;

	vec_for_each(flame, &graph->flames) {
		if (flame->right - flame->left >= COLS / 10)
			deepest = MAX(deepest, flame->depth);
		if (flame->right - flame->left >= COLS * 9 / 10)
			trunk = MAX(trunk, flame->depth);
	}
	return MAX(MIN(deepest + 1 - room, trunk), 0);
}

static enum style style_of(const struct call *call)
{
	if (call->matches)
		return STYLE_MATCH;
	if (call_is_in_kernel(call))
		return STYLE_FLAME_KERNEL;
	return *call->name == '[' || call->parent == NO_INDEX ? STYLE_FLAME_OTHER : STYLE_FLAME;
}

static void draw_flame(const struct flame *flame, const struct call_tree *tree, int y)
{
	const struct call *call = &tree->calls.at[flame->call];
	bool has_cursor = flame->call == tree->cursor && tree->cursor != ROOT_CALL;
	enum style style = has_cursor ? STYLE_CURSOR : style_of(call);
	struct pen pen = { y, flame->left, flame->right };

	pen_text(&pen, style, terminal_has_unicode() ? "▏" : "|");
	if (pen_room(&pen) > 1)
		pen_text(&pen, style, call->name);
	pen_pad(&pen, style, flame->right);
}

static void describe(const struct call_sums *sums, const struct call *call, int y)
{
	AUTO_FREE char *figures = xasprintf("%s  %s%%  ", call_sums_figure(sums, call, 0).text,
					    call_sums_share(sums, call_size(call)).text);
	struct pen pen = pen_at_line(y);

	pen_whole(&pen, STYLE_STRONG, figures);
	pen_text(&pen, STYLE_PLAIN, call->name);
}

void flame_graph_draw(struct flame_graph *graph, const struct call_sums *sums, int top, int end)
{
	const struct call_tree *tree = &sums->tree;
	const struct flame *cursor = arrange(graph, tree);
	int room = MAX(end - top - 1, 1);

	graph->top = top;
	graph->end = top + room;
	if (!cursor)
		return;
	if (tree->cursor == ROOT_CALL)
		graph->first_depth = first_telling_depth(graph, room);
	else /* with a few of the calls that it makes */
		graph->first_depth = MAX(MIN(graph->first_depth, cursor->depth),
					 cursor->depth + 1 + room / 4 - room);
	vec_for_each(flame, &graph->flames) {
		if (flame->depth >= graph->first_depth && flame->depth < graph->first_depth + room)
			draw_flame(flame, tree, top + flame->depth - graph->first_depth);
	}
	describe(sums, &tree->calls.at[tree->cursor], top + room);
}

/* The nearest at the same depth, or itself. */
static const struct flame *beside(const struct flame_graph *graph, const struct flame *from,
				  int direction)
{
	for (ptrdiff_t i = from - graph->flames.at + direction;
	     i >= 0 && i < (ptrdiff_t)graph->flames.len; i += direction) {
		if (graph->flames.at[i].depth == from->depth)
			return &graph->flames.at[i];
	}
	return from;
}

/* Its widest call, so many levels down or as far as that goes. */
static const struct flame *below(const struct flame_graph *graph, const struct flame *from,
				 int levels)
{
	while (levels-- > 0 && from < vec_last(&graph->flames) && from[1].depth > from->depth)
		from++;
	return from;
}

static uint32_t above(const struct call_tree *tree, uint32_t call, int levels)
{
	while (levels-- > 0 && call != ROOT_CALL)
		call = tree->calls.at[call].parent;
	return call;
}

/* Passes over the callers that are no wider. */
static uint32_t wider_than(const struct call_tree *tree, uint32_t call)
{
	double size = call_size(&tree->calls.at[call]);

	while (call != ROOT_CALL && call_size(&tree->calls.at[call]) <= size)
		call = tree->calls.at[call].parent;
	return call;
}

/* The cursor leaves a call that becomes too narrow to draw, or the graph would zoom back to it. */
static void zoom_out(struct flame_graph *graph, struct call_tree *tree)
{
	graph->zoom = wider_than(tree, graph->zoom);
	lay_out(graph, tree);
	while (tree->cursor != ROOT_CALL && !flame_of(graph, tree->cursor))
		tree->cursor = tree->calls.at[tree->cursor].parent;
}

static int levels_down(const struct flame_graph *graph, const struct call_tree *tree, int key)
{
	if (key == KEY_END)
		return INT32_MAX;
	if (key == KEY_NPAGE)
		return graph->end - graph->top;
	return tree->cursor == ROOT_CALL ? MAX(graph->first_depth, 1) : 1;
}

bool flame_graph_take_key(struct flame_graph *graph, struct call_tree *tree, int key)
{
	const struct flame *cursor = arrange(graph, tree);
	int page = graph->end - graph->top;

	if (!cursor)
		return false;
	if (key == KEY_DOWN || key == KEY_NPAGE || key == KEY_END)
		tree->cursor = below(graph, cursor, levels_down(graph, tree, key))->call;
	else if (key == KEY_UP || key == KEY_PPAGE)
		tree->cursor = above(tree, tree->cursor, key == KEY_UP ? 1 : page);
	else if (key == KEY_LEFT || key == KEY_RIGHT)
		tree->cursor = beside(graph, cursor, key == KEY_LEFT ? -1 : 1)->call;
	else if (key_is_enter(key) || key == ' ' || key == '+')
		graph->zoom = tree->cursor;
	else if (key == '-' || key == KEY_BACKSPACE)
		zoom_out(graph, tree);
	else if (key == KEY_HOME)
		graph->zoom = tree->cursor = ROOT_CALL;
	else
		return false;
	return true;
}

void flame_graph_click(struct flame_graph *graph, struct call_tree *tree, int y, int x)
{
	arrange(graph, tree);
	vec_for_each(flame, &graph->flames) {
		if (y >= graph->top && y < graph->end &&
		    flame->depth == graph->first_depth + y - graph->top && x >= flame->left &&
		    x < flame->right)
			graph->zoom = tree->cursor = flame->call;
	}
}

void flame_graph_free(struct flame_graph *graph)
{
	vec_free(&graph->flames);
}
