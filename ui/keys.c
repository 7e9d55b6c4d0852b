#include "ui/keys.h"

#include "ui/browser.h"
#include "ui/columns.h"
#include "ui/details.h"
#include "ui/dialog.h"
#include "ui/edit.h"
#include "ui/help.h"
#include "ui/page.h"
#include "ui/playback.h"
#include "ui/profile_view.h"
#include "ui/questions.h"
#include "ui/terminal.h"
#include "view/tree.h"

#include <limits.h>

#define ALL_ROWS INT_MAX
#define WHEEL_ROWS 3

static void quit(struct state *state, int unused)
{
	state->quitting = true;
}

static size_t step(size_t index, int direction, size_t count)
{
	return (index + count + direction) % count;
}

static void visit_tab(struct state *state, size_t tab)
{
	if (state_show(state, tab, state->tabs.at[tab].choice.options))
		profile_view_open_for_table(state);
}

static void next_tab(struct state *state, int direction)
{
	visit_tab(state, step(state->current, direction, state->tabs.len));
}

static void next_table(struct state *state, int unused)
{
	state->focus = step(state->focus, 1, state->grids.len);
}

static void move_rows(struct state *state, int rows)
{
	grid_move_cursor(state_grid(state), rows);
}

static void move_pages(struct state *state, int pages)
{
	grid_move_cursor(state_grid(state),
			 pages * (long)MAX(grid_page_size(state_grid(state)), 1));
}

static void move_sideways(struct state *state, int direction)
{
	grid_scroll_sideways(state_grid(state), direction);
}

static void go_back(struct state *state, int unused)
{
	if (state_tab(state)->opened_from != NO_INDEX)
		state_go_back(state);
	else
		grid_forget_cursor(state_grid(state));
}

static void sort(struct state *state, size_t column, bool ascending)
{
	struct grid *grid = state_grid(state);

	grid->table->sort_column = column;
	grid->table->ascending = ascending;
	table_update(grid->table);
	grid_forget_cursor(grid);
}

/* Names and ids read best from the smallest, and measures from the largest. */
static void sort_by(struct state *state, size_t column)
{
	sort(state, column, state_grid(state)->table->columns.at[column].is_property);
}

static void next_sort_column(struct state *state, int direction)
{
	const struct table *table = state_grid(state)->table;
	size_t column = table->sort_column == NO_INDEX ? 0 : table->sort_column;

	do
		column = step(column, direction, table->columns.len);
	while (!column_is_shown(&table->columns.at[column]));
	sort_by(state, column);
}

static void reverse_sort(struct state *state, int unused)
{
	const struct table *table = state_grid(state)->table;

	if (table->sort_column == NO_INDEX)
		sort(state, 0, false);
	else
		sort(state, table->sort_column, !table->ascending);
}

static void sort_by_first_of(struct state *state, const strings *names)
{
	const columns *list = &state_grid(state)->table->columns;
	const struct column *column = columns_find_any(list, names);

	if (column)
		sort_by(state, column - list->at);
	else
		state_set_message(state, "this table has no %s column", names->at[0]);
}

static void follow_binding(struct state *state, const struct key_binding *binding)
{
	const struct pane *pane = panes_opened_by_key(state->panes, binding->key);
	const struct grid *grid = state_grid(state);

	if (!pane)
		sort_by_first_of(state, &binding->sort);
	else if (pane->display == DISPLAY_CALL_TREE)
		profile_view_open(state, pane, grid->table,
				  grid_has_selection(grid) ? grid->cursor : NO_INDEX);
	else
		state_open_pane(state, pane);
}

static void show_counters(struct state *state)
{
	for (size_t tab = 0; tab < state->tabs.len; tab++) {
		if (strcmp(state->tabs.at[tab].choice.pane->name, "counters") == 0)
			state_show(state, tab, state->tabs.at[tab].choice.options);
	}
}

static void next_group(struct state *state, int direction)
{
	const struct panes *panes = state->panes;
	struct view_options options = state_options(state);
	size_t index = direction > 0 ? panes->groups.len - 1 : 0;

	if (!state->view->selected.group) {
		show_counters(state);
		return;
	}
	for (size_t i = 0; i < panes->groups.len; i++) {
		if (strcasecmp(panes->groups.at[i]->name, state->view->selected.group) == 0)
			index = i;
	}
	/* A group that cannot be built for this target is passed over. */
	for (size_t tried = 0; tried < panes->groups.len; tried++) {
		index = step(index, direction, panes->groups.len);
		options.group = panes->groups.at[index]->name;
		if (state_show(state, state->current, options))
			return;
	}
}

static void toggle_threads(struct state *state, int unused)
{
	struct view_options options = state_options(state);

	options.rows = state->view->main->kind == ROWS_THREAD ? ROWS_PROCESS : ROWS_THREAD;
	state_show(state, state->current, options);
}

static void toggle_commands(struct state *state, int unused)
{
	struct view_options options = state_options(state);

	options.full_commands = !options.full_commands;
	state_show(state, state->current, options);
}

static void toggle_tree(struct state *state, int unused)
{
	struct view_options options = state_options(state);

	options.as_tree = !options.as_tree && !state->view->main->tree;
	options.as_list = !options.as_tree;
	if (state_show(state, state->current, options) && options.as_tree &&
	    !state->view->main->tree)
		state_set_message(state, "only processes, and the cgroups pane, form a tree");
}

static void next_grouping(struct state *state, int unused)
{
	static const enum row_kind kinds[] = { ROWS_PROCESS, ROWS_COMM, ROWS_USER, ROWS_CGROUP };
	struct view_options options = state_options(state);
	size_t index = 0;

	array_for_each(kind, kinds)
		index = *kind == state->view->main->kind ? (size_t)(kind - kinds) : index;
	options.rows = kinds[step(index, 1, ARRAY_SIZE(kinds))];
	if (!pane_has_table_for(state_tab(state)->choice.pane, ROWS_PROCESS) &&
	    !row_kind_is_task(state->view->main->kind) &&
	    !row_kind_is(state->view->main->kind, KIND_GROUP))
		state_set_message(state, "this pane has no processes to group");
	else
		state_show(state, state->current, options);
}

static void toggle_fold(struct state *state, int unused)
{
	const struct grid *grid = state_grid(state);

	if (!grid->table->tree || !grid_has_selection(grid))
		return;
	/* What was not read while it was folded is read at once. */
	state->needs_baseline |= table_row(grid->table, grid->cursor)->is_folded && !state->paused;
	table_toggle_fold(grid->table, grid->cursor);
}

static void toggle_every_cpu(struct state *state, int unused)
{
	state->lists_every_cpu = !state->lists_every_cpu;
}

static void toggle_idle(struct state *state, int unused)
{
	bool only_ran = !state_options(state).only_ran;

	state->tabs.at[state->current].choice.options.only_ran = only_ran;
	vec_for_each(table, &state->view->tables) {
		(*table)->only_ran = only_ran;
		table_update(*table);
	}
}

static void toggle_pause(struct state *state, int unused)
{
	state_toggle_pause(state);
}

static void show_help(struct state *state, int unused);

/* All but the keys of [key] sections. One with no label is described by the one above it. */
/* clang-format off */
static const struct binding {
	int keys[3];
	void (*act)(struct state *state, int argument);
	int argument;
	const char *label, *help;
} bindings[] = {
	{ { '\t' }, next_tab, 1, "Tab Shift-Tab", "next, previous pane" },
	{ { KEY_BTAB }, next_tab, -1 },
	{ { 'w' }, next_table, 0, "w", "next table in the pane" },
	{ { 'g' }, next_group, 1, "g G", "next, previous event group" },
	{ { 'G' }, next_group, -1 },
	{ { KEY_UP }, move_rows, -1, "Up Down", "move the cursor; also PgUp, PgDn, Home, End" },
	{ { KEY_DOWN }, move_rows, 1 },
	{ { KEY_PPAGE }, move_pages, -1 },
	{ { KEY_NPAGE }, move_pages, 1 },
	{ { KEY_HOME }, move_rows, -ALL_ROWS },
	{ { KEY_END }, move_rows, ALL_ROWS },
	{ { '\r', '\n', KEY_ENTER }, details_open, 0, "Enter", "the row's details, and a group's processes" },
	{ { KEY_ESCAPE }, go_back, 0, "Esc", "back to the top, or from a pane that a key opened" },
	{ { KEY_LEFT }, move_sideways, -1, "Left Right", "scroll to columns that do not fit" },
	{ { KEY_RIGHT }, move_sideways, 1 },
	{ { '<' }, next_sort_column, -1, "< > F6", "sort by the previous, next column" },
	{ { '>', KEY_F(6) }, next_sort_column, 1 },
	{ { 'R', 'I' }, reverse_sort, 0, "R I", "reverse the order" },
	{ { '/' }, ask_search, 0, "/ F3", "search; the next match" },
	{ { KEY_F(3) }, search_again },
	{ { '\\', 'o', KEY_F(4) }, ask_filter, 0, "\\ o F4", "filter, by text or by a condition" },
	{ { 'u' }, ask_user, 0, "u", "only one user's tasks" },
	{ { 'e' }, browser_open, 0, "e", "browse events and metrics, and add one" },
	{ { '=' }, ask_expression, 0, "=", "add a column with a new expression" },
	{ { 'f', KEY_F(2) }, columns_dialog_open, 0, "f F2", "remove and reorder columns" },
	{ { 'k', KEY_F(9) }, ask_signal, 0, "k F9", "send a signal to the chosen process" },
	{ { 'r' }, ask_nice, 0, "r", "renice it" },
	{ { 'd' }, ask_interval, 0, "d", "change the interval" },
	{ { 'W' }, edit_save, 0, "W", "save the columns and the order" },
	{ { 't', 'V', KEY_F(5) }, toggle_tree, 0, "t V F5", "tree or list" },
	{ { ' ', '+', '-' }, toggle_fold, 0, "Space + -", "fold or unfold a branch of the tree" },
	{ { '1' }, toggle_every_cpu, 0, "1", "a row for each CPU, or a heat map if they are many" },
	{ { 'H' }, toggle_threads, 0, "H", "threads or processes" },
	{ { 'y' }, next_grouping, 0, "y", "group processes by name, user or cgroup" },
	{ { 'c' }, toggle_commands, 0, "c", "command lines or names" },
	{ { 'i' }, toggle_idle, 0, "i", "hide or show tasks that did not run" },
	{ { 'Z' }, toggle_pause, 0, "Z", "pause or go on; play a recording" },
	{ { '[' }, playback_step, -1, "[ ]", "step back, forward through a recording" },
	{ { ']' }, playback_step, 1 },
	{ { '{' }, playback_leap, -1, "{ }", "leap by a twentieth of it" },
	{ { '}' }, playback_leap, 1 },
	{ { 'j' }, playback_ask_time, 0, "j", "jump to a time in it, or to where a condition holds" },
	{ { 'n' }, playback_next, 0, "n", "the next finding in it, or the condition's next time" },
	{ { 'h', '?', KEY_F(1) }, show_help, 0, "h ? F1", "this help" },
	{ { 'q', KEY_F(10) }, quit, 0, "q F10", "quit" },
};
/* clang-format on */

static void click_in_table(struct state *state, const MEVENT *click)
{
	struct grid *grid = state_grid(state);
	size_t column = grid_column_at(grid, click->x),
	       position = grid_position_at(grid, click->y, click->x);

	if (click->bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED))
		move_rows(state, click->bstate & BUTTON4_PRESSED ? -WHEEL_ROWS : WHEEL_ROWS);
	else if (position != NO_INDEX)
		grid_select(grid, position);
	else if (click->y == grid->y && column != NO_INDEX && column == grid->table->sort_column)
		reverse_sort(state, 0);
	else if (click->y == grid->y && column != NO_INDEX)
		sort_by(state, column);
}

static void handle_mouse(struct state *state)
{
	MEVENT click;
	size_t tab;

	if (getmouse(&click) != OK || click.x < 0 ||
	    !(click.bstate & (BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED)))
		return;
	if (state->dialog) {
		if (state->dialog->ops->take_click)
			state->dialog->ops->take_click(state->dialog, state, &click);
		return;
	}
	vec_for_each(grid, &state->grids) {
		if (click.y >= grid->y && click.y < grid->y + grid->height) {
			state->focus = grid - state->grids.at;
			click_in_table(state, &click);
		}
	}
	if (click.y == page_bottom(state) && click.y < LINES - 1 &&
	    (click.bstate & BUTTON1_PRESSED))
		playback_point(state, click.x);
	tab = page_tab_at(state, click.y, click.x);
	if (tab != NO_INDEX && (click.bstate & BUTTON1_PRESSED))
		visit_tab(state, tab);
}

void keys_handle(struct state *state, int key)
{
	key = dialog_take_text(state, key);
	if (key == ERR || key == KEY_RESIZE)
		return;
	string_replace(&state->message, NULL);
	state_want_rows(state, (struct wanted_row[WANTED_ROWS]){ 0 });
	state->seeks_finding = state->condition.is_sought = false;
	if (key == CONTROL('L')) {
		clearok(curscr, true);
		return;
	}
	if (key == KEY_MOUSE) {
		handle_mouse(state);
		return;
	}
	if (state->dialog) {
		dialog_take_key(state, key);
		return;
	}
	if (panes_find_key(state->panes, key)) {
		follow_binding(state, panes_find_key(state->panes, key));
		return;
	}
	array_for_each(binding, bindings) {
		array_for_each(bound, binding->keys) {
			if (key && *bound == key)
				binding->act(state, binding->argument);
		}
	}
}

static void show_help(struct state *state, int unused)
{
	strings lines = { 0 };

	array_for_each(binding, bindings) {
		if (binding->label)
			vec_push(&lines, xasprintf("  %-15s%s", binding->label, binding->help));
		if (binding->act != reverse_sort)
			continue;
		vec_for_each(defined, &state->panes->keys)
			vec_push(&lines, xasprintf("  %-15c%s", defined->key,
						   defined->description ?: "no description"));
	}
	help_open(state, lines);
}
