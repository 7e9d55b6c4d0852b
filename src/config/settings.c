/* One table of keys serves to read the settings of every section, and to write a pane's. */
#include "config/settings.h"

#include "base/clock.h"
#include "base/nearest.h"
#include "config/arguments.h"

#include <libgen.h>

/* How a value is read, and the type of the field that it goes into. */
enum value_type {
	TYPE_BOOL,
	TYPE_COUNT, /* size_t */
	TYPE_FACTOR, /* double */
	TYPE_SECONDS, /* uint64_t, in nanoseconds */
	TYPE_DURATION, /* the same, and it can be 0 */
	TYPE_TEXT, /* char *, on one line */
	TYPE_NAME, /* struct formula, without leading blanks */
	TYPE_FORMULA,
	TYPE_LIST, /* strings */
	TYPE_PATH, /* char * */
	TYPE_PATHS, /* strings */
	TYPE_COLUMNS, /* column_specs */
	TYPE_FIGURES,
	TYPE_CHOICE, /* an enum */
	TYPE_ROW_KIND,
	TYPE_UNIT, /* several fields of a metric */
};

#define IN_EVTOP(name, type, field) "evtop", name, type, offsetof(struct defaults, field)
#define IN_METRIC(name, type, field) "metric", name, type, offsetof(struct metric, field)
#define IN_PANE(name, type, field) "pane", name, type, offsetof(struct pane, field)
#define IN_GROUP(name, type, field) "group", name, type, offsetof(struct event_group, field)
#define IN_KEY(name, type, field) "key", name, type, offsetof(struct key_binding, field)
#define IN_RULE(name, type, field) "rule", name, type, offsetof(struct rule, field)
#define IN_EVENT(name, type, field) "event", name, type, offsetof(struct event_definition, field)

/* Each is in the order of its enum. */
const char *const display_names[] = { "table", "header", "call_tree", "summary", NULL };
static const char *const types[] = { "level", "counter", NULL };
static const char *const totals[] = { "", "sum", "mean", "largest", "none", NULL };

static const struct key {
	const char *section, *name;
	enum value_type type;
	size_t offset;
	const char *separators; /* of a list */
	const char *const *choices;
} keys[] = {
	{ IN_EVTOP("delay", TYPE_SECONDS, interval_ns) },
	{ IN_EVTOP("panes", TYPE_COLUMNS, panes) },
	{ IN_EVTOP("group", TYPE_NAME, group) },
	{ IN_EVTOP("vim_keys", TYPE_BOOL, has_vim_keys) },
	{ IN_EVTOP("metrics", TYPE_PATHS, metric_paths) },
	{ IN_EVTOP("bpf", TYPE_PATHS, bpf_paths) },

	{ IN_EVENT("file", TYPE_PATH, path) },
	{ IN_EVENT("key", TYPE_LIST, keys), ",\n" },
	{ IN_EVENT("field", TYPE_COUNT, field) },
	{ IN_EVENT("type", TYPE_CHOICE, type), .choices = types },
	{ IN_EVENT("scale", TYPE_FACTOR, scale) },
	{ IN_EVENT("unit", TYPE_TEXT, unit) },
	{ IN_EVENT("total", TYPE_CHOICE, total), .choices = totals },
	{ IN_EVENT("title", TYPE_TEXT, title) },
	{ IN_EVENT("description", TYPE_TEXT, description) },

	{ IN_METRIC("expr", TYPE_FORMULA, formula) },
	{ IN_METRIC("unit", TYPE_UNIT, unit) },
	{ IN_METRIC("threshold", TYPE_FORMULA, threshold) },
	{ IN_METRIC("group", TYPE_LIST, groups), ",;\n" },
	{ IN_METRIC("title", TYPE_TEXT, title) },
	{ IN_METRIC("description", TYPE_TEXT, description) },
	{ IN_METRIC("why_unknown", TYPE_TEXT, why_unknown) },

	{ IN_PANE("rows", TYPE_ROW_KIND, rows) },
	{ IN_PANE("columns", TYPE_COLUMNS, columns) },
	{ IN_PANE("drop", TYPE_LIST, drop), ",\n" },
	{ IN_PANE("optional", TYPE_LIST, optional), ", \t\n" },
	{ IN_PANE("screen_only", TYPE_LIST, screen_only), ", \t\n" },
	{ IN_PANE("log_only", TYPE_LIST, log_only), ", \t\n" },
	{ IN_PANE("graph", TYPE_TEXT, graph) },
	{ IN_PANE("sort", TYPE_NAME, sort) },
	{ IN_PANE("filter", TYPE_FORMULA, filter) },
	{ IN_PANE("idle", TYPE_FORMULA, idle) },
	{ IN_PANE("top", TYPE_COUNT, top) },
	{ IN_PANE("stack", TYPE_COLUMNS, stack) },
	{ IN_PANE("main", TYPE_NAME, main) },
	{ IN_PANE("frugal", TYPE_BOOL, frugal) },
	{ IN_PANE("of_machine", TYPE_BOOL, of_machine) },
	{ IN_PANE("minor", TYPE_BOOL, minor) },
	{ IN_PANE("short_name", TYPE_TEXT, short_name) },
	{ IN_PANE("hidden", TYPE_BOOL, hidden) },
	{ IN_PANE("display", TYPE_CHOICE, display), .choices = display_names },
	{ IN_PANE("figures", TYPE_FIGURES, figures) },
	{ IN_PANE("bar", TYPE_TEXT, bar) },
	{ IN_PANE("above", TYPE_TEXT, above) },
	{ IN_PANE("title", TYPE_TEXT, title) },
	{ IN_PANE("empty", TYPE_TEXT, empty) },
	{ IN_PANE("description", TYPE_TEXT, description) },

	{ IN_GROUP("events", TYPE_COLUMNS, columns) },
	{ IN_GROUP("rows", TYPE_ROW_KIND, rows) },
	{ IN_GROUP("screen_only", TYPE_LIST, screen_only), ", \t\n" },
	{ IN_GROUP("bar", TYPE_TEXT, bar) },
	{ IN_GROUP("yields", TYPE_BOOL, yields) },
	{ IN_GROUP("description", TYPE_TEXT, description) },

	{ IN_KEY("sort", TYPE_LIST, sort), ",\n" },
	{ IN_KEY("open", TYPE_NAME, open) },
	{ IN_KEY("hint", TYPE_TEXT, hint) },
	{ IN_KEY("hint_beside", TYPE_LIST, hint_beside), ",\n" },
	{ IN_KEY("description", TYPE_TEXT, description) },

	{ IN_RULE("rows", TYPE_ROW_KIND, rows) },
	{ IN_RULE("when", TYPE_FORMULA, when) },
	{ IN_RULE("say", TYPE_FORMULA, say) },
	{ IN_RULE("for", TYPE_DURATION, for_ns) },
	{ IN_RULE("keep", TYPE_DURATION, keep_ns) },
	{ IN_RULE("severity", TYPE_CHOICE, severity), .choices = severity_names },
	{ IN_RULE("subject", TYPE_FORMULA, subject) },
	{ IN_RULE("figures", TYPE_FORMULA, figures) },
	{ IN_RULE("advice", TYPE_TEXT, advice) },
	{ IN_RULE("open", TYPE_NAME, open) },
	{ IN_RULE("top", TYPE_COUNT, top) },
	{ IN_RULE("unless", TYPE_LIST, unless), ", \t\n" },
	{ IN_RULE("blame", TYPE_FORMULA, blame) },
	{ IN_RULE("total", TYPE_FORMULA, total) },
	{ IN_RULE("blame_parent", TYPE_BOOL, blames_parent) },
	{ IN_RULE("culprit", TYPE_NAME, culprit) },
	{ IN_RULE("watch", TYPE_FORMULA, watch) },
	{ IN_RULE("every", TYPE_DURATION, every_ns) },
	{ IN_RULE("run", TYPE_FORMULA, run) },
	{ IN_RULE("run_every", TYPE_DURATION, run_every_ns) },
	{ IN_RULE("run_timeout", TYPE_SECONDS, run_timeout_ns) },
	{ IN_RULE("enabled", TYPE_BOOL, is_enabled) },
	{ IN_RULE("description", TYPE_TEXT, description) },
};

bool settings_has_key(const char *name)
{
	array_for_each(key, keys) {
		if (strcasecmp(name, key->name) == 0)
			return true;
	}
	return false;
}

static void set_words(char **slot, const char *text)
{
	AUTO_STRINGS strings words = { 0 };

	strings_split(&words, text, " \t\n");
	free(*slot);
	*slot = strings_join(&words, " ");
}

/* A path is taken from the directory of the file that names it. */
static char *path_from(struct origin origin, const char *path)
{
	AUTO_FREE char *file = xstrdup(origin.source);

	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", dirname(file), path);
}

static bool set_path(char **slot, const char *text, struct origin origin, struct error *error)
{
	if (*text == '~' || *text == '$' || strchr(text, '\n'))
		return fail(error, "write one path in full, from /; no shell reads this file");
	*slot = path_from(origin, text);
	return true;
}

static void add_paths(strings *paths, const struct formula *list)
{
	AUTO_STRINGS strings written = { 0 };

	strings_split(&written, list->text, ",\n");
	vec_for_each(path, &written)
		vec_push(paths, path_from(list->origin, *path));
}

/* "0,5%" would be a factor of 0, and "1,000 ms" one of 1. */
static bool set_unit(struct metric *metric, const char *text, struct error *error)
{
	metric_set_unit(metric, text);
	return *metric->unit != ',' ||
	       fail(error, "write the number with a decimal point and no commas, as in 0.5%%");
}

/* Adds the value's place to the message of a parser that does not know it. */
static bool at_value(const struct formula *value, bool parsed, struct error *error)
{
	return parsed || formula_fail(value, 0, error, "%s", error->message);
}

static bool set(void *target, const struct key *key, const struct formula *value,
		struct error *error)
{
	const char *text = value->text + strspn(value->text, " \n");
	void *field = (char *)target + key->offset;

	switch (key->type) {
	case TYPE_BOOL:
		return at_value(value, parse_yes_or_no(text, field, error), error);
	case TYPE_COUNT:
		return at_value(value, parse_count(text, field, error), error);
	case TYPE_SECONDS:
		return at_value(value, parse_interval(text, NS_PER_SECOND, field, error), error);
	case TYPE_DURATION:
		return at_value(value, parse_duration(text, field, error), error);
	case TYPE_ROW_KIND:
		return at_value(value, parse_row_kind(text, field, error), error);
	case TYPE_CHOICE:
		return at_value(value, parse_choice(text, key->choices, field, error), error);
	case TYPE_FACTOR:
		return at_value(value, parse_factor(text, field, error), error);
	case TYPE_PATH:
		return at_value(value, set_path(field, text, value->origin, error), error);
	case TYPE_FIGURES:
		return figures_parse(field, value, error);
	case TYPE_UNIT:
		return at_value(value, set_unit(target, text, error), error);
	case TYPE_COLUMNS:
		column_specs_free(field);
		return column_specs_parse(field, COLUMN_ANY, value, error);
	case TYPE_TEXT:
		set_words(field, text);
		break;
	case TYPE_NAME:
		formula_set(field, text, value->origin);
		break;
	case TYPE_FORMULA:
		formula_set(field, value->text, value->origin);
		break;
	case TYPE_LIST:
		strings_free(field);
		strings_split(field, text, key->separators);
		break;
	case TYPE_PATHS:
		add_paths(field, value);
		break;
	}
	return true;
}

/* The reverse of set(). NULL or empty if the pane does not have the setting. */
static char *format_setting(const struct pane *pane, const struct key *key)
{
	const void *field = (const char *)pane + key->offset;

	switch (key->type) {
	case TYPE_BOOL:
		return *(const bool *)field ? xstrdup("yes") : NULL;
	case TYPE_COUNT:
		return *(const size_t *)field ? xasprintf("%zu", *(const size_t *)field) : NULL;
	case TYPE_ROW_KIND:
		return pane->rows == ROWS_NONE ? NULL : xstrdup(row_kind_name(pane->rows));
	case TYPE_COLUMNS:
		return column_specs_join(field);
	case TYPE_CHOICE:
		return pane->display ? xstrdup(display_names[pane->display]) : NULL;
	case TYPE_FIGURES:
		return figures_join(field);
	case TYPE_TEXT:
		return xstrdup(*(char *const *)field);
	case TYPE_NAME:
	case TYPE_FORMULA:
		return xstrdup(((const struct formula *)field)->text);
	case TYPE_LIST:
		return strings_join(field, ", ");
	case TYPE_FACTOR:
	case TYPE_SECONDS:
	case TYPE_DURATION:
	case TYPE_UNIT:
	case TYPE_PATH:
	case TYPE_PATHS:
		break;
	}
	return NULL;
}

void settings_write_pane(struct buffer *out, const struct pane *pane)
{
	buffer_printf(out, "\n[pane %s]\n", pane->name);
	array_for_each(key, keys) {
		AUTO_FREE char *value =
			strcmp(key->section, "pane") == 0 ? format_setting(pane, key) : NULL;

		if (value && *value)
			buffer_printf(out, "%s = %s\n", key->name, value);
	}
}

static const struct key *find_key(const char *type, const char *name, struct error *error)
{
	struct nearest nearest = { .typed = name };
	AUTO_STRINGS strings known = { 0 };
	AUTO_FREE char *hint = NULL, *list = NULL;

	array_for_each(key, keys) {
		if (strcasecmp(key->section, type) != 0)
			continue;
		if (strcasecmp(key->name, name) == 0)
			return key;
		nearest_offer(&nearest, key->name);
		strings_add(&known, key->name);
	}
	hint = nearest_hint(&nearest);
	list = strings_join(&known, ", ");
	error_set(error, "unknown key '%s'%s [%s] takes %s", name, *hint ? hint : ".", type, list);
	return NULL;
}

bool settings_apply(void *target, const struct section *section, const char *type,
		    struct error *error)
{
	const char *file = section->origin.source;
	unsigned int set_on[ARRAY_SIZE(keys)] = { 0 };

	vec_for_each(setting, &section->settings) {
		const struct key *key = find_key(type, setting->key, error);

		if (!key)
			return fail(error, "%s:%u: %s", file, setting->line, error->message);
		if (set_on[key - keys])
			return fail(error, "%s:%u: %s is already set on line %u; keep one of them",
				    file, setting->line, setting->key, set_on[key - keys]);
		set_on[key - keys] = setting->line;
		/* An empty value is the same as none. */
		if (*setting->value.text && !set(target, key, &setting->value, error))
			return false;
	}
	return true;
}

void defaults_free(struct defaults *defaults)
{
	column_specs_free(&defaults->panes);
	formula_free(&defaults->group);
	strings_free(&defaults->metric_paths);
	strings_free(&defaults->bpf_paths);
	event_definitions_free(&defaults->events);
}
