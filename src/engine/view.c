#include "engine/view.h"

#include "engine/tree.h"

#include <fnmatch.h>

#define MAX_TABLES 16

struct builder {
	struct engine *engine;
	const struct view_options *options;
	struct view *view;
	struct error *error;
	VEC(const struct pane *) parts;
	const struct pane *part; /* the one being built */
};

/* How to treat a column that the rows cannot have. */
enum misfit {
	MISFIT_FAILS,
	/* The pane was written for other rows: those that describe them, or are optional, are left
	 * out. */
	MISFIT_FAILS_IF_MEASURE,
	MISFIT_IS_SKIPPED,
};

static bool add_parts(struct builder *builder, const struct pane *pane, size_t depth)
{
	if (!pane->stack.len) {
		vec_push(&builder->parts, pane);
		return true;
	}
	vec_for_each(wish, &pane->stack) {
		const struct formula *name = &wish->name;
		const struct pane *part =
			panes_find(&builder->engine->panes, name->text, builder->error);

		if (!part)
			return formula_fail(name, 0, builder->error, "%s", builder->error->message);
		if (depth == MAX_TABLES)
			return formula_fail(name, 0, builder->error,
					    "the pane %s is stacked inside itself", part->name);
		if (builder->parts.len == MAX_TABLES)
			return formula_fail(name, 0, builder->error,
					    "a pane stacks %d tables at most", MAX_TABLES);
		if (!add_parts(builder, part, depth + 1))
			return false;
	}
	return true;
}

static bool add_group_columns(struct engine *engine, columns *out, enum row_kind kind,
			      const char *name, bool skip_misfits, struct error *error)
{
	const struct event_group *group = panes_find_group(&engine->panes, name);
	metric_list metrics = { 0 };
	size_t before = out->len;
	bool fits = true;

	if (group) {
		vec_for_each(wish, &group->columns)
			fits &= columns_add(out, engine, kind, wish, error);
	} else {
		catalogue_find_group(&engine->catalogue, name, &metrics);
		vec_for_each(metric, &metrics)
			fits &= columns_add_metric(out, engine, kind, *metric, error);
		vec_free(&metrics);
	}
	/* On a narrow screen they give way from the right, after those that the pane names. */
	for (size_t i = before; i < out->len; i++)
		out->at[i].drop_rank = i == before ? 0 : 1000 - (i - before) % 900;
	return fits || skip_misfits;
}

bool view_check_group(struct engine *engine, const char *name, struct error *error)
{
	struct nearest nearest = { .typed = name };
	AUTO_FREE char *hint = NULL;
	metric_list metrics = { 0 };

	catalogue_find_group(&engine->catalogue, name, &metrics);
	free(metrics.at);
	if (metrics.len || panes_find_group(&engine->panes, name))
		return true;
	vec_for_each(group, &engine->panes.groups)
		nearest_offer(&nearest, (*group)->name);
	catalogue_suggest_group(&engine->catalogue, &nearest);
	hint = nearest_hint(&nearest);
	return fail(error, "unknown group '%s'%s", name,
		    *hint ? hint : "; evtop --list shows the groups");
}

static bool can_count_group(struct engine *engine, const char *name)
{
	AUTO_ERROR struct error ignored = { 0 };
	columns trial = { 0 };
	bool can = false;

	add_group_columns(engine, &trial, ROWS_CPU, name, true, &ignored);
	vec_for_each(column, &trial)
		can = can || query_exists_here(&column->query);
	columns_free(&trial);
	return can;
}

static const char *chosen_group(struct builder *builder)
{
	struct view *view = builder->view;

	if (view->group)
		return view->group;
	view->group = xstrdup(builder->options->group ?: "ipc");
	if (!builder->options->group && !can_count_group(builder->engine, view->group)) {
		string_replace(&view->group, "software");
		view->notice = xstrdup(
			"no hardware counters here (no PMU), so this is the software group");
	}
	return view->group;
}

static bool is_property(const struct engine *engine, const struct wish *wish)
{
	const struct event *event = events_find(&engine->events, wish->name.text);

	return event && event->spec->type == EVENT_PROPERTY;
}

/* Metrics and events come first: "ipc" is also a group. */
static bool is_event_group(const struct engine *engine, const struct wish *wish)
{
	const char *name = wish->name.text;

	return panes_find_group(&engine->panes, name) && !events_find(&engine->events, name) &&
	       !catalogue_find(&engine->catalogue, name, NULL);
}

static bool is_optional(const struct pane *pane, const char *name)
{
	vec_for_each(pattern, &pane->optional) {
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	}
	return false;
}

static bool is_dispensable(const struct builder *builder, const struct wish *wish)
{
	return is_property(builder->engine, wish) || is_optional(builder->part, wish->name.text);
}

static bool add_wishes(struct builder *builder, columns *out, enum row_kind kind,
		       const wishes *list, enum misfit misfit)
{
	for (size_t i = 0; list && i < list->len; i++) {
		struct wish wish = list->at[i];

		if (strcmp(wish.name.text, GROUP_PLACEHOLDER) == 0) {
			/* An uncore event, say, is shown for CPUs and left out for processes. */
			add_group_columns(builder->engine, out, kind, chosen_group(builder), true,
					  builder->error);
			continue;
		}
		if (is_event_group(builder->engine, &wish)) {
			if (!add_group_columns(builder->engine, out, kind, wish.name.text,
					       misfit == MISFIT_IS_SKIPPED, builder->error))
				return false;
			continue;
		}
		if (builder->options->full_commands && row_kind_is_task(kind) &&
		    strcmp(wish.name.text, "comm") == 0)
			wish.name.text = "command";
		if (!columns_add(out, builder->engine, kind, &wish, builder->error) &&
		    (misfit == MISFIT_FAILS ||
		     (misfit == MISFIT_FAILS_IF_MEASURE && !is_dispensable(builder, &wish))))
			return false;
	}
	return true;
}

/* A task's name stays last, where it has room to be long. */
static void keep_name_last(columns *list, size_t added_from)
{
	struct column name;

	if (!added_from || list->at[added_from - 1].unit != UNIT_TEXT || added_from == 1)
		return;
	name = list->at[added_from - 1];
	memmove(&list->at[added_from - 1], &list->at[added_from],
		(list->len - added_from) * sizeof(name));
	*vec_last(list) = name;
}

static bool is_absent(const struct pane *pane, const struct column *column)
{
	return is_optional(pane, column->name) && !query_exists_here(&column->query);
}

static bool has_only_absent_measures(const struct pane *pane, const columns *list)
{
	bool any = false;

	vec_for_each(column, list) {
		if (!column->is_property && !is_absent(pane, column))
			return false;
		any |= !column->is_property;
	}
	return any;
}

static void leave_out_absent(struct view *view, const struct pane *pane, columns *list)
{
	size_t kept = 0;

	vec_for_each(column, list) {
		if (is_absent(pane, column)) {
			strings_add_once(&view->left_out, column->title);
			column_free(column);
		} else {
			list->at[kept++] = *column;
		}
	}
	list->len = kept;
}

static bool make_columns(struct builder *builder, columns *out, const struct pane *pane,
			 enum row_kind kind, bool is_main, enum misfit misfit)
{
	enum misfit for_pane = misfit;
	size_t own;

	if (misfit == MISFIT_FAILS && pane->rows != ROWS_NONE && pane->rows != kind)
		for_pane = MISFIT_FAILS_IF_MEASURE;
	if (add_wishes(builder, out, kind, &pane->columns, for_pane)) {
		/* If they are all that was asked for, they stay and say why they are unknown. */
		if (!is_main || !has_only_absent_measures(pane, out))
			leave_out_absent(builder->view, pane, out);
		own = out->len;
		if (!is_main || add_wishes(builder, out, kind, builder->options->columns, misfit)) {
			keep_name_last(out, own);
			return true;
		}
	}
	columns_free(out);
	return false;
}

static bool add_full_command(struct builder *builder, columns *list, enum row_kind kind)
{
	struct wish command = { WISH_EVENT, { "command", { .source = "-c" } }, 0 };

	return !builder->options->full_commands || !row_kind_is_task(kind) ||
	       columns_add(list, builder->engine, kind, &command, builder->error);
}

static void add_graph(struct builder *builder, columns *list, const char *name, enum row_kind kind)
{
	const struct column *of = columns_find(list, name);
	size_t place = of ? of - list->at + 1 : 0;
	columns own = { 0 };

	if (of && of->unit != UNIT_TEXT &&
	    columns_add(&own, builder->engine, kind,
			&(struct wish){ WISH_ANY, { of->name, { .source = "graph" } } },
			builder->error)) {
		string_replace(&own.at->name, "trend");
		string_replace(&own.at->title, "TREND");
		own.at->description =
			"The recent past of the column before it, from its lowest to its highest";
		own.at->is_graph = true;
		vec_push(list, *own.at);
		memmove(&list->at[place + 1], &list->at[place],
			(list->len - 1 - place) * sizeof(*of));
		list->at[place] = own.at[--own.len];
	}
	columns_free(&own);
}

static void sort_by_default(struct table *table)
{
	if (!table->top && (table->kind == ROWS_CPU || table->kind == ROWS_INTERFACE))
		return;
	for (size_t i = table->columns.len; i-- > 0;) {
		if (!table->columns.at[i].is_property)
			table->sort_column = i;
	}
}

static bool add_table(struct builder *builder, const struct pane *pane, enum row_kind kind,
		      columns *list, bool is_main)
{
	const struct view_options *options = builder->options;
	bool as_written = pane->rows == ROWS_NONE || pane->rows == kind;
	const struct target *target = &builder->engine->target;
	struct table *table;

	if (kind == ROWS_STACK && !options->subject && !target->pids.len && !target->command)
		return fail(builder->error, "call paths are sampled in chosen processes: %s",
			    builder->engine->timeline ?
				    "record them with -P allocations -p PID" :
				    "add -p PID or a command, or press a on the screen");
	if (options->for_screen && pane->graph)
		add_graph(builder, list, pane->graph, kind);
	table = table_new(builder->engine, pane->name, kind, list);
	table->subject = options->subject;
	vec_push(&builder->view->tables, table);
	if (!table->columns.len)
		return fail(builder->error, "none of the columns of the pane %s exists on %s rows",
			    pane->name, row_kind_name(kind));
	if (is_main)
		builder->view->main = table;
	table->top = is_main && options->top ? options->top : pane->top;
	table->only_ran = options->only_ran;
	if (options->as_tree)
		tree_attach(table);

	for (size_t i = 0; i < pane->drop.len; i++) {
		struct column *column = columns_find(&table->columns, pane->drop.at[i]);

		if (column)
			column->drop_rank = i + 1;
	}
	vec_for_each(column, &table->columns) {
		if (options->for_screen &&
		    !column_compile_threshold(column, builder->engine, kind, builder->error))
			return false;
	}
	if (pane->filter.text && !table_add_filter(table, &pane->filter, builder->error))
		return false;
	if (pane->sort.text && table_sort_by(table, pane->sort.text))
		return true;
	if (pane->sort.text && as_written && !options->full_commands)
		return formula_fail(&pane->sort, 0, builder->error,
				    "the pane %s has no such column to sort by", pane->name);
	sort_by_default(table);
	return true;
}

static bool has_measures(const columns *list)
{
	vec_for_each(column, list) {
		if (!column->is_property)
			return true;
	}
	return false;
}

/* With -A, what has no value per CPU appears once, in a system row. */
static bool add_cpu_and_system_tables(struct builder *builder, const struct pane *pane)
{
	columns per_cpu = { 0 }, whole = { 0 }, rest = { 0 };
	bool added = true;

	if (!make_columns(builder, &whole, pane, ROWS_SYSTEM, true, MISFIT_IS_SKIPPED) ||
	    !make_columns(builder, &per_cpu, pane, ROWS_CPU, true, MISFIT_IS_SKIPPED)) {
		columns_free(&whole);
		return false;
	}
	vec_for_each(column, &whole) {
		if (columns_find(&per_cpu, column->name))
			column_free(column);
		else
			vec_push(&rest, *column);
	}
	vec_free(&whole);

	if (has_measures(&per_cpu) || !rest.len)
		added = add_table(builder, pane, ROWS_CPU, &per_cpu, true);
	if (added && rest.len) {
		struct pane plain = { .name = pane->name, .rows = ROWS_SYSTEM };

		added = add_table(builder, &plain, ROWS_SYSTEM, &rest, !builder->view->main);
		builder->view->remainder = *vec_last(&builder->view->tables);
	}
	columns_free(&per_cpu);
	columns_free(&rest);
	return added;
}

/* Whether every column fits either CPU or system rows; if not, the error says why. */
static bool fits_cpu_or_system(struct builder *builder, const struct pane *pane)
{
	const wishes *lists[] = { &pane->columns, builder->options->columns };
	columns trial = { 0 };
	bool fits = true;

	array_for_each(list, lists) {
		for (size_t i = 0; fits && *list && i < (*list)->len; i++) {
			wishes one = { &(*list)->at[i], 1, 1 };

			fits = (list == lists && is_dispensable(builder, one.at)) ||
			       add_wishes(builder, &trial, ROWS_SYSTEM, &one, MISFIT_FAILS) ||
			       add_wishes(builder, &trial, ROWS_CPU, &one, MISFIT_FAILS);
		}
	}
	columns_free(&trial);
	return fits;
}

/* Process rows if every column allows them, else the system's, else whichever will do. */
static enum row_kind default_kind(struct builder *builder, const struct pane *pane, bool is_main)
{
	static const enum row_kind preferred[] = { ROWS_PROCESS, ROWS_SYSTEM, ROWS_THREAD,
						   ROWS_STACK,	 ROWS_CPU,    ROWS_INTERFACE };
	const struct target *target = &builder->engine->target;

	array_for_each(kind, preferred) {
		columns trial = { 0 };

		if (*kind == ROWS_PROCESS && target->cpus && !target_is_tasks(target))
			continue;
		/* Rows that would quietly ignore -p or -u must be asked for. */
		if (*kind == ROWS_CPU && target_is_tasks(target))
			break;
		if (make_columns(builder, &trial, pane, *kind, is_main, MISFIT_FAILS)) {
			columns_free(&trial);
			return *kind;
		}
	}
	return target_is_tasks(target) ? ROWS_PROCESS : ROWS_SYSTEM;
}

static bool add_part(struct builder *builder, const struct pane *pane, bool is_main)
{
	enum row_kind asked = is_main ? builder->options->rows : ROWS_NONE;
	enum row_kind kind = asked != ROWS_NONE ? asked : pane->rows;
	columns list = { 0 };
	bool added;

	/* A command is reported as its total, and these are the total's call paths. */
	if (pane->rows == ROWS_STACK && builder->engine->target.command)
		kind = ROWS_STACK;
	if (asked == ROWS_CPU)
		return fits_cpu_or_system(builder, pane) &&
		       add_cpu_and_system_tables(builder, pane);
	if (kind == ROWS_NONE)
		kind = default_kind(builder, pane, is_main);
	added = make_columns(builder, &list, pane, kind, is_main, MISFIT_FAILS);
	/* A table that has lost every measure is left out with them. */
	if (added && (is_main || has_measures(&list) || !pane->optional.len))
		added = add_full_command(builder, &list, kind) &&
			add_table(builder, pane, kind, &list, is_main);
	columns_free(&list);
	return added;
}

static size_t last_part_with(const struct builder *builder, enum row_kind kind)
{
	for (size_t i = builder->parts.len; kind != ROWS_NONE && i-- > 0;) {
		if (builder->parts.at[i]->rows == kind)
			return i;
	}
	return NO_INDEX;
}

/* The one that the pane names, or its last, unless the rows asked for suit another. */
static bool find_main_part(const struct builder *builder, const struct pane *pane, size_t *index)
{
	enum row_kind asked = builder->options->rows;
	size_t named = pane->main.text ? NO_INDEX : builder->parts.len - 1;

	for (size_t i = 0; pane->main.text && i < builder->parts.len; i++)
		named = strcasecmp(builder->parts.at[i]->name, pane->main.text) == 0 ? i : named;
	if (named == NO_INDEX)
		return formula_fail(&pane->main, 0, builder->error,
				    "main must name one of the tables that %s stacks", pane->name);
	*index = last_part_with(builder, asked);
	if (*index == NO_INDEX && (asked == ROWS_THREAD || row_kind_is_grouping(asked)))
		*index = last_part_with(builder, ROWS_PROCESS);
	*index = *index == NO_INDEX ? named : *index;
	return true;
}

static bool sort_main_table(const struct builder *builder, const struct formula *order)
{
	struct table *table = builder->view->main;
	struct wish wish = { WISH_ANY, *order, 0 };
	size_t before = table->columns.len;

	if (table_sort_by(table, order->text))
		return true;
	if (!builder->options->sort_may_add_column)
		return formula_fail(order, 0, builder->error, "there is no such column");
	wish.name.text += *order->text == '-' || *order->text == '+';
	if (!columns_add(&table->columns, table->engine, table->kind, &wish, builder->error))
		return false;
	keep_name_last(&table->columns, before);
	return table_sort_by(table, order->text) ||
	       formula_fail(order, 0, builder->error, "this names several columns; sort by one");
}

struct view *view_new(struct engine *engine, const struct pane *pane,
		      const struct view_options *options, struct error *error)
{
	/* Rows and columns that are tried and given up leave messages behind. */
	AUTO_ERROR struct error latest = { 0 };
	struct builder builder = { engine, options, NEW(struct view), &latest, { 0 } };
	size_t main_part = 0;
	bool built = add_parts(&builder, pane, 0) && find_main_part(&builder, pane, &main_part);

	builder.view->pane = pane;
	for (size_t i = 0; built && i < builder.parts.len; i++) {
		builder.part = builder.parts.at[i];
		engine->compiles_frugally = options->frugal || builder.part->frugal;
		built = add_part(&builder, builder.part, i == main_part);
	}
	engine->compiles_frugally = false;
	if (built && options->filter)
		built = table_add_filter(builder.view->main, options->filter, &latest);
	if (built && options->sort)
		built = sort_main_table(&builder, options->sort);
	vec_free(&builder.parts);
	if (built)
		return builder.view;
	error_set(error, "%s", latest.message);
	view_free(builder.view);
	return NULL;
}

void view_free(struct view *view)
{
	if (!view)
		return;
	vec_for_each(table, &view->tables)
		table_free(*table);
	vec_free(&view->tables);
	free(view->group);
	free(view->notice);
	strings_free(&view->left_out);
	free(view);
}

void view_watch(const struct view *view)
{
	vec_for_each(table, &view->tables)
		engine_watch((*table)->engine, *table);
}
