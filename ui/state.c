#include "ui/state.h"

#include "ui/vim_keys.h"

void state_set_message(struct state *state, const char *format, ...)
{
	va_list arguments;

	free(state->message);
	va_start(arguments, format);
	state->message = xvasprintf(format, arguments);
	va_end(arguments);
	state->message_is_news = false;
}

void state_set_news(struct state *state, const char *format, ...)
{
	va_list arguments;

	free(state->message);
	va_start(arguments, format);
	state->message = xvasprintf(format, arguments);
	va_end(arguments);
	state->message_is_news = true;
}

void state_refuse_key(struct state *state, int key)
{
	bool is_printable = key > ' ' && key <= '~';

	state_set_message(state, "%s does nothing here; %s",
			  is_printable ? (char[]){ (char)key, '\0' } : "that key",
			  state->dialog				   ? "Esc goes back" :
			  vim_key_for(state->settings, 'h') == 'h' ? "h lists the keys" :
								     "? lists the keys");
}

static struct table *task_table(const struct view *view, const struct table *focused)
{
	struct table *last = NULL;

	vec_for_each(table, &view->tables) {
		if (row_kind_is_task((*table)->kind) && (!last || last != focused))
			last = *table;
	}
	return last;
}

struct table *state_task_table(const struct state *state)
{
	return task_table(state->view, state_grid(state)->table);
}

bool state_require_tasks(struct state *state)
{
	if (!state_task_table(state))
		state_set_message(state,
				  "that key is for a table of processes, and there is none here");
	return state_task_table(state);
}

static struct table *filtered_table(const struct view *view, const struct tab *tab)
{
	return tab->filtered < view->tables.len ? view->tables.at[tab->filtered] : view->main;
}

struct table *state_filtered_table(const struct state *state)
{
	return filtered_table(state->view, state_tab(state));
}

static void swap_folds(struct tab *tab, struct tree *tree)
{
	struct idmap kept = tab->folded;

	if (!tree)
		return;
	tab->folded = tree->folded;
	tree->folded = kept;
}

static void leave_tab(struct state *state)
{
	struct tab *tab = &state->tabs.at[state->current];

	if (!state->view)
		return;
	strings_free(&tab->sorts);
	vec_for_each(grid, &state->grids) {
		const struct table *table = grid->table;

		vec_push(&tab->sorts,
			 xasprintf("%c%s", table->ascending ? '-' : '+',
				   table->sort_column == NO_INDEX || table->has_usual_sort ?
					   "" :
					   table->columns.at[table->sort_column].name));
		grid_free(grid);
	}
	tab->focus = state->focus;
	swap_folds(tab, state->view->main->tree);
	state->grids.len = 0;
	view_free(state->view);
	state->view = NULL;
}

static void enter_tab(struct state *state, size_t index, struct view *view)
{
	struct tab *tab = &state->tabs.at[index];

	swap_folds(tab, view->main->tree);
	if (index != state->current)
		page_notes_free(&state->notes);
	state->current = index;
	state->view = view;
	vec_grow(&state->grids, view->tables.len);
	for (size_t i = 0; i < view->tables.len; i++) {
		if (i < tab->sorts.len)
			table_sort_by(view->tables.at[i], tab->sorts.at[i]);
		if (view->tables.at[i] == view->main)
			state->focus = tab->focus < view->tables.len ? tab->focus : i;
		grid_init(&state->grids.at[i], view->tables.at[i],
			  panes_lookup(state->panes, view->tables.at[i]->name));
	}
	view_watch(view);
	state->needs_baseline = true;
	/* Its events have not been read, so there would be nothing to look at. */
	state->paused = false;
}

static bool add_filter(struct table *table, char *text, struct error *error)
{
	table->has_users_filter = true;
	return table_add_filter(table, &(struct formula){ text, { .source = "the filter" } },
				error);
}

static bool narrow(const struct view *view, const struct tab *tab, struct error *error)
{
	AUTO_FREE char *of_user = tab->user ? xasprintf("user == \"%s\"", tab->user) : NULL;
	struct table *table = filtered_table(view, tab);

	if (tab->filter && !filter_is_expression(tab->filter))
		table->search_text = xstrdup(tab->filter);
	else if (tab->filter && !add_filter(table, tab->filter, error))
		return false;
	return !of_user || add_filter(task_table(view, view->main) ?: view->main, of_user, error);
}

static bool hide_kernel_threads(const struct view *view, struct error *error)
{
	const struct formula condition = { "kernel_thread", { "the key K", .is_sealed = true } };

	vec_for_each(table, &view->tables) {
		if (row_kind_is_task((*table)->kind) &&
		    !table_add_exclusion(*table, &condition, error))
			return false;
	}
	return true;
}

static void tab_free(struct tab *tab)
{
	strings_free(&tab->sorts);
	free(tab->filter);
	free(tab->user);
	free(tab->subject);
	idmap_free(&tab->folded);
}

static bool show(struct state *state, size_t index, struct view_options options,
		 struct error *error)
{
	struct tab *tab = &state->tabs.at[index];
	struct view *view = view_new(state->engine, tab->choice.pane, &options, error);

	if (!view || !narrow(view, tab, error) ||
	    (state->hides_kernel_threads && !hide_kernel_threads(view, error))) {
		view_free(view);
		return false;
	}
	leave_tab(state);
	tab->choice.options = options;
	enter_tab(state, index, view);
	if (vec_last(&state->tabs)->opened_from != NO_INDEX && tab != vec_last(&state->tabs))
		tab_free(&state->tabs.at[--state->tabs.len]);
	return true;
}

bool state_show(struct state *state, size_t tab, struct view_options options)
{
	AUTO_ERROR struct error error = { 0 };

	if (!show(state, tab, options, &error))
		state_set_message(state, "%s", error.message);
	return !error.message;
}

static size_t find_tab(const struct state *state, const struct pane *pane)
{
	vec_for_each(tab, &state->tabs) {
		if (tab->choice.pane == pane)
			return tab - state->tabs.at;
	}
	return NO_INDEX;
}

/* The pane's first process that has not ended. False if it has none, or one is chosen. */
static bool first_task(const struct state *state, struct chosen_task *task)
{
	const struct table *table = state_task_table(state);

	if (!table || state->engine->timeline ||
	    (table == state_grid(state)->table && grid_has_selection(state_grid(state))))
		return false;
	for (size_t position = 0; position < table->order.len; position++) {
		if (!table_row(table, position)->ended) {
			*task = chosen_task_at(table, position);
			return true;
		}
	}
	return false;
}

static void set_subject(struct tab *tab, pid_t pid, const char *name)
{
	tab->choice.options.subject.pid = pid;
	tab->subject = xasprintf("%s (%d)", name, pid);
}

/*
 * A row of another kind, such as a listener, can name its process. With none chosen, it is those of
 * -p or else the first: the pane only looks, and its bar says at which.
 */
static bool choose_subject(struct state *state, struct tab *tab)
{
	const struct grid *grid = state_grid(state);
	const struct column *column = columns_find_exactly(&grid->table->columns, "pid");
	struct value pid = column && column->event && grid_has_selection(grid) ?
				   table_cell(grid->table, column, grid->cursor) :
				   value_unknown(UNKNOWN_INAPPLICABLE);
	struct chosen_task task = { .process.id = (pid_t)pid.number, .name = "process" };

	if (state->engine->target.pids.len && (pid.state != KNOWN || state->engine->timeline))
		return true;
	if ((pid.state != KNOWN || row_kind_is_task(grid->table->kind) ||
	     state->engine->timeline) &&
	    !first_task(state, &task) && !state_chosen_task(state, &task))
		return false;
	set_subject(tab, task.process.id, task.name);
	return true;
}

static struct tab tab_opened_from_here(const struct state *state, const struct pane *pane)
{
	const struct grid *grid = state_grid(state);

	return (struct tab){ { pane, { ROWS_NONE, .for_screen = true } },
			     .focus = NO_INDEX,
			     .opened_from = state->current,
			     { grid->first, grid->cursor, grid->cursor_serial } };
}

static void open_tab(struct state *state, struct tab tab)
{
	if (state_tab(state)->opened_from != NO_INDEX) {
		tab.opened_from = state_tab(state)->opened_from;
		tab.position_there = state_tab(state)->position_there;
		state_go_back(state);
	}
	vec_push(&state->tabs, tab);
	if (!state_show(state, state->tabs.len - 1, tab.choice.options))
		tab_free(&state->tabs.at[--state->tabs.len]);
}

void state_open_pane(struct state *state, const struct pane *pane)
{
	struct tab tab = tab_opened_from_here(state, pane);
	size_t index = find_tab(state, pane);

	if (index != NO_INDEX)
		state_show(state, index, state->tabs.at[index].choice.options);
	else if (!pane_needs_subject(pane) || choose_subject(state, &tab))
		open_tab(state, tab);
}

void state_open_pane_for_process(struct state *state, const struct pane *pane, pid_t pid,
				 const char *name)
{
	struct tab tab = tab_opened_from_here(state, pane);

	set_subject(&tab, pid, name);
	open_tab(state, tab);
}

void state_open_group(struct state *state, struct group_ref group)
{
	struct tab tab = tab_opened_from_here(state, panes_lookup(state->panes, "processes"));

	tab.subject = xstrdup(group.name);
	tab.choice.options.within = (struct group_ref){ group.kind, tab.subject };
	open_tab(state, tab);
}

void state_go_back(struct state *state)
{
	struct grid_position position = state_tab(state)->position_there;
	size_t index = state_tab(state)->opened_from;

	if (!state_show(state, index, state->tabs.at[index].choice.options))
		return;
	state_grid(state)->first = position.first;
	state_grid(state)->cursor = position.cursor;
	state_grid(state)->cursor_serial = position.cursor_serial;
}

void state_want_rows(struct state *state, const struct wanted_row rows[WANTED_ROWS])
{
	memcpy(state->wanted, rows, sizeof(state->wanted));
}

static size_t position_of(const struct table *table, struct wanted_row wanted)
{
	for (size_t position = 0; table->kind == wanted.kind && position < table->order.len;
	     position++) {
		if (table_row(table, position)->id == wanted.id)
			return position;
	}
	return NO_INDEX;
}

/* They stay wanted, since a table that filters its rows can lose one for a while. */
void state_select_wanted(struct state *state)
{
	for (size_t i = WANTED_ROWS; i-- > 0;) {
		vec_for_each(grid, &state->grids) {
			size_t position = position_of(grid->table, state->wanted[i]);

			if (position == NO_INDEX)
				continue;
			state->focus = grid - state->grids.at;
			grid_select(grid, position);
		}
	}
}

bool state_rebuild(struct state *state, struct error *error)
{
	return show(state, state->current, state_options(state), error);
}

bool state_init(struct state *state, struct engine *engine, const struct screen_settings *settings,
		struct error *error)
{
	*state = (struct state){ engine, settings->definitions, settings, settings->interval_ns };
	state->scan = engine->timeline ? replay_scan_start(engine) : NULL;
	state->scan_was_running = state->scan;
	if (!header_init(&state->header, engine, state->panes, error))
		return false;
	table_watch(state->header.table);
	vec_for_each(choice, settings->panes)
		vec_push(&state->tabs, (struct tab){ .choice = *choice,
						     .focus = NO_INDEX,
						     .opened_from = NO_INDEX });
	return state_rebuild(state, error);
}

void state_free(struct state *state)
{
	if (state->tabs.len)
		leave_tab(state);
	vec_free(&state->grids);
	vec_for_each(tab, &state->tabs)
		tab_free(tab);
	free(state->search);
	vec_free(&state->tags);
	page_notes_free(&state->notes);
	table_free(state->condition.table);
	replay_scan_free(state->scan);
	vec_free(&state->tabs);
	figure_table_free(&state->header);
	free(state->message);
}

bool state_chosen_task(struct state *state, struct chosen_task *task)
{
	const struct grid *grid = state_grid(state);

	if (state->engine->timeline) {
		state_set_message(state, "this is a recording, so there is no process to act on");
		return false;
	}
	if (!row_kind_is_task(grid->table->kind) || !grid_has_selection(grid)) {
		state_set_message(state, "first choose a process, with the arrow keys or /");
		return false;
	}
	if (table_row(grid->table, grid->cursor)->ended) {
		state_set_message(state, "no running process is behind this row");
		return false;
	}
	*task = chosen_task_at(grid->table, grid->cursor);
	return true;
}

void state_toggle_pause(struct state *state)
{
	if (state->engine->timeline)
		state->playing = !state->playing;
	else if (state->engine->recorder)
		state_set_message(state,
				  "a pause would stop the recording; use --replay on it meanwhile");
	else
		state->paused = !state->paused;
}

/* A table that has no line of titles has no dash to explain. */
static void add_notes_of_grid(const struct grid *grid, enum note_scope scope, reasons *all)
{
	AUTO_REASONS reasons own = { 0 };

	if (scope == NOTES_OF_SCREEN && (grid->is_strip || !grid->height))
		return;
	table_add_notes(grid->table, scope, &own);
	vec_for_each(reason, &own)
		reason->must_stay |= table_has_failed(grid->table);
	reasons_add_all(all, &own);
}

/* Those of the table in focus come first, and those that come and go with the rows last. */
void state_add_notes(const struct state *state, enum note_scope scope, reasons *all)
{
	const struct selection_report *selected = &state->view->selected;
	const struct table *figures[] = { state->view->summary.table, state->header.table };

	if (selected->notice)
		reasons_add(all, selected->notice, NULL, NULL);
	add_notes_of_grid(state_grid(state), selected->group_is_absent ? NOTES_OF_HELP : scope,
			  all);
	vec_for_each(reason, all)
		reason->must_stay |= selected->group_is_absent;
	vec_for_each(grid, &state->grids)
		add_notes_of_grid(grid, scope, all);
	reasons_add_all(all, &selected->left_out);
	array_for_each(table, figures)
		table_add_notes(*table, scope, all);

	table_explain_shown(state_grid(state)->table, scope, all);
	vec_for_each(table, &state->view->tables)
		table_explain_shown(*table, scope, all);
	array_for_each(table, figures)
		table_explain_shown(*table, scope, all);
}
