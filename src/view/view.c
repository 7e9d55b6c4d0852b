#include "view/view.h"

#include "view/default_rows.h"
#include "view/former_titles.h"

#define MAX_TABLES 16

/* The panes of a stack that are not stacks themselves, from the top down. */
typedef VEC(const struct pane *) parts;

static bool add_parts(parts *out, const struct pane *pane, size_t depth, struct error *error)
{
	if (!pane->stack.len) {
		vec_push(out, pane);
		return true;
	}
	vec_for_each(column_spec, &pane->stack) {
		const struct formula *name = &column_spec->name;
		const struct pane *part = panes_find(pane->defined_in, name->text, error);

		if (!part)
			return formula_fail(name, 0, error, "%s", error->message);
		if (depth == MAX_TABLES)
			return formula_fail(name, 0, error, "the pane %s is stacked inside itself",
					    part->name);
		if (out->len == MAX_TABLES)
			return formula_fail(name, 0, error, "a pane stacks %d tables at most",
					    MAX_TABLES);
		if (!add_parts(out, part, depth + 1, error))
			return false;
	}
	return true;
}

static void sort_by_default(struct table *table)
{
	if (!table->top && row_kind_is(table->kind, KIND_IN_ORDER))
		return;
	for (size_t i = table->columns.len; i-- > 0;) {
		if (!table->columns.at[i].is_property)
			table->sort_column = i;
	}
}

/* On the screen a nested row goes by its name, and in a tree that takes its path's place. */
static void key_by_name(struct table *table)
{
	const struct row_kind_spec *kind = &row_kinds[table->kind];
	struct column *name = columns_find_exactly(&table->columns, kind->tree_name),
		      *path = columns_find_exactly(&table->columns, kind->long_key);

	if (!name || !path)
		return;
	name->is_key = true;
	path->keys_only = table->tree;
}

/* A graph goes with its column, and one that the user has added does not give way. */
static void rank_columns_to_drop(struct table *table, const struct column_selector *selector)
{
	const column_specs *added = selector->is_main ? selector->options->columns : NULL;
	const strings *names = &selector->pane->drop;

	for (size_t i = 0; i < names->len; i++) {
		struct column *column = columns_find(&table->columns, names->at[i]);

		if (column)
			column->drop_rank = i + 1;
	}
	vec_for_each(column, &table->columns) {
		if (column->is_graph)
			column->drop_rank = column[-1].drop_rank;
	}
	for (size_t i = 0; added && i < added->len; i++) {
		struct column *column =
			columns_find_exactly(&table->columns, added->at[i].name.text);

		if (column)
			column->drop_rank = 0;
	}
}

static bool sort_as_usual(struct table *table, const struct column_selector *selector)
{
	const struct pane *pane = selector->pane;
	const char *order = pane->sort.text;
	bool as_written = pane->rows == ROWS_NONE || pane->rows == table->kind;

	if (order && table_sort_by(table, order)) {
		table->has_usual_sort = true;
		return true;
	}
	if (order && as_written && !selector->options->full_commands &&
	    !pane_is_log_only(pane, order + (*order == '-')))
		return formula_fail(&pane->sort, 0, selector->error,
				    "the pane %s has no such column to sort by", pane->name);
	sort_by_default(table);
	return true;
}

static bool add_table(struct view *view, const struct column_selector *selector, enum row_kind kind,
		      columns *list)
{
	const struct pane *pane = selector->pane;
	const struct view_options *options = selector->options;
	const struct target *target = &selector->engine->target;
	struct table *table;

	if (row_kind_is(kind, KIND_NEEDS_SUBJECT) && !options->subject.pid && !target->pids.len &&
	    !target->command && !columns_suit_any_target(list, kind))
		return fail(selector->error,
			    selector->engine->timeline ?
				    "%s chosen processes: record them with -P %s -p PID" :
				    "%s chosen processes: add -p PID or a command, or open %s by "
				    "its key",
			    row_kinds[kind].only_of, pane->name);
	if (row_kind_is(kind, KIND_DERIVED) && selector->engine->why_no_analyser)
		return fail(selector->error, "%s", selector->engine->why_no_analyser);
	selector_add_graph(selector, list, kind);
	selector_add_row_description(selector, list, kind);
	table = table_new(selector->engine, pane->name, kind, list);
	table->subject = options->subject;
	vec_push(&view->tables, table);
	if (!table->columns.len)
		return fail(selector->error, "none of the columns of the pane %s exists on %s rows",
			    pane->name, row_kind_name(kind));
	if (selector->is_main)
		view->main = table;
	table->top = selector->is_main && options->top ? options->top : pane->top;
	table->only_ran = options->only_ran;
	if (selector->is_main && options->within.name)
		table_keep_within(table, options->within.kind, options->within.name);
	if (options->as_tree ||
	    (options->for_screen && !options->as_list && row_kind_is(kind, KIND_NESTED)))
		table_make_tree(table);
	table->has_programs_first = options->for_screen;
	if (options->for_screen && row_kind_is(kind, KIND_NESTED))
		key_by_name(table);

	rank_columns_to_drop(table, selector);
	vec_for_each(column, &table->columns) {
		if (options->for_screen &&
		    !column_compile_threshold(column, selector->engine, kind, selector->error))
			return false;
	}
	if (pane->filter.text && !table_add_filter(table, &pane->filter, selector->error))
		return false;
	/* A table that was asked for by its rows keeps them all. */
	if (pane->idle.text && options->for_screen && !(selector->is_main && options->rows) &&
	    !table_add_exclusion(table, &pane->idle, selector->error))
		return false;
	return sort_as_usual(table, selector);
}

static bool is_among(const struct column *column, void *list)
{
	return columns_find(list, column->name);
}

/* With -A, what has no value per CPU appears once, in a system row. */
static bool add_cpu_and_system_tables(struct view *view, const struct column_selector *selector)
{
	columns per_cpu = { 0 }, rest = { 0 };
	bool added = true;

	if (!select_columns(selector, &rest, ROWS_SYSTEM, MISMATCH_IS_SKIPPED) ||
	    !select_columns(selector, &per_cpu, ROWS_CPU, MISMATCH_IS_SKIPPED)) {
		columns_free(&rest);
		return false;
	}
	columns_remove_if(&rest, is_among, &per_cpu);

	if (columns_have_measures(&per_cpu) || !rest.len)
		added = add_table(view, selector, ROWS_CPU, &per_cpu);
	if (added && rest.len) {
		struct column_selector plain = *selector;

		plain.pane = &(struct pane){ .name = selector->pane->name,
					     .defined_in = selector->pane->defined_in,
					     .rows = ROWS_SYSTEM };
		plain.is_main = !view->main;
		added = add_table(view, &plain, ROWS_SYSTEM, &rest);
		view->remainder = *vec_last(&view->tables);
	}
	columns_free(&per_cpu);
	columns_free(&rest);
	return added;
}

static bool add_part(struct view *view, const struct column_selector *selector)
{
	const struct pane *pane = selector->pane;
	enum row_kind asked = selector->is_main ? selector->options->rows : ROWS_NONE;
	enum row_kind kind = asked != ROWS_NONE ? asked : selector_usual_rows(selector);
	columns list = { 0 };
	bool added;

	/* A command is reported as its total, and these are the total's call paths. */
	if (row_kind_is(pane->rows, KIND_NEEDS_SUBJECT) && selector->engine->target.command)
		kind = pane->rows;
	if (pane->of_machine && kind == ROWS_SYSTEM && target_is_tasks(&selector->engine->target) &&
	    !columns_fit(selector, kind))
		kind = pane->rows && pane->rows != ROWS_SYSTEM ? pane->rows : ROWS_MACHINE;
	if (asked == ROWS_CPU)
		return selector_fits_cpu_or_system(selector) &&
		       add_cpu_and_system_tables(view, selector);
	if (kind == ROWS_NONE)
		kind = default_rows(selector);
	view->has_other_kinds |= row_kinds[kind].otherwise != ROWS_NONE;
	if (view->uses_other_kinds && row_kinds[kind].otherwise)
		kind = row_kinds[kind].otherwise;
	added = select_columns(selector, &list, kind, MISMATCH_FAILS);
	/* A table that has lost every measure is left out with them. */
	if (added && (selector->is_main || columns_have_measures(&list) || !pane->optional.len))
		added = selector_add_full_command(selector, &list, kind) &&
			add_table(view, selector, kind, &list);
	columns_free(&list);
	return added;
}

static size_t last_part_with(const parts *list, enum row_kind kind)
{
	for (size_t i = list->len; kind != ROWS_NONE && i-- > 0;) {
		if (list->at[i]->rows == kind)
			return i;
	}
	return NO_INDEX;
}

/* The last with rows of this kind, or else of the kind that they total or belong to. */
static size_t part_that_suits(const parts *list, enum row_kind kind)
{
	size_t index = last_part_with(list, kind);

	if (index != NO_INDEX)
		return index;
	return last_part_with(list, row_kind_is(kind, KIND_GROUP) ? row_kinds[kind].parts :
								    row_kinds[kind].parent);
}

bool pane_has_table_for(const struct pane *pane, enum row_kind kind)
{
	AUTO_ERROR struct error ignored = { 0 };
	parts list = { 0 };
	bool has = add_parts(&list, pane, 0, &ignored) && part_that_suits(&list, kind) != NO_INDEX;

	vec_free(&list);
	return has;
}

bool pane_needs_subject(const struct pane *pane)
{
	bool does = false;

	row_kinds_for_each(kind)
		does |= row_kind_is(kind, KIND_NEEDS_SUBJECT) && pane_has_table_for(pane, kind);
	return does;
}

/* The one that the pane names, or its last, unless the rows asked for suit another. */
static bool find_main_part(const parts *list, const struct pane *pane, enum row_kind asked,
			   size_t *index, struct error *error)
{
	size_t named = pane->main.text ? NO_INDEX : list->len - 1;

	for (size_t i = 0; pane->main.text && i < list->len; i++)
		named = strcasecmp(list->at[i]->name, pane->main.text) == 0 ? i : named;
	if (named == NO_INDEX)
		return formula_fail(&pane->main, 0, error,
				    "main must name one of the tables that %s stacks", pane->name);
	*index = part_that_suits(list, asked);
	*index = *index == NO_INDEX ? named : *index;
	return true;
}

static bool add_by_former_title(struct table *table, struct column_spec column_spec)
{
	AUTO_ERROR struct error ignored = { 0 };

	column_spec.name.text = (char *)name_with_former_title(column_spec.name.text);
	return column_spec.name.text &&
	       columns_add(&table->columns, table->engine, table->kind, &column_spec, &ignored);
}

static bool sort_as_asked(struct table *table, const struct view_options *options,
			  struct error *error)
{
	const struct formula *order = options->sort;
	struct column_spec column_spec = { COLUMN_ANY, *order, 0 };
	size_t before = table->columns.len;

	if (table_sort_by(table, order->text))
		return true;
	if (!options->sort_may_add_column)
		return formula_fail(order, 0, error, "there is no such column");
	column_spec.name.text += *order->text == '-' || *order->text == '+';
	if (!columns_add(&table->columns, table->engine, table->kind, &column_spec, error) &&
	    !add_by_former_title(table, column_spec))
		return false;
	columns_keep_name_last(&table->columns, before);
	return table_sort_by(table, order->text) ||
	       formula_fail(order, 0, error, "this names several columns; sort by one");
}

static bool build(struct view *view, struct engine *engine, const struct view_options *options,
		  struct error *error)
{
	const struct pane *pane = view->pane;
	/* Rows and columns that are tried and given up leave messages behind. */
	AUTO_ERROR struct error latest = { 0 };
	const struct pane *summary = panes_find_summary(pane->defined_in, pane->name ?: "");
	parts list = { 0 };
	size_t main_part = 0;
	bool built = add_parts(&list, pane, 0, &latest) &&
		     find_main_part(&list, pane, options->rows, &main_part, &latest);

	figure_table_init(&view->summary, engine, "summary");
	if (built && summary && (options->for_screen || options->for_recording))
		built = figure_table_add(&view->summary, summary, &latest);
	for (size_t i = 0; built && i < list.len; i++) {
		engine->compiles_frugally = options->frugal || list.at[i]->frugal;
		if (options->for_screen && list.at[i]->display == DISPLAY_SUMMARY && i != main_part)
			built = figure_table_add(&view->summary, list.at[i], &latest);
		else
			built = add_part(view, &(struct column_selector){
						       engine, options, &view->selected, &latest,
						       list.at[i], i == main_part });
	}
	engine->compiles_frugally = false;
	if (built && options->filter) {
		view->main->has_users_filter = true;
		built = table_add_filter(view->main, options->filter, &latest);
	}
	if (built && options->sort)
		built = sort_as_asked(view->main, options, &latest);
	vec_free(&list);
	return built || fail(error, "%s", latest.message);
}

/* Any column, filter or sort can be the one that needs the other kind of row. */
struct view *view_new(struct engine *engine, const struct pane *pane,
		      const struct view_options *options, struct error *error)
{
	AUTO_ERROR struct error latest = { 0 };

	for (bool is_second = false;; is_second = true) {
		struct view *view = NEW(struct view);
		bool tries_again;

		*view = (struct view){ pane, .uses_other_kinds = is_second };
		if (build(view, engine, options, &latest))
			return view;
		tries_again = view->has_other_kinds && !is_second;
		view_free(view);
		if (!tries_again)
			break;
	}
	error_set(error, "%s", latest.message);
	return NULL;
}

bool view_can_be_made(struct engine *engine, const struct pane *pane,
		      const struct view_options *options, struct error *error)
{
	struct view *view = view_new(engine, pane, options, error);
	bool made = view;

	view_free(view);
	return made;
}

void view_free(struct view *view)
{
	if (!view)
		return;
	vec_for_each(table, &view->tables)
		table_free(*table);
	vec_free(&view->tables);
	figure_table_free(&view->summary);
	free(view->selected.group);
	free(view->selected.notice);
	reasons_free(&view->selected.left_out);
	free(view);
}

void view_watch(const struct view *view)
{
	vec_for_each(table, &view->tables)
		table_watch(*table);
	table_watch(view->summary.table);
}
