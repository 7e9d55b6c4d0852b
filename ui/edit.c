#include "ui/edit.h"

#include "config/arguments.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ "

static const struct origin typed = { .source = "the expression" };

static struct pane *focused_pane(const struct state *state)
{
	return panes_lookup(state->panes, state_grid(state)->table->name);
}

/* Those of -e, -M and -E count as the main table's own. */
static const column_specs *added_by_flags(const struct state *state)
{
	return state_grid(state)->table == state->view->main ? state_options(state).columns : NULL;
}

/* A task's name stays last, where it has room to be long. */
static void append_before_name(strings *names, const char *name)
{
	size_t count = names->len;
	char *last = count ? *vec_last(names) : "";

	strings_add(names, name);
	if (strcmp(last, "comm") == 0 || strcmp(last, "command") == 0) {
		names->at[count - 1] = names->at[count];
		names->at[count] = last;
	}
}

void edit_list_columns(const struct state *state, strings *names)
{
	const column_specs *added = added_by_flags(state);
	AUTO_NAMES struct names listed = { 0 };

	vec_for_each(column_spec, &focused_pane(state)->columns) {
		if (names_add(&listed, column_spec->name.text))
			strings_add(names, column_spec->name.text);
	}
	for (size_t i = 0; added && i < added->len; i++) {
		if (names_add(&listed, added->at[i].name.text))
			append_before_name(names, added->at[i].name.text);
	}
}

bool edit_set_columns(struct state *state, const strings *names, struct error *error)
{
	struct pane *pane = focused_pane(state), before = *pane;
	struct view_options *options = &state_tab(state)->choice.options, options_before = *options;
	const char *sorted_by =
		pane->sort.text ? pane->sort.text + (*pane->sort.text == '-') : NULL;
	bool built;

	if (!names->len)
		return fail(error, "a table needs at least one column");
	pane->columns = (column_specs){ 0 };
	vec_for_each(name, names)
		column_specs_add(&pane->columns, COLUMN_ANY, *name,
				 (struct origin){ typed.source, .strictness = NAMES_PORTABLE });
	/* The rows must not change just because the columns would now allow others. */
	if (pane->rows == ROWS_NONE)
		pane->rows = state_grid(state)->table->kind;
	if (sorted_by && !strings_contain(names, sorted_by))
		pane->sort.text = NULL;
	if (added_by_flags(state))
		options->columns = NULL;
	options->sort = NULL;

	pane->changed = true;
	built = state_rebuild(state, error);
	column_specs_free(built ? &before.columns : &pane->columns);
	if (built && !pane->sort.text)
		formula_free(&before.sort);
	if (!built) {
		*pane = before;
		*options = options_before;
	}
	return built;
}

bool edit_add_column(struct state *state, const char *name, struct error *error)
{
	AUTO_STRINGS strings names = { 0 };

	edit_list_columns(state, &names);
	if (!strings_contain(&names, name))
		append_before_name(&names, name);
	/* The pane may have it already, and keep it off the screen. */
	strings_remove(&focused_pane(state)->drop, name);
	strings_remove(&focused_pane(state)->log_only, name);
	return edit_set_columns(state, &names, error);
}

static char *unused_name(const struct catalogue *catalogue)
{
	for (int number = 1;; number++) {
		char *name = xasprintf("x%d", number);

		if (!catalogue_find(catalogue, name, NULL))
			return name;
		free(name);
	}
}

bool edit_add_expression(struct state *state, const char *text, struct error *error)
{
	struct catalogue *catalogue = &state->engine->catalogue;
	size_t length = strspn(text, NAME_LETTERS);
	bool is_named =
		length && text[length] == '=' && text[length + 1] != '=' && text[length + 1] != '~';
	AUTO_FREE char *copy = is_named ? xstrndup(text, length) : unused_name(catalogue);
	const char *name = text_trim(copy);
	struct metric *metric;

	if (!check_name(name, "a metric", error))
		return false;
	metric = metric_new(name);
	formula_set(&metric->formula, is_named ? text + length + 1 : text, typed);
	catalogue_add(catalogue, metric);
	if (edit_add_column(state, name, error))
		return true;
	catalogue_drop_latest(catalogue);
	return false;
}

/* A sort is kept only by a column that the pane will always have. */
static void keep_sort(struct pane *pane, const struct table *table)
{
	const struct column *column =
		table->sort_column == NO_INDEX ? NULL : &table->columns.at[table->sort_column];
	AUTO_FREE char *order =
		column ? xasprintf("%s%s", table->ascending ? "-" : "", column->name) : NULL;
	bool is_listed = column && column->is_key && pane->rows == table->kind;

	vec_for_each(column_spec, &pane->columns)
		is_listed |= column && strcmp(column_spec->name.text, column->name) == 0;
	if (is_listed)
		formula_set(&pane->sort, order, typed);
	pane->changed = true;
}

static bool adopt_columns_of_flags(struct state *state, struct error *error)
{
	const column_specs *added = state_options(state).columns;
	AUTO_STRINGS strings names = { 0 };

	if (!added || !added->len)
		return true;
	vec_for_each(grid, &state->grids)
		state->focus = grid->table == state->view->main ? (size_t)(grid - state->grids.at) :
								  state->focus;
	edit_list_columns(state, &names);
	return edit_set_columns(state, &names, error);
}

void edit_save(struct state *state, int unused)
{
	AUTO_ERROR struct error error = { 0 };
	AUTO_FREE char *path = NULL;

	if (!state->settings->save) {
		error_set(&error,
			  "not saved: a run without --config or --metrics could not use it");
	} else if (adopt_columns_of_flags(state, &error)) {
		vec_for_each(table, &state->view->tables)
			keep_sort(panes_lookup(state->panes, (*table)->name), *table);
		path = state->settings->save(state->settings->save_context, &error);
	}
	if (path)
		state_set_news(state, "saved to %s", path);
	else
		state_set_message(state, "%s", error.message);
}
