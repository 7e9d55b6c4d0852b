#include "ui/questions.h"

#include "base/clock.h"
#include "config/arguments.h"
#include "ui/edit.h"
#include "ui/prompt.h"

static bool find_from(struct state *state, size_t start)
{
	struct grid *grid = state_grid(state);
	const struct table *table = grid->table;

	for (size_t tried = 0; tried < table->order.len; tried++) {
		size_t position = (start + tried) % table->order.len;

		if (table_row_contains(table, table_slot(table, position), state->search)) {
			grid_select(grid, position);
			return true;
		}
	}
	return false;
}

static void search_as_typed(struct state *state, const struct prompt *prompt)
{
	string_replace(&state->search, prompt->text.len ? prompt_text(prompt) : NULL);
	if (state->search)
		find_from(state, 0);
}

static bool accept_search(struct state *state, const struct prompt *prompt, struct error *error)
{
	return !state->search || find_from(state, state_grid(state)->cursor) ||
	       fail(error, "no row has this text");
}

static void cancel_search(struct state *state)
{
	string_replace(&state->search, NULL);
	grid_forget_cursor(state_grid(state));
}

void ask_search(struct state *state, int unused)
{
	static const struct question question = { accept_search, search_as_typed, cancel_search };

	cancel_search(state);
	prompt_open(state, &question, "Search (F3 finds the next): ", NULL);
}

void search_again(struct state *state, int unused)
{
	if (!state->search)
		ask_search(state, 0);
	else if (!find_from(state, state_grid(state)->cursor + 1))
		state_set_message(state, "no row has '%s'", state->search);
}

static bool accept_interval(struct state *state, const struct prompt *prompt, struct error *error)
{
	if (!prompt->text.len)
		return true;
	if (!parse_interval(prompt_text(prompt), NS_PER_SECOND, &state->interval_ns, error))
		return false;
	state->needs_baseline = true;
	return true;
}

void ask_interval(struct state *state, int unused)
{
	static const struct question question = { accept_interval };
	AUTO_FREE char *label = xasprintf("Seconds between refreshes (now %g): ",
					  (double)state->interval_ns / NS_PER_SECOND);

	prompt_open(state, &question, label, NULL);
}

static bool accept_expression(struct state *state, const struct prompt *prompt, struct error *error)
{
	return !prompt->text.len || edit_add_expression(state, prompt_text(prompt), error);
}

void ask_expression(struct state *state, int unused)
{
	static const struct question question = { accept_expression, .completes_names = true };

	prompt_open(state, &question, "New column, [NAME=]EXPR (Tab completes): ", NULL);
}
