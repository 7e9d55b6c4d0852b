#include "ui/filter_keys.h"

#include "ui/prompt.h"

/* Changes one of the tab's settings, unless its view then cannot be built. */
static bool change_setting(struct state *state, char **setting, const char *text,
			   struct error *error)
{
	AUTO_FREE char *before = xstrdup(*setting);

	string_replace(setting, *text ? text : NULL);
	if (state_rebuild(state, error))
		return true;
	string_replace(setting, before);
	return false;
}

/* Hidden rows count too, since the text that was typed so far may be what hides them. */
static bool has_row_with(const struct table *table, const char *text)
{
	rows_for_each(row, table_rows(table)) {
		if (row->selected &&
		    table_row_contains(table, row_slot(table_rows(table), row), text))
			return true;
	}
	return false;
}

/* A text is for the processes, unless only the table in focus has it. */
static size_t table_for(const struct state *state, const char *filter)
{
	const struct table *tasks = state_task_table(state), *focused = state_grid(state)->table;
	size_t index = 0;

	if (!tasks || tasks == focused || filter_is_expression(filter) ||
	    (has_row_with(focused, filter) && !has_row_with(tasks, filter)))
		return state->focus;
	while (state->grids.at[index].table != tasks)
		index++;
	return index;
}

static bool accept_filter(struct state *state, const struct prompt *prompt, struct error *error)
{
	struct tab *tab = state_tab(state);
	size_t before = tab->filtered;

	tab->filtered = table_for(state, prompt_text(prompt));
	if (!change_setting(state, &tab->filter, prompt_text(prompt), error)) {
		tab->filtered = before;
		return false;
	}
	/* The next keys are for what was found. */
	state->focus = tab->filter ? tab->filtered : state->focus;
	return true;
}

/* Plain text needs no new events, so it can act at once. */
static void show_rows_with(struct state *state, const char *text)
{
	size_t index = *text && !filter_is_expression(text) ? table_for(state, text) : NO_INDEX;

	for (size_t i = 0; i < state->grids.len; i++) {
		string_replace(&state->grids.at[i].table->search_text, i == index ? text : NULL);
		table_update(state->grids.at[i].table);
	}
}

static void filter_as_typed(struct state *state, const struct prompt *prompt)
{
	show_rows_with(state, prompt_text(prompt));
}

/* As in htop, Esc in the prompt takes the filter off. */
static void cancel_filter(struct state *state)
{
	AUTO_ERROR struct error ignored = { 0 };

	show_rows_with(state, "");
	if (state_tab(state)->filter)
		change_setting(state, &state_tab(state)->filter, "", &ignored);
}

void ask_filter(struct state *state, int unused)
{
	static const struct question question = { accept_filter, filter_as_typed, cancel_filter,
						  true };

	prompt_open(state, &question, "Filter (text, or a condition): ", state_tab(state)->filter);
}

static bool accept_user(struct state *state, const struct prompt *prompt, struct error *error)
{
	if (strpbrk(prompt_text(prompt), "\"\\"))
		return fail(error, "a user's name has no quotes or backslashes");
	return change_setting(state, &state_tab(state)->user, prompt_text(prompt), error);
}

void ask_user(struct state *state, int unused)
{
	static const struct question question = { accept_user };

	prompt_open(state, &question, "User (empty for all): ", state_tab(state)->user);
}

static void rebuild(struct state *state)
{
	state_show(state, state->current, state_options(state));
}

bool clear_filters(struct state *state)
{
	struct tab *tab = state_tab(state);

	if (!tab->filter && !tab->user)
		return false;
	string_replace(&tab->filter, NULL);
	string_replace(&tab->user, NULL);
	rebuild(state);
	return true;
}

void toggle_kernel_threads(struct state *state, int unused)
{
	if (!state_require_tasks(state))
		return;
	state->hides_kernel_threads = !state->hides_kernel_threads;
	rebuild(state);
}

void toggle_idle(struct state *state, int unused)
{
	bool only_ran = !state_options(state).only_ran;

	if (only_ran && !row_kind_is_made_of(state->view->main->kind, ROWS_PROCESS) &&
	    !state_require_tasks(state))
		return;
	state_tab(state)->choice.options.only_ran = only_ran;
	vec_for_each(table, &state->view->tables) {
		(*table)->only_ran = only_ran;
		table_update(*table);
	}
}
