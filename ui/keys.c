#include "ui/keys.h"

#include "ui/browser.h"
#include "ui/columns.h"
#include "ui/details.h"
#include "ui/dialog.h"
#include "ui/edit.h"
#include "ui/filter_keys.h"
#include "ui/findings.h"
#include "ui/help.h"
#include "ui/page.h"
#include "ui/playback.h"
#include "ui/profile_view.h"
#include "ui/questions.h"
#include "ui/sort_keys.h"
#include "ui/task_keys.h"
#include "ui/terminal.h"
#include "ui/vim_keys.h"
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
	if (state->grids.len == 1)
		state_set_message(state, "this pane has only one table; Tab goes to the next pane");
	state->focus = step(state->focus, 1, state->grids.len);
}

static void move_rows(struct state *state, int rows)
{
	if (!state_grid(state)->table->order.len)
		state_set_message(state, "this table has no rows%s",
				  state->grids.len > 1 ? "; w goes to the next" : "");
	grid_move_cursor(state_grid(state), rows);
}

static void move_pages(struct state *state, int pages)
{
	move_rows(state, pages * (int)MAX(grid_page_size(state_grid(state)), 1));
}

static void move_sideways(struct state *state, int direction)
{
	if (!grid_scroll_sideways(state_grid(state), direction))
		state_set_message(state, "there are no more columns that way");
}

/* Each Esc undoes one thing. */
static void go_back(struct state *state, int unused)
{
	if (clear_filters(state))
		return;
	if (state->tags.len)
		clear_tags(state, 0);
	else if (state_tab(state)->opened_from != NO_INDEX)
		state_go_back(state);
	else
		grid_forget_cursor(state_grid(state));
}

static void follow_binding(struct state *state, const struct key_binding *binding)
{
	const struct pane *pane = panes_opened_by_key(state->panes, binding->key);
	const struct grid *grid = state_grid(state);

	if (!pane)
		sort_by_first_of(state, &binding->sort);
	else if (findings_can_open(state, pane))
		findings_open_for_culprit(state, pane);
	else if (pane->display == DISPLAY_CALL_TREE)
		profile_view_open(state, pane, grid->table,
				  grid_has_selection(grid) ? grid->cursor : NO_INDEX);
	else if (pane == state_tab(state)->choice.pane)
		state_set_message(state, "this is the pane %s already", pane->name);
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

static bool can_have_processes(struct state *state)
{
	bool can = pane_has_table_for(state_tab(state)->choice.pane, ROWS_PROCESS) ||
		   row_kind_is(state->view->main->kind, KIND_TASK | KIND_GROUP);

	if (!can)
		state_set_message(state, "this pane has no processes");
	return can;
}

static void toggle_threads(struct state *state, int unused)
{
	struct view_options options = state_options(state);

	options.rows = state->view->main->kind == ROWS_THREAD ? ROWS_PROCESS : ROWS_THREAD;
	if (can_have_processes(state))
		state_show(state, state->current, options);
}

static void toggle_commands(struct state *state, int unused)
{
	struct view_options options = state_options(state);

	options.full_commands = !options.full_commands;
	if (state_require_tasks(state))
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
	if (can_have_processes(state))
		state_show(state, state->current, options);
}

static void toggle_fold(struct state *state, int unused)
{
	const struct grid *grid = state_grid(state);

	if (!grid->table->tree || !grid_has_selection(grid)) {
		state_set_message(state, grid->table->tree ?
						 "first choose a branch, with the arrow keys" :
						 "only a tree folds; t makes one");
		return;
	}
	/* What was not read while it was folded is read at once. */
	state->needs_baseline |= table_row(grid->table, grid->cursor)->is_folded && !state->paused;
	table_toggle_fold(grid->table, grid->cursor);
}

static void toggle_every_cpu(struct state *state, int unused)
{
	bool has_cpus = false;

	vec_for_each(grid, &state->grids)
		has_cpus |= grid->heat_map.cpus &&
			    (state->lists_every_cpu || grid->is_heat_map || grid->is_strip);
	if (has_cpus)
		state->lists_every_cpu = !state->lists_every_cpu;
	else
		state_set_message(state,
				  "1 lists the CPUs where they are folded; 0 is the overview");
}

/* Space tags, as in htop, where there is no tree to fold. */
static void fold_or_tag(struct state *state, int unused)
{
	const struct table *table = state_grid(state)->table;

	(table->tree || !row_kind_is_task(table->kind) ? toggle_fold : toggle_tag)(state, 0);
}

static void toggle_pause(struct state *state, int unused)
{
	state_toggle_pause(state);
}

static void show_help(struct state *state, int unused);

/*
 * All but the keys of [key] sections. A row with no keys is a heading of the help, and one with no
 * label is described by the row above it.
 */
/* clang-format off */
static const struct binding {
	int keys[3];
	void (*act)(struct state *state, int argument);
	int argument;
	const char *label, *help;
} bindings[] = {
	{ .help = "Moving" },
	{ { '\t' }, next_tab, 1, "Tab Shift-Tab", "next, previous pane; each also has the key in the bar" },
	{ { KEY_BTAB }, next_tab, -1 },
	{ { 'w' }, next_table, 0, "w", "next table in the pane" },
	{ { KEY_UP }, move_rows, -1, "Up Down", "choose a row; also PgUp, PgDn, Home, End" },
	{ { KEY_DOWN }, move_rows, 1 },
	{ { KEY_PPAGE }, move_pages, -1 },
	{ { KEY_NPAGE }, move_pages, 1 },
	{ { KEY_HOME }, move_rows, -ALL_ROWS },
	{ { KEY_END }, move_rows, ALL_ROWS },
	{ { KEY_LEFT }, move_sideways, -1, "Left Right", "scroll to columns that do not fit" },
	{ { KEY_RIGHT }, move_sideways, 1 },
	{ { '\r', '\n', KEY_ENTER }, details_open, 0, "Enter", "the row's details, and a group's processes" },
	{ { KEY_ESCAPE }, go_back, 0, "Esc", "clear the filter or the tags; else go back, or to the top" },
	{ { 'h', '?', KEY_F(1) }, show_help, 0, "h ? F1", "this help" },
	{ { 'q', KEY_F(10) }, quit, 0, "q F10", "quit" },

	{ .help = "Looking closer" },

	{ .help = "Sorting" },
	{ { KEY_F(6) }, open_sort_menu, 0, "F6", "choose the column to sort by" },
	{ { '<' }, sort_by_next_column, -1, "< >", "sort by the previous, next column" },
	{ { '>' }, sort_by_next_column, 1 },
	{ { 'R', 'I' }, reverse_sort, 0, "R I", "reverse the order" },

	{ .help = "Choosing rows" },
	{ { '/' }, ask_search, 0, "/ F3", "search; the next match" },
	{ { KEY_F(3) }, search_again },
	{ { '\\', 'o', KEY_F(4) }, ask_filter, 0, "\\ o F4", "filter processes by text, or this table by a condition" },
	{ { 'u' }, ask_user, 0, "u", "only one user's tasks" },
	{ { 'K' }, toggle_kernel_threads, 0, "K", "hide or show kernel threads" },
	{ { 'i' }, toggle_idle, 0, "i", "hide or show tasks that did not run" },
	{ { 'H' }, toggle_threads, 0, "H", "threads or processes" },
	{ { 'y' }, next_grouping, 0, "y", "group processes by name, user or cgroup" },
	{ { 't', 'V', KEY_F(5) }, toggle_tree, 0, "t V F5", "tree or list" },
	{ { '+', '-' }, toggle_fold, 0, "Space + -", "fold or unfold a branch of the tree" },
	{ { ' ' }, fold_or_tag },
	{ { '1' }, toggle_every_cpu, 0, "1", "a row for each CPU, or fewer lines for all" },

	{ .help = "Acting on the chosen process, or on all that are tagged" },
	{ { 'x' }, toggle_tag, 0, "x", "tag or untag it; so does Space, outside a tree" },
	{ { 'U' }, clear_tags, 0, "U", "untag all" },
	{ { 'k', KEY_F(9) }, ask_signal, 0, "k F9", "send a signal" },
	{ { KEY_F(7) }, step_nice, -1, "F7 F8", "lower, raise the nice value by 1" },
	{ { KEY_F(8) }, step_nice, 1 },
	{ { 'r' }, ask_nice, 0, "r", "set the nice value" },

	{ .help = "Columns and settings" },
	{ { 'c' }, toggle_commands, 0, "c", "command lines or names" },
	{ { 'e' }, browser_open, 0, "e", "browse events and metrics, and add one" },
	{ { '=' }, ask_expression, 0, "=", "add a column with a new expression" },
	{ { 'f', KEY_F(2) }, columns_dialog_open, 0, "f F2", "remove and reorder columns" },
	{ { 'g' }, next_group, 1, "g G", "next, previous group of counters" },
	{ { 'G' }, next_group, -1 },
	{ { 'W' }, edit_save, 0, "W", "save the columns and the order" },
	{ { 'd' }, ask_interval, 0, "d", "change the interval" },
	{ { 'Z' }, toggle_pause, 0, "Z", "pause or go on; play a recording" },

	{ .help = "In a recording" },
	{ { '[' }, playback_step, -1, "[ ]", "step back, forward" },
	{ { ']' }, playback_step, 1 },
	{ { '{' }, playback_leap, -1, "{ }", "skip by a twentieth of it" },
	{ { '}' }, playback_leap, 1 },
	{ { 'j' }, playback_ask_time, 0, "j", "jump to a time, or to where a condition holds" },
	{ { 'n' }, playback_next, 0, "n", "the next finding, or the condition's next time" },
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
		sort_by_column(state, column);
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

static const struct binding *find_binding(int key)
{
	array_for_each(binding, bindings) {
		array_for_each(bound, binding->keys) {
			if (key && *bound == key)
				return binding;
		}
	}
	return NULL;
}

void keys_handle(struct state *state, int key)
{
	key = vim_keys_translate(state->settings, dialog_take_text(state, key));
	if (key == ERR || key == KEY_RESIZE)
		return;
	string_replace(&state->message, NULL);
	state_want_rows(state, (struct wanted_row[WANTED_ROWS]){ 0 });
	state->seeks_finding = state->condition.is_sought = false;
	if (key == CONTROL('L'))
		clearok(curscr, true);
	else if (key == KEY_MOUSE)
		handle_mouse(state);
	else if (state->dialog)
		dialog_take_key(state, key);
	else if (panes_find_key(state->panes, key))
		follow_binding(state, panes_find_key(state->panes, key));
	else if (find_binding(key))
		find_binding(key)->act(state, find_binding(key)->argument);
	else
		state_refuse_key(state, key);
}

/* The keys of the bar's panes are in the bar. */
static void describe_defined_keys(strings *lines, const struct panes *panes, bool sorting)
{
	vec_for_each(defined, &panes->keys) {
		const struct pane *pane = panes_opened_by_key(panes, defined->key);

		if (sorting ? !pane : pane && pane->hidden)
			vec_push(lines, xasprintf("  %-15c%s", defined->key,
						  defined->description ?: "no description"));
	}
}

static void show_help(struct state *state, int unused)
{
	strings lines = { 0 };

	if (state->settings->has_vim_keys)
		strings_add(&lines, VIM_KEYS_HELP);
	array_for_each(binding, bindings) {
		if (binding->label)
			vec_push(&lines, xasprintf("  %-15s%s", binding->label, binding->help));
		else if (!binding->act)
			strings_add(&lines, binding->help);
		/* A heading with no keys of its own has those that open a pane. */
		if (binding->act == reverse_sort || (!binding->act && !binding[1].act))
			describe_defined_keys(&lines, state->panes, binding->act);
	}
	help_open(state, lines);
}
