#include "view/table.h"

#include "base/clock.h"

/* If a table uses the levels of rows that are out of view, none is older than this. */
#define MAX_HIDDEN_AGE_NS (30 * NS_PER_SECOND)

static const struct origin built_in = { .source = "built in", .is_sealed = true };

/* Missing keys go in front, but one that can be long goes last. */
static void add_keys(struct table *table)
{
	const struct row_kind_spec *kind = &row_kinds[table->kind];
	size_t front = 0;

	for (const char *const *key = kind->keys; *key; key++) {
		struct column_spec column_spec = { COLUMN_EVENT, { (char *)*key, built_in }, 0 };
		struct column *column = columns_find_event(&table->columns, *key);
		bool goes_last = kind->long_key && strcmp(*key, kind->long_key) == 0;
		size_t count = table->columns.len;
		AUTO_ERROR struct error ignored = { 0 };

		if (!column) {
			columns_add(&table->columns, table->engine, table->kind, &column_spec,
				    &ignored);
			if (table->columns.len == count)
				continue;
			if (!goes_last)
				columns_move(&table->columns, count, front);
			column = &table->columns.at[goes_last ? count : front];
			column->keys_only =
				(goes_last && columns_find_event(&table->columns, "command")) ||
				columns_find_event(&table->columns, kind->described_by ?: "");
		}
		column->is_key = true;
		front += column == &table->columns.at[front];
	}
}

static void conditions_free(conditions *list)
{
	vec_for_each(query, list)
		query_free(query);
	vec_free(list);
}

void table_free(struct table *table)
{
	if (!table)
		return;
	engine_unwatch(table->engine, &table->watcher);
	columns_free(&table->columns);
	conditions_free(&table->filters);
	conditions_free(&table->exclusions);
	vec_free(&table->order);
	free(table->search_text);
	query_free(&table->within.by);
	free(table->within.name);
	tree_free(table->tree);
	free(table);
}

static bool add_condition(conditions *list, const struct table *table,
			  const struct formula *condition, struct error *error)
{
	struct query query = { 0 };

	if (!query_compile_number(&query, table->engine, table->kind, condition, NULL,
				  "a filter must be a condition, such as comm == \"nginx\"", error))
		return false;
	vec_push(list, query);
	return true;
}

bool table_add_filter(struct table *table, const struct formula *filter, struct error *error)
{
	return add_condition(&table->filters, table, filter, error);
}

bool table_add_exclusion(struct table *table, const struct formula *condition, struct error *error)
{
	return add_condition(&table->exclusions, table, condition, error);
}

void table_keep_within(struct table *table, enum row_kind kind, const char *name)
{
	struct formula by = { (char *)row_kinds[kind].by, built_in };
	AUTO_ERROR struct error ignored = { 0 };

	table->within.kind = kind;
	if (query_compile_event(&table->within.by, table->engine, table->kind, &by, &ignored))
		table->within.name = xstrdup(name);
}

bool table_sort_by(struct table *table, const char *order)
{
	const struct column *column =
		columns_find(&table->columns, order + (*order == '-' || *order == '+'));

	if (!column)
		return false;
	table->sort_column = column - table->columns.at;
	table->ascending = *order == '-';
	table->has_usual_sort = false;
	return true;
}

static void for_each_query(const struct table *table,
			   void (*visit)(const struct table *table, struct query *query,
					 void *context),
			   void *context)
{
	vec_for_each(column, &table->columns) {
		visit(table, &column->query, context);
		if (column->threshold.program)
			visit(table, &column->threshold, context);
	}
	vec_for_each(filter, &table->filters)
		visit(table, filter, context);
	vec_for_each(exclusion, &table->exclusions)
		visit(table, exclusion, context);
	if (table->tree && table->tree->parent.program)
		visit(table, &table->tree->parent, context);
	if (table->within.name)
		visit(table, (struct query *)&table->within.by, context);
}

static void plan_query(const struct table *table, struct query *query, void *plan)
{
	engine_plan_query(table->engine, plan, query);
}

static void table_plan(const struct watcher *watcher, struct plan *plan)
{
	const struct table *table = container_of(watcher, struct table, watcher);
	needs braced = { 0 };

	if (subject_is_chosen(&table->subject))
		plan->subject = table->subject;
	for_each_query(table, plan_query, plan);
	vec_for_each(column, &table->columns) {
		if (column->query.program->missing.len)
			continue;
		if (!column->ungrouped)
			plan_group(plan, &column->query.needs, false);
		if (!column->braces)
			continue;
		vec_push(&braced, column->query.needs.at[0]);
		if (column == vec_last(&table->columns) || column[1].braces != column->braces) {
			plan_group(plan, &braced, true);
			braced.len = 0;
		}
	}
	vec_free(&braced);
}

/* Whether what it shows depends on levels that drift in sleeping tasks that are out of view. */
static bool uses_hidden_levels(const struct table *table)
{
	if (!row_kind_is_task(table->kind))
		return row_kind_is_made_of(table->kind, ROWS_PROCESS);
	vec_for_each(filter, &table->filters) {
		if (query_drifts(filter))
			return true;
	}
	vec_for_each(exclusion, &table->exclusions) {
		if (query_drifts(exclusion))
			return true;
	}
	vec_for_each(column, &table->columns) {
		if (query_drifts(&column->query) &&
		    ((size_t)(column - table->columns.at) == table->sort_column ||
		     column->is_graph || program_looks_far_back(column->query.program)))
			return true;
	}
	return table->search_text || table->tree || table->within.name;
}

static bool is_folded(const struct table *table, size_t position)
{
	return table->tree && tree_branch(table->tree, position)->folded;
}

/* A table of one row needs no others, so it has no say in what is folded. */
static void request_folds(const struct table *table, struct request *request)
{
	if (!row_kind_is(table->kind, KIND_NESTED) || table->only_serial)
		return;
	request->tree_watchers++;
	for (size_t i = 0; i < table->order.len; i++) {
		if (is_folded(table, i))
			request_fold(request, table_row(table, i)->id);
	}
}

static void table_request(const struct watcher *watcher, struct request *request)
{
	const struct table *table = container_of(watcher, struct table, watcher);
	enum row_kind parent = row_kinds[table->kind].parent;

	request_folds(table, request);
	if (uses_hidden_levels(table))
		request->max_age_ns = MIN(request->max_age_ns, MAX_HIDDEN_AGE_NS);
	for (size_t i = table->shown_from; i < MIN(table->shown_to, table->order.len); i++) {
		request_show(request, table->kind, table_slot(table, i));
		if (parent)
			request_show(request, parent, table_row(table, i)->parent);
	}
}

static void table_take_frame(struct watcher *watcher)
{
	struct table *table = container_of(watcher, struct table, watcher);

	/* Reading the tasks in view again changes only levels, which the order may not use. */
	if (table->engine->refresh != REFRESH_VISIBLE || !row_kind_is_task(table->kind) ||
	    uses_hidden_levels(table))
		table_follow(table);
}

static void share_history(const struct table *table, struct query *query, void *context)
{
	histories_share(&table->engine->histories, query);
}

void table_watch(struct table *table)
{
	for_each_query(table, share_history, NULL);
	engine_watch(table->engine, &table->watcher);
	table_update(table);
}

struct value table_evaluate(const struct table *table, const struct column *column, uint32_t slot)
{
	return column_evaluate(column, table->frame, slot);
}

struct table *table_new(struct engine *engine, const char *name, enum row_kind kind, columns *list)
{
	struct table *table = NEW(struct table);

	table->watcher = (struct watcher){ table_plan, table_request, table_take_frame };
	table->engine = engine;
	table->frame = &engine->frame;
	table->name = name;
	table->kind = kind;
	table->columns = *list;
	table->sort_column = NO_INDEX;
	*list = (columns){ 0 };
	add_keys(table);
	return table;
}

void table_make_tree(struct table *table)
{
	struct formula parent = { (char *)row_kinds[table->kind].tree_parent, built_in };
	AUTO_ERROR struct error ignored = { 0 };

	if (!row_kinds[table->kind].tree_name)
		return;
	table->tree = NEW(struct tree);
	table->tree->kind = table->kind;
	if (parent.text)
		query_compile_event(&table->tree->parent, table->engine, table->kind, &parent,
				    &ignored);
}

void table_toggle_fold(struct table *table, size_t position)
{
	tree_toggle_fold(table->tree, table_row(table, position));
	table_update(table);
}

const struct row *table_row(const struct table *table, size_t position)
{
	return &table_rows(table)->slots.at[table_slot(table, position)];
}

/* A nested row has its descendants' values already. */
static bool needs_total(const struct table *table, size_t position)
{
	return is_folded(table, position) && !row_kind_is(table->kind, KIND_NESTED);
}

struct value table_cell(const struct table *table, const struct column *column, size_t position)
{
	return needs_total(table, position) && !column->is_property ?
		       tree_total(tree_branch(table->tree, position), column, table->frame) :
		       table_evaluate(table, column, table_slot(table, position));
}

struct value table_cell_to_show(const struct table *table, const struct column *column,
				size_t position, bool unicode, struct buffer *storage)
{
	struct value value = table_cell(table, column, position);
	const struct row *row = table_row(table, position);

	if (value.state != KNOWN || !(table->tree || row->exits) || !column->event ||
	    (strcmp(column->name, row_kinds[table->kind].tree_name ?: "") != 0 &&
	     strcmp(column->name, "command") != 0))
		return value;
	if (table->tree)
		tree_draw_branch(storage, table->tree, tree_branch(table->tree, position), unicode);
	buffer_puts(storage, value.text);
	if (row->exits > 1)
		buffer_printf(storage, " <%u ended>", row->exits);
	else if (row->exits)
		buffer_puts(storage, " <ended>");
	value.text = buffer_text(storage);
	return value;
}

bool table_cell_alarms(const struct table *table, const struct column *column, size_t position)
{
	/* A threshold is meant for one process, not for a branch. */
	return column->threshold.program && !needs_total(table, position) &&
	       value_is_true(query_evaluate(&column->threshold, table->frame,
					    table_slot(table, position)));
}

double table_row_seconds(const struct table *table, size_t position)
{
	return (double)table_row(table, position)->interval_ns / NS_PER_SECOND;
}
