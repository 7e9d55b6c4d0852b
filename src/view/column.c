#include "view/column.h"

#include "base/nearest.h"
#include "view/former_titles.h"

/* This list cannot grow, since users may have given any other name to a metric. */
bool column_name_is_reserved(const char *name)
{
	static const char *const fields[] = {
		"time",	     "interval",    "pane",  "partial",	  "estimated",
		"user_only", "exit_status", "cpu",   "interface", "pid",
		"tid",	     "comm",	    "stack", "user",	  "cgroup",
	};

	array_for_each(field, fields) {
		if (strcmp(name, *field) == 0)
			return true;
	}
	return false;
}

struct value column_evaluate(const struct column *column, const struct frame *frame, uint32_t slot)
{
	struct value value = query_evaluate(&column->query, frame, slot);

	if (column->scale == 1 || column->unit == UNIT_TEXT)
		return value;
	return op_apply(OP_MULTIPLY, value, value_of(column->scale));
}

void column_free(struct column *column)
{
	free(column->name);
	free(column->title);
	query_free(&column->query);
	query_free(&column->threshold);
}

static void forget_indexes(columns *list)
{
	idmap_free(&list->by_name);
	idmap_free(&list->by_any_spelling);
}

void columns_free(columns *list)
{
	vec_for_each(column, list)
		column_free(column);
	vec_free(list);
	forget_indexes(list);
}

static void put_if_new(struct idmap *map, uint64_t id, size_t index)
{
	if (idmap_get(map, id) == NO_INDEX)
		idmap_put(map, id, index);
}

static void index_column(columns *list, size_t index)
{
	const struct column *column = &list->at[index];

	put_if_new(&list->by_name, id_of_text(column->name), index);
	put_if_new(&list->by_any_spelling, id_of_text_any_case(column->name), index);
	put_if_new(&list->by_any_spelling, id_of_text_any_case(column->title), index);
}

static void index_afresh(columns *list)
{
	forget_indexes(list);
	for (size_t i = 0; i < list->len; i++)
		index_column(list, i);
}

void columns_append(columns *list, struct column column)
{
	vec_push(list, column);
	index_column(list, list->len - 1);
}

void columns_move(columns *list, size_t from, size_t to)
{
	struct column moved = list->at[from];

	if (from < to)
		memmove(&list->at[from], &list->at[from + 1], (to - from) * sizeof(moved));
	else
		memmove(&list->at[to + 1], &list->at[to], (from - to) * sizeof(moved));
	list->at[to] = moved;
	index_afresh(list);
}

void columns_remove_if(columns *list, bool (*unwanted)(const struct column *column, void *context),
		       void *context)
{
	size_t kept = 0;

	vec_for_each(column, list) {
		if (unwanted(column, context))
			column_free(column);
		else
			list->at[kept++] = *column;
	}
	if (kept == list->len)
		return;
	list->len = kept;
	index_afresh(list);
}

struct column *columns_find_exactly(const columns *list, const char *name)
{
	uint32_t index = idmap_get(&list->by_name, id_of_text(name));
	struct column *column = index == NO_INDEX ? NULL : &list->at[index];

	return column && strcmp(column->name, name) == 0 ? column : NULL;
}

struct column *columns_find_event(const columns *list, const char *name)
{
	vec_for_each(column, list) {
		if (!column->metric && strcmp(column->name, name) == 0)
			return column;
	}
	return NULL;
}

static struct column *find_by_former_title(const columns *list, const char *title)
{
	vec_for_each(column, list) {
		if (had_title(column->name, title))
			return column;
	}
	return NULL;
}

struct column *columns_find(const columns *list, const char *name)
{
	uint32_t index = idmap_get(&list->by_any_spelling, id_of_text_any_case(name));

	if (index == NO_INDEX)
		return find_by_former_title(list, name);
	return columns_find_exactly(list, name) ?: &list->at[index];
}

struct column *columns_find_any(const columns *list, const strings *names)
{
	vec_for_each(name, names) {
		struct column *column = columns_find(list, *name);

		if (column)
			return column;
	}
	return NULL;
}

/* A column that is asked for twice appears once. */
static void keep(columns *out, struct column column)
{
	if (columns_find_exactly(out, column.name))
		column_free(&column);
	else
		columns_append(out, column);
}

static bool literal_holds(struct engine *engine, const char *literal)
{
	AUTO_ERROR struct error ignored = { 0 };
	struct formula formula = { (char *)literal, { .source = "" } };
	struct query query = { 0 };
	bool holds = query_compile(&query, engine, ROWS_SYSTEM, &formula, NULL, &ignored) &&
		     value_is_true(query_constant(&query));

	query_free(&query);
	return holds;
}

static bool forbids_grouping(struct engine *engine, enum constraint constraint)
{
	return constraint == GROUP_NEVER ||
	       (constraint == GROUP_UNLESS_WATCHDOG && literal_holds(engine, "#nmi_watchdog")) ||
	       (constraint == GROUP_UNLESS_SMT && literal_holds(engine, "#smt_on"));
}

/* A hybrid processor's metric is named with its PMU, where another PMU has the same. */
static char *metric_column_name(const struct catalogue *catalogue, const struct metric *metric)
{
	for (const struct metric *other = catalogue_latest(catalogue, metric->name);
	     metric->pmu && other; other = catalogue_namesake(catalogue, other)) {
		if (other->pmu && strcmp(other->name, metric->name) == 0 &&
		    strcmp(other->pmu, metric->pmu) != 0)
			return xasprintf("%s/%s/", metric->pmu, metric->name);
	}
	return xstrdup(metric->name);
}

bool columns_add_metric(columns *out, struct engine *engine, enum row_kind kind,
			const struct metric *metric, struct error *error)
{
	struct column column = {
		.description = metric->description,
		.metric = metric,
		.scale = metric->scale,
	};

	if (!query_compile(&column.query, engine, kind, &metric->formula, metric, error))
		return false;
	column.name = metric_column_name(&engine->catalogue, metric);
	column.title = xstrdup(metric->title ?: column.name);
	column.unit = column.query.program->unit;
	column.is_property = column.unit == UNIT_TEXT;
	if (metric->unit && column.unit != UNIT_TEXT)
		column.unit = unit_from_name(metric->unit);
	column.unit_name = metric->unit ?: unit_name(column.unit);
	column.ungrouped = forbids_grouping(engine, metric->constraint);
	keep(out, column);
	return true;
}

static bool add_event(columns *out, struct engine *engine, enum row_kind kind,
		      const struct column_spec *column_spec, struct error *error)
{
	struct column column = { .scale = 1, .braces = column_spec->braces, .unit_name = "" };
	const struct event_spec *spec = &(struct event_spec){ 0 };
	const struct column *namesake;

	if (!query_compile_event(&column.query, engine, kind, &column_spec->name, error))
		return false;
	if (column.query.needs.len) {
		column.event = column.query.needs.at[0].event;
		spec = column.event->spec;
	}
	/* A perf event has a title only if it was given name=, which is then its name too. */
	column.name =
		xstrdup(spec->title && (spec->flags & EVENT_PERF_NAME) ? spec->title :
									 column_spec->name.text);
	column.title = xstrdup(spec->title ?: column.name);
	column.description = spec->description;
	column.unit = spec->unit;
	column.unit_name = spec->unit_name ?: unit_name(spec->unit);
	column.is_property = spec->type == EVENT_PROPERTY;
	namesake = columns_find_exactly(out, column.name);
	if (strcmp(column.name, column_spec->name.text) != 0 &&
	    (column_name_is_reserved(column.name) ||
	     (namesake && namesake->event != column.event))) {
		formula_error(&column_spec->name, 0, error,
			      "the name %s is taken by another field; choose a new one",
			      column.name);
		column_free(&column);
		return false;
	}
	keep(out, column);
	return true;
}

static bool add_events(columns *out, struct engine *engine, enum row_kind kind,
		       const struct column_spec *column_spec, struct error *error)
{
	AUTO_STRINGS strings names = { 0 };

	events_expand(&engine->events, column_spec->name.text, &names);
	vec_for_each(name, &names) {
		struct column_spec match = *column_spec;

		match.name.text = *name;
		if (!add_event(out, engine, kind, &match, error))
			return false;
	}
	return names.len || add_event(out, engine, kind, column_spec, error);
}

static void reverse(metric_list *list)
{
	for (size_t i = 0, j = list->len; i + 1 < j; i++) {
		const struct metric *first = list->at[i];

		list->at[i] = list->at[--j];
		list->at[j] = first;
	}
}

/* Finds the metrics of this name, one for each PMU, or else those of this group. */
static void find_metrics(const struct catalogue *catalogue, const struct formula *written,
			 metric_list *out)
{
	const char *name = written->text;
	const struct metric *found = catalogue_resolve(catalogue, name, NULL, written->origin);

	if (!found) {
		catalogue_find_group(catalogue, name, out);
		return;
	}
	for (const struct metric *metric = catalogue_latest(catalogue, name); metric;
	     metric = catalogue_namesake(catalogue, metric)) {
		if (metric == found ||
		    (found->pmu && metric->pmu && strcmp(metric->name, found->name) == 0 &&
		     catalogue_is_current(catalogue, metric)))
			vec_push(out, metric);
	}
	reverse(out);
}

static bool refuse_metric(struct engine *engine, const struct formula *name, struct error *error)
{
	struct nearest nearest = { .typed = name->text };
	AUTO_FREE char *hint = NULL;
	const struct event *event;

	if (events_resolve(&engine->events, name->text, NULL, &event, error) == LOOKUP_FOUND)
		return formula_fail(name, 0, error, "%s is an event; ask for it with -e",
				    name->text);
	catalogue_suggest_metric(&engine->catalogue, &nearest);
	catalogue_suggest_group(&engine->catalogue, &nearest);
	hint = nearest_hint(&nearest);
	return formula_fail(name, 0, error, "unknown metric or group '%s'%s", name->text,
			    *hint ? hint : "; evtop --list shows the names");
}

/* An event that yields gives way to a group of the user's too, though only in a list of columns. */
static bool column_spec_names_event(struct engine *engine, const struct column_spec *column_spec)
{
	const struct formula *name = &column_spec->name;
	AUTO_ERROR struct error ignored = { 0 };
	const struct event *event;

	if (name->origin.is_sealed && events_find_builtin(&engine->events, name->text))
		return true;
	return events_resolve(&engine->events, name->text, NULL, &event, &ignored) ==
		       LOOKUP_FOUND &&
	       (!event->yields ||
		names_find_any_case(&engine->catalogue.groups, name->text) == NO_INDEX);
}

bool columns_add(columns *out, struct engine *engine, enum row_kind kind,
		 const struct column_spec *column_spec, struct error *error)
{
	const char *name = column_spec->name.text;
	const struct metric *exact =
		catalogue_resolve(&engine->catalogue, name, NULL, column_spec->name.origin);
	metric_list metrics = { 0 };
	bool added = true;

	if (exact && (strcmp(exact->name, name) != 0 || metric_is_foreign(exact)))
		exact = NULL;
	if (column_spec->type == COLUMN_METRIC || (column_spec->type == COLUMN_ANY && exact) ||
	    !column_spec_names_event(engine, column_spec))
		find_metrics(&engine->catalogue, &column_spec->name, &metrics);
	if (!metrics.len && column_spec->type == COLUMN_METRIC)
		return refuse_metric(engine, &column_spec->name, error);
	if (!metrics.len)
		return add_events(out, engine, kind, column_spec, error);

	vec_for_each(metric, &metrics) {
		size_t before = out->len;

		added = added && columns_add_metric(out, engine, kind, *metric, error);
		vec_for_each(group, &(*metric)->loose_groups) {
			if (out->len > before && strcasecmp(*group, name) == 0)
				out->at[before].ungrouped = true;
		}
	}
	vec_free(&metrics);
	return added;
}

bool column_compile_threshold(struct column *column, struct engine *engine, enum row_kind kind,
			      struct error *error)
{
	const struct metric *metric = column->metric;

	if (!metric || !metric->threshold.text)
		return true;
	return query_compile_number(&column->threshold, engine, kind, &metric->threshold, metric,
				    "a threshold must be a condition, not a text", error);
}

bool columns_have_measures(const columns *list)
{
	vec_for_each(column, list) {
		if (!column->is_property)
			return true;
	}
	return false;
}

bool columns_suit_any_target(const columns *list, enum row_kind kind)
{
	bool any = false;

	vec_for_each(column, list) {
		vec_for_each(need, &column->query.needs) {
			const struct event_spec *spec = need->event->on[kind].spec;

			if (need->kind != kind || !spec || spec->type == EVENT_PROPERTY ||
			    event_is_duration(need->event))
				continue;
			if (!(spec->flags & EVENT_OF_ANY_TARGET))
				return false;
			any = true;
		}
	}
	return any;
}

const struct column *columns_last_perf_event(const columns *list)
{
	for (size_t i = list->len; i-- > 0;) {
		if (list->at[i].event && (list->at[i].event->spec->flags & EVENT_PERF_NAME))
			return &list->at[i];
	}
	return NULL;
}

void columns_keep_name_last(columns *list, size_t added_from)
{
	if (added_from > 1 && list->at[added_from - 1].unit == UNIT_TEXT)
		columns_move(list, added_from - 1, list->len - 1);
}
