#include "cli/listing.h"

#include "cli/probe.h"
#include "config/check.h"
#include "engine/origin.h"
#include "metrics/outline.h"
#include "model/diagnosis.h"
#include "output/format.h"

#include <fnmatch.h>

#define NAME_WIDTH 28

struct listing {
	struct buffer *out;
	struct engine *engine;
	const struct panes *panes;
	const char *pattern;
	bool as_json;
	const char *last_kind;
	size_t count;
};

struct entry {
	const char *kind, *name, *unit, *description;
	const char *type; /* of an event */
	const char *definition; /* a formula, or a list of columns */
	const struct event *event;
	strings rows;
	char *problem; /* NULL if it is available here */
};

static bool matches(const struct listing *listing, const char *name)
{
	const char *pattern = listing->pattern;

	return !pattern || text_contains(name, pattern) ||
	       fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static void add_json_field(struct buffer *out, const char *key, const char *text)
{
	if (!text)
		return;
	buffer_printf(out, ",\"%s\":", key);
	format_json_string(out, text);
}

static void add_details_of_source(struct buffer *out, const struct event *event)
{
	const struct measurement *measurement = &event->on[event_measured_kind(event)];

	if (measurement->source && measurement->source->ops->describe)
		measurement->source->ops->describe(measurement->source, measurement->spec, out);
}

static void write_json(struct buffer *out, const struct entry *entry)
{
	buffer_printf(out, "{\"kind\":\"%s\"", entry->kind);
	add_json_field(out, "name", entry->name);
	add_json_field(out, "type", entry->type);
	add_json_field(out, "unit", entry->unit ?: "");
	buffer_puts(out, ",\"rows\":[");
	vec_for_each(kind, &entry->rows)
		buffer_printf(out, "%s\"%s\"", kind > entry->rows.at ? "," : "", *kind);
	buffer_putc(out, ']');
	add_json_field(out, "description", entry->description ?: "");
	add_json_field(out, "definition", entry->definition);
	buffer_printf(out, ",\"available\":%s", entry->problem ? "false" : "true");
	add_json_field(out, "reason", entry->problem);
	if (entry->event)
		add_details_of_source(out, entry->event);
	buffer_puts(out, "}\n");
}

static void add_text_line(struct buffer *out, const char *label, const char *text)
{
	AUTO_STRINGS strings lines = { 0 };
	AUTO_FREE char *joined = NULL;

	if (!text || !*text)
		return;
	strings_split(&lines, text, "\n");
	joined = strings_join(&lines, " ");
	buffer_printf(out, "      %s", label);
	text_printable(out, joined, SIZE_MAX);
	buffer_putc(out, '\n');
}

static void write_text(struct buffer *out, const struct entry *entry)
{
	AUTO_FREE char *rows = strings_join(&entry->rows, " ");
	int padding = NAME_WIDTH - (int)MIN(text_width(entry->name), NAME_WIDTH);
	AUTO_FREE char *line = xasprintf("%s%*s %-9s %-8s %s", entry->name, padding, "",
					 entry->type ?: "", entry->unit ?: "", rows);

	buffer_puts(out, "  ");
	text_printable(out, text_trim(line), SIZE_MAX);
	buffer_putc(out, '\n');
	add_text_line(out, "", entry->description);
	add_text_line(out, "= ", entry->definition);
	add_text_line(out, "not available here: ", entry->problem);
}

static void emit(struct listing *listing, struct entry *entry)
{
	if (!listing->as_json && entry->kind != listing->last_kind)
		buffer_printf(listing->out, "%s%ss:\n", listing->count ? "\n" : "", entry->kind);
	(listing->as_json ? write_json : write_text)(listing->out, entry);
	listing->last_kind = entry->kind;
	listing->count++;
	strings_free(&entry->rows);
	free(entry->problem);
}

static void list_event(struct listing *listing, const char *name, bool even_if_absent)
{
	struct entry entry = { .kind = "event", .name = name };
	AUTO_ERROR struct error error = { 0 };
	const struct event *event;

	if (events_resolve(&listing->engine->events, name, NULL, &event, &error) == LOOKUP_FOUND &&
	    (even_if_absent || !event_availability(event).is_unchecked)) {
		entry.type = event_type_name(event->spec->type);
		entry.unit = event->spec->unit_name ?: unit_name(event->spec->unit);
		entry.description = event->spec->description;
		entry.problem = xstrdup(event_problem(event, &listing->engine->snapshot));
		entry.event = event;
		event_list_kinds(event, &entry.rows);
	} else if (even_if_absent) {
		entry.problem = xstrdup(error.message ?: "this machine does not have its PMU");
	} else {
		return;
	}
	emit(listing, &entry);
}

static void list_events(struct listing *listing)
{
	struct events *events = &listing->engine->events;
	AUTO_STRINGS strings names = { 0 };

	events_enumerate(events, &names);
	/* There are thousands of tracepoints, so only a pattern with a colon asks for them. */
	if (listing->pattern && strchr(listing->pattern, ':'))
		events_expand(events, "*:*", &names);
	vec_for_each(name, &names) {
		if (matches(listing, *name))
			list_event(listing, *name, true);
	}
	/* The pattern may be an event of the user's own making, such as cpu/event=0x3c/. */
	if (!listing->count && listing->pattern)
		list_event(listing, listing->pattern, false);
}

static char *problem_of_column(struct engine *engine, const struct column *column)
{
	AUTO_FREE char *missing = strings_join(&column->query.program->missing, ", ");

	if (*missing)
		return xasprintf("this machine does not have %s", missing);
	vec_for_each(need, &column->query.needs) {
		if (event_problem(need->event, &engine->snapshot))
			return xstrdup(event_problem(need->event, &engine->snapshot));
	}
	return NULL;
}

/* Columns are available if any that measures something is. */
static char *problem_of_columns(struct engine *engine, const columns *list)
{
	char *problem = NULL;

	vec_for_each(column, list) {
		if (column->is_property)
			continue;
		free(problem);
		problem = problem_of_column(engine, column);
		if (!problem)
			break;
	}
	return problem;
}

static void list_metric(struct listing *listing, const struct metric *metric)
{
	struct entry entry = { "metric", metric->name, metric->unit, metric->description,
			       .definition = metric->formula.text };
	AUTO_ERROR struct error error = { 0 };
	unsigned int kinds = check_metric_kinds(listing->engine, metric, &error);
	columns trial = { 0 };

	row_kinds_for_each(kind) {
		if (!(kinds & BIT(kind)))
			continue;
		strings_add(&entry.rows, row_kind_name(kind));
		columns_add_metric(&trial, listing->engine, kind, metric, &error);
	}
	entry.unit = trial.len ? trial.at->unit_name : entry.unit;
	entry.problem = kinds ? problem_of_columns(listing->engine, &trial) :
				xstrndup(error.message, strcspn(error.message, "\n"));
	emit(listing, &entry);
	columns_free(&trial);
}

/* A group is listed by way of a pane that has its columns. */
static void list_pane(struct listing *listing, const char *kind, const struct pane *pane)
{
	AUTO_FREE char *definition =
		column_specs_join(pane->stack.len ? &pane->stack : &pane->columns);
	struct entry entry = { kind, pane->name, NULL, pane->description,
			       .definition = definition };
	AUTO_ERROR struct error error = { 0 };
	struct view *view =
		view_new(listing->engine, pane, &(struct view_options){ ROWS_NONE }, &error);

	if (view) {
		vec_for_each(table, &view->tables)
			strings_add_once(&entry.rows, row_kind_name((*table)->kind));
	}
	entry.problem = view ? problem_of_columns(listing->engine, &view->main->columns) :
			       xstrndup(error.message, strcspn(error.message, "\n"));
	emit(listing, &entry);
	view_free(view);
}

static void list_metric_group(struct listing *listing, char *name)
{
	struct pane pane = { .name = name, .defined_in = listing->panes };
	metric_list metrics = { 0 };

	catalogue_find_group(&listing->engine->catalogue, name, &metrics);
	vec_for_each(metric, &metrics)
		column_specs_add(&pane.columns, COLUMN_METRIC, (*metric)->name,
				 (*metric)->formula.origin);
	list_pane(listing, "group", &pane);
	column_specs_free(&pane.columns);
	vec_free(&metrics);
}

static void list_groups(struct listing *listing)
{
	const struct engine *engine = listing->engine;
	AUTO_NAMES struct names of_metrics = { 0 };

	vec_for_each(group, &listing->panes->groups) {
		if (matches(listing, (*group)->name) &&
		    event_group_named(&engine->catalogue, listing->panes, (*group)->name))
			list_pane(listing, "group",
				  &(struct pane){ (*group)->name, (*group)->description,
						  .defined_in = listing->panes,
						  .columns = (*group)->columns });
	}
	catalogue_list_groups(&engine->catalogue, &of_metrics);
	vec_for_each(name, &of_metrics.list) {
		if (matches(listing, *name) &&
		    !event_group_named(&engine->catalogue, listing->panes, *name))
			list_metric_group(listing, *name);
	}
}

static void list_rule(struct listing *listing, const struct rule *rule)
{
	struct entry entry = { "rule", rule->name, severity_names[rule->severity],
			       rule->description, .definition = rule->when.text };

	strings_add(&entry.rows, row_kind_name(rule->rows));
	entry.problem = rule->is_enabled ? NULL : xstrdup("it has enabled = no");
	emit(listing, &entry);
}

size_t listing_write(struct buffer *out, struct engine *engine, const struct panes *panes,
		     const char *pattern, bool as_json)
{
	struct listing listing = { out, engine, panes, pattern, as_json };

	probe_events(engine);
	list_events(&listing);
	outlines_begin(&engine->catalogue);
	vec_for_each(metric, &engine->catalogue.metrics) {
		if (matches(&listing, (*metric)->name) &&
		    catalogue_is_current(&engine->catalogue, *metric))
			list_metric(&listing, *metric);
	}
	list_groups(&listing);
	vec_for_each(pane, &panes->panes) {
		if (matches(&listing, (*pane)->name))
			list_pane(&listing, "pane", *pane);
	}
	vec_for_each(rule, &panes->rules.all) {
		if (matches(&listing, (*rule)->name))
			list_rule(&listing, *rule);
	}
	outlines_end(&engine->catalogue);
	return listing.count;
}
