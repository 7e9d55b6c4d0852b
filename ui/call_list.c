#include "ui/call_list.h"

#include "base/text.h"
#include "ui/dialog.h"

#define FIGURE_WIDTH 9
/* Top-down, a smaller share than this starts folded. */
#define NOTABLE_SHARE 0.02

struct call_line {
	uint32_t call;
	/* It grows only where a path divides, so a long chain of calls stays in view. */
	unsigned int indent;
	bool begins_branch, folded;
	bool skips; /* the kernel's calls that lead to it are left out */
};

static bool is_folded(const struct call_tree *tree, const struct call *call, bool begins_branch)
{
	if (call->first_child == NO_INDEX || call->fold != FOLD_BY_SIZE)
		return call->fold == FOLD_CLOSED && call->first_child != NO_INDEX;
	if (tree->by_function && call->parent == ROOT_CALL)
		return true;
	return begins_branch && call_size(call) < NOTABLE_SHARE * call_size(tree->calls.at);
}

/* Of a run of the kernel's calls that does not divide, the last says most. Unfolding shows all. */
static uint32_t end_of_kernel_run(const struct call_tree *tree, uint32_t first)
{
	const struct call *calls = tree->calls.at;
	uint32_t last = first, next;

	while (call_is_in_kernel(&calls[last]) && !calls[last].matches &&
	       (next = calls[last].first_child) != NO_INDEX && call_is_in_kernel(&calls[next]) &&
	       call_size(&calls[next]) == call_size(&calls[last]))
		last = next;
	return tree->by_function || calls[last].fold == FOLD_OPEN ? first : last;
}

static void list_children(struct call_list *list, const struct call_tree *tree,
			  const struct call *parent, unsigned int indent)
{
	const struct call *calls = tree->calls.at;

	for (uint32_t i = parent->first_child; i != NO_INDEX; i = calls[i].next_sibling) {
		bool divides = parent == calls || call_size(&calls[i]) != call_size(parent) ||
			       (tree->by_function && parent->parent == ROOT_CALL);
		uint32_t shown = end_of_kernel_run(tree, i);
		struct call_line line = { shown, indent + divides, divides,
					  is_folded(tree, &calls[shown], divides), shown != i };

		vec_push(&list->lines, line);
		if (!line.folded)
			list_children(list, tree, &calls[shown], line.indent);
	}
}

/* Returns the line of the cursor, or of the branch that it is folded into. */
static size_t arrange(struct call_list *list, const struct call_tree *tree)
{
	list->lines.len = 0;
	list_children(list, tree, tree->calls.at, 0);
	for (uint32_t call = tree->cursor; call != ROOT_CALL; call = tree->calls.at[call].parent) {
		vec_for_each(line, &list->lines) {
			if (line->call == call)
				return line - list->lines.at;
		}
	}
	return 0;
}

static void draw_figure(struct pen *pen, enum style style, const char *text)
{
	int end = pen->x + FIGURE_WIDTH;
	struct pen within = { pen->y, 0, MIN(end, pen->end) };

	pen_pad(pen, style, end - (int)text_width(text));
	within.x = pen->x;
	if (style == STYLE_HEADING_FOCUSED)
		pen_text(&within, style, text);
	else
		pen_whole(&within, style, text);
	pen->x = within.x;
	pen_pad(pen, style, end);
}

/* An offset is whole, at the cost of its file's name. */
static void draw_name(struct pen *pen, enum style style, const char *name)
{
	const char *offset = strstr(name, "+0x");
	struct pen start = *pen;

	if (offset && (int)text_width(name) > pen_room(pen)) {
		start.end -= (int)strlen(offset);
		pen_text(&start, style, name);
		pen->x = start.x;
		pen_whole(pen, style, offset);
	} else {
		pen_text(pen, style, name);
	}
}

static void draw_line(const struct call_sums *sums, const struct call_line *line, bool has_cursor,
		      int y)
{
	const struct call *call = &sums->tree.calls.at[line->call];
	/* Along a chain of calls the figures only repeat. */
	enum style style = has_cursor	       ? STYLE_CURSOR :
			   line->begins_branch ? STYLE_PLAIN :
						 STYLE_QUIET;
	struct pen pen = pen_at_line(y);

	for (size_t i = 0; i < sums->figure_count; i++)
		draw_figure(&pen, style, call_sums_figure(sums, call, i).text);
	draw_figure(&pen, style, call_sums_share(sums, call_size(call)).text);
	style = has_cursor ? STYLE_CURSOR : line->begins_branch ? STYLE_STRONG : STYLE_PLAIN;
	pen_pad(&pen, style, pen.x + MIN(2 * (int)line->indent, pen_room(&pen) / 2));
	pen_text(&pen, style,
		 line->folded					      ? "+ " :
		 line->begins_branch && call->first_child != NO_INDEX ? "- " :
									"  ");
	pen_text(&pen, style, line->skips ? text_cut_mark() : "");
	draw_name(&pen, call->matches && !has_cursor ? STYLE_MATCH : style, call->name);
	pen_pad(&pen, style, COLS);
}

static void draw_titles(const struct call_sums *sums, int y)
{
	struct pen pen = pen_at_line(y);

	for (size_t i = 0; i < sums->figure_count; i++)
		draw_figure(&pen, STYLE_HEADING_FOCUSED, sums->figures[i].label);
	draw_figure(&pen, STYLE_HEADING_FOCUSED, "SHARE%");
	pen_text(&pen, STYLE_HEADING_FOCUSED,
		 sums->tree.by_function ? "    FUNCTION, then its callers" :
					  "    CALL PATH, from the top down");
	pen_pad(&pen, STYLE_HEADING_FOCUSED, COLS);
}

void call_list_draw(struct call_list *list, const struct call_sums *sums, int top, int end)
{
	size_t cursor = arrange(list, &sums->tree), room = MAX(end - top - 1, 1);

	draw_titles(sums, top);
	list->top = top + 1;
	list->first = MIN(list->first, cursor);
	if (cursor >= list->first + room)
		list->first = cursor + 1 - room;
	for (size_t i = list->first; i < MIN(list->first + room, list->lines.len); i++)
		draw_line(sums, &list->lines.at[i], i == cursor && sums->tree.cursor != ROOT_CALL,
			  list->top + (int)(i - list->first));
}

bool call_list_take_key(struct call_list *list, struct call_tree *tree, int key)
{
	bool toggles = key == ' ' || key == '+' || key == '-' || key_is_enter(key);
	size_t cursor = arrange(list, tree);
	const struct call_line *line;

	if (!list->lines.len)
		return false;
	line = &list->lines.at[cursor];
	if (toggles || key == KEY_LEFT || key == KEY_RIGHT)
		tree->calls.at[line->call].fold =
			(toggles ? !line->folded : key == KEY_LEFT) ? FOLD_CLOSED : FOLD_OPEN;
	else if (!key_move_in_list(&cursor, list->lines.len, key))
		return false;
	/* The first key only brings the cursor into view. */
	tree->cursor =
		list->lines.at[tree->cursor == ROOT_CALL && key == KEY_DOWN ? 0 : cursor].call;
	return true;
}

void call_list_click(struct call_list *list, struct call_tree *tree, int y)
{
	size_t cursor = arrange(list, tree), line = list->first + y - list->top;

	if (y < list->top || line >= list->lines.len)
		return;
	if (line == cursor && tree->cursor != ROOT_CALL)
		call_list_take_key(list, tree, ' ');
	tree->cursor = list->lines.at[line].call;
}

void call_list_free(struct call_list *list)
{
	vec_free(&list->lines);
}
