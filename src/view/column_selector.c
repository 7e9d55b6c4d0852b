#include "view/column_selector.h"

static bool add_group_columns(const struct column_selector *selector, columns *out,
			      enum row_kind kind, const char *name, struct error *error)
{
	struct group_request request = { selector->engine, selector->pane->defined_in, name,
					 selector->options->for_screen };

	return columns_add_group(out, &request, kind, error);
}

/* Its first column is the one that it is about. */
static bool can_count_group(const struct column_selector *selector, const char *name)
{
	AUTO_ERROR struct error ignored = { 0 };
	columns trial = { 0 };
	bool can;

	add_group_columns(selector, &trial, ROWS_CPU, name, &ignored);
	can = trial.len && query_exists_here(&trial.at[0].query);
	columns_free(&trial);
	return can;
}

static const char *chosen_group(const struct column_selector *selector)
{
	struct selection_report *report = selector->report;

	if (report->group)
		return report->group;
	report->group = xstrdup(selector->options->group ?: "ipc");
	if (!selector->options->group && !can_count_group(selector, report->group)) {
		string_replace(&report->group, "software");
		report->notice = xstrdup(
			"no hardware counters here (no PMU), so this is the software group");
	}
	return report->group;
}

/* An uncore event, say, is shown for CPUs and left out for processes. */
static void add_chosen_group(const struct column_selector *selector, columns *out,
			     enum row_kind kind)
{
	size_t first = out->len;
	bool any_is_shown = false;

	add_group_columns(selector, out, kind, chosen_group(selector), selector->error);
	for (size_t i = first; selector->options->for_screen && i < out->len; i++) {
		out->at[i].is_left_off = !query_exists_here(&out->at[i].query);
		any_is_shown |= !out->at[i].is_left_off;
		selector->report->group_is_absent = !any_is_shown;
	}
}

static bool is_placeholder(const struct column_spec *column_spec)
{
	return strcmp(column_spec->name.text, GROUP_PLACEHOLDER) == 0;
}

enum row_kind selector_usual_rows(const struct column_selector *selector)
{
	const struct pane *pane = selector->pane;

	vec_for_each(column_spec, &pane->columns) {
		const struct event_group *group =
			is_placeholder(column_spec) ?
				event_group_named(&selector->engine->catalogue, pane->defined_in,
						  chosen_group(selector)) :
				NULL;

		if (group && row_kind_is(group->rows, KIND_GROUP) &&
		    row_kinds[group->rows].parts == pane->rows)
			return group->rows;
	}
	return pane->rows;
}

static bool is_property(const struct engine *engine, const struct column_spec *column_spec)
{
	const struct event *event = (column_spec->name.origin.is_sealed ?
					     events_find_builtin :
					     events_find)(&engine->events, column_spec->name.text);

	return event && event->spec->type == EVENT_PROPERTY;
}

/* Metrics and events come first: "ipc" is also a group. */
static bool is_event_group(const struct column_selector *selector,
			   const struct column_spec *column_spec)
{
	const struct engine *engine = selector->engine;
	const char *name = column_spec->name.text;
	const struct event *event = events_find(&engine->events, name);

	return !column_spec->name.origin.is_sealed &&
	       event_group_named(&engine->catalogue, selector->pane->defined_in, name) &&
	       (!event || event->yields) && !catalogue_find(&engine->catalogue, name, NULL);
}

static bool is_dispensable(const struct column_selector *selector,
			   const struct column_spec *column_spec)
{
	return is_property(selector->engine, column_spec) ||
	       pane_is_optional(selector->pane, column_spec->name.text);
}

static bool is_for_other_output(const struct column_selector *selector, const char *name)
{
	if (selector->options->for_recording)
		return false;
	return (selector->options->for_screen ? pane_is_log_only :
						pane_is_screen_only)(selector->pane, name);
}

static bool add_specs(const struct column_selector *selector, columns *out, enum row_kind kind,
		      const column_specs *list, enum on_mismatch on_mismatch)
{
	for (size_t i = 0; list && i < list->len; i++) {
		struct column_spec column_spec = list->at[i];

		if (list == &selector->pane->columns &&
		    is_for_other_output(selector, column_spec.name.text))
			continue;
		if (is_placeholder(&column_spec)) {
			add_chosen_group(selector, out, kind);
			continue;
		}
		if (is_event_group(selector, &column_spec)) {
			if (!add_group_columns(selector, out, kind, column_spec.name.text,
					       selector->error) &&
			    on_mismatch != MISMATCH_IS_SKIPPED)
				return false;
			continue;
		}
		if (selector->options->full_commands && row_kind_is_task(kind) &&
		    strcmp(column_spec.name.text, "comm") == 0)
			column_spec.name.text = "command";
		if (!columns_add(out, selector->engine, kind, &column_spec, selector->error) &&
		    (on_mismatch == MISMATCH_FAILS || (on_mismatch == MISMATCH_FAILS_IF_MEASURE &&
						       !is_dispensable(selector, &column_spec))))
			return false;
	}
	return true;
}

static bool is_absent(const struct pane *pane, const struct column *column)
{
	return !query_exists_here(&column->query) && pane_is_optional(pane, column->name);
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

static const char *why_absent(const struct engine *engine, const struct query *query)
{
	if (engine->timeline)
		return value_state_reason(UNKNOWN_UNRECORDED);
	vec_for_each(need, &query->needs) {
		struct availability availability = event_availability(need->event);

		if (!availability.exists && availability.problem)
			return availability.problem;
	}
	return "not available here, or to this user; evtop --doctor says why";
}

static bool is_left_out(const struct column *column, void *context)
{
	const struct column_selector *selector = context;

	if (!is_absent(selector->pane, column))
		return false;
	reasons_add(&selector->report->left_out, why_absent(selector->engine, &column->query),
		    row_kinds[column->query.kind].plural ?: selector->pane->name, column->title);
	return true;
}

bool select_columns(const struct column_selector *selector, columns *out, enum row_kind kind,
		    enum on_mismatch on_mismatch)
{
	const struct pane *pane = selector->pane;
	enum on_mismatch for_pane = on_mismatch;
	size_t own;

	if (on_mismatch == MISMATCH_FAILS && pane->rows != ROWS_NONE && pane->rows != kind)
		for_pane = MISMATCH_FAILS_IF_MEASURE;
	if (add_specs(selector, out, kind, &pane->columns, for_pane)) {
		/* If they are all that was asked for, they stay and say why they are unknown. */
		if (!selector->is_main || !has_only_absent_measures(pane, out))
			columns_remove_if(out, is_left_out, (void *)selector);
		own = out->len;
		if (!selector->is_main ||
		    add_specs(selector, out, kind, selector->options->columns, on_mismatch)) {
			columns_keep_name_last(out, own);
			return true;
		}
	}
	columns_free(out);
	return false;
}

bool selector_add_full_command(const struct column_selector *selector, columns *list,
			       enum row_kind kind)
{
	struct column_spec command = { COLUMN_EVENT, { "command", { .source = "-c" } }, 0 };

	return !selector->options->full_commands || !row_kind_is_task(kind) ||
	       columns_add(list, selector->engine, kind, &command, selector->error);
}

void selector_add_graph(const struct column_selector *selector, columns *list, enum row_kind kind)
{
	const char *name = selector->options->for_screen ? selector->pane->graph : NULL;
	const struct column *of = name ? columns_find(list, name) : NULL;
	size_t place = of ? of - list->at + 1 : 0;
	columns own = { 0 };

	if (of && of->unit != UNIT_TEXT &&
	    columns_add(&own, selector->engine, kind,
			&(struct column_spec){ COLUMN_ANY, { of->name, { .source = "graph" } } },
			selector->error)) {
		string_replace(&own.at->name, "trend");
		string_replace(&own.at->title, "TREND");
		own.at->description =
			"The recent past of the column before it, from its lowest to its highest";
		own.at->is_graph = true;
		columns_append(list, *own.at);
		columns_move(list, list->len - 1, place);
		*own.at = (struct column){ 0 };
	}
	columns_free(&own);
}

void selector_add_row_description(const struct column_selector *selector, columns *list,
				  enum row_kind kind)
{
	bool is_regrouped = selector->pane->rows == ROWS_PROCESS && row_kind_is(kind, KIND_GROUP);
	const char *name = row_kind_is(kind, KIND_NESTED) ? row_kinds[kind].tree_name : "processes";
	struct column_spec spec = { COLUMN_EVENT,
				    { (char *)name, { "built in", .is_sealed = true } } };
	AUTO_ERROR struct error ignored = { 0 };
	size_t before = list->len;

	if (!selector->options->for_screen || !(is_regrouped || row_kind_is(kind, KIND_NESTED)))
		return;
	columns_add(list, selector->engine, kind, &spec, &ignored);
	if (list->len > before && !is_regrouped)
		columns_move(list, before, 0);
	else if (list->len > before)
		columns_keep_name_last(list, before);
}

static bool fits_cpu_or_system(const struct column_selector *selector,
			       struct column_spec *column_spec)
{
	column_specs one = { column_spec, 1, 1 };
	columns trial = { 0 };
	bool fits = add_specs(selector, &trial, ROWS_SYSTEM, &one, MISMATCH_FAILS) ||
		    add_specs(selector, &trial, ROWS_CPU, &one, MISMATCH_FAILS);

	columns_free(&trial);
	return fits;
}

bool selector_fits_cpu_or_system(const struct column_selector *selector)
{
	const column_specs *asked = selector->options->columns;
	bool fits = true;

	vec_for_each(own, &selector->pane->columns)
		fits = fits && (is_dispensable(selector, own) || fits_cpu_or_system(selector, own));
	for (size_t i = 0; asked && i < asked->len; i++)
		fits = fits && fits_cpu_or_system(selector, &asked->at[i]);
	return fits;
}
