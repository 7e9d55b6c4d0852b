/* Turns each section of a file into a definition, and checks it as a whole. */
#include "config/config.h"

#include "base/files.h"
#include "base/nearest.h"
#include "config/arguments.h"

#define MAX_SECTIONS 10000

/* What the settings of one section go into. Only one of the last six is set. */
struct definition {
	struct catalogue *catalogue;
	struct panes *panes;
	struct defaults *defaults;
	struct metric *metric;
	struct pane *pane;
	struct event_group *group;
	struct key_binding *binding;
	struct event_definition *event;
	struct rule *rule;
};

static void *target_of(const struct definition *in)
{
	void *const defined[] = {
		in->metric, in->pane, in->group, in->binding, in->event, in->rule
	};

	array_for_each(target, defined) {
		if (*target)
			return *target;
	}
	return in->defaults;
}

static struct event_definition *new_event(const char *name, struct origin origin)
{
	struct event_definition *event = NEW(struct event_definition);

	event->name = xstrdup(name);
	event->place = xasprintf("%s:%u", origin.source, origin.line);
	event->is_builtin = origin.is_sealed;
	return event;
}

/* A section that does not say its rows changes the rule of that name, rather than replacing it. */
static struct rule *begin_rule(struct rule_list *rules, const char *name,
			       const struct section *section)
{
	struct rule *rule = rule_list_find(rules, name);

	vec_for_each(setting, &section->settings)
		rule = strcasecmp(setting->key, "rows") == 0 ? NULL : rule;
	rule = rule ?: rule_list_define(rules, name);
	rule->origin = section->origin;
	if (!section->origin.is_sealed)
		strings_add_once(&rule->files, section->origin.source);
	return rule;
}

static bool finish_rule(const struct rule_list *rules, const struct rule *rule, struct error *error)
{
	struct nearest nearest = { .typed = rule->name };

	if (!rule->rows && !rule->when.text && !rule->say.text) {
		AUTO_FREE char *hint = NULL;

		vec_for_each(other, &rules->all) {
			if (*other != rule)
				nearest_offer(&nearest, (*other)->name);
		}
		hint = nearest_hint(&nearest);
		return fail(error,
			    "there is no rule '%s' to change%s A new one needs rows, when and say",
			    rule->name, *hint ? hint : ".");
	}
	if (!rule->rows || !rule->when.text || !rule->say.text)
		return fail(error, "the rule %s needs %s", rule->name,
			    !rule->rows	     ? "rows = KIND" :
			    !rule->when.text ? "when = CONDITION" :
					       "say = TEXT");
	if (row_kind_is(rule->rows, KIND_NEEDS_SUBJECT | KIND_DERIVED))
		return fail(error, "a rule cannot be about %s rows", row_kind_name(rule->rows));
	return rule->blame.text || (!rule->total.text && !rule->blames_parent) ||
	       fail(error, "total and blame_parent belong to a rule with blame = EXPRESSION");
}

static bool begin_definition(struct definition *in, const char *type, const char *name,
			     const struct section *section, struct error *error)
{
	struct origin origin = section->origin;
	bool is_metric = strcasecmp(type, "metric") == 0, is_pane = strcasecmp(type, "pane") == 0;
	bool is_event = strcasecmp(type, "event") == 0, is_rule = strcasecmp(type, "rule") == 0;

	if (strcasecmp(type, "evtop") == 0)
		return !*name || fail(error, "[evtop] takes no name");
	if (strcasecmp(type, "key") == 0) {
		if (*name <= ' ' || *name > '~' || name[1])
			return fail(error, "a key is one letter, digit or sign, as in [key S]");
		in->binding = panes_define_key(in->panes, *name, origin);
		return true;
	}
	if (!is_metric && !is_pane && !is_event && !is_rule && strcasecmp(type, "group") != 0)
		return fail(error,
			    "unknown section '%s'; use [evtop], [event NAME], [metric NAME], "
			    "[pane NAME], [group NAME], [rule NAME] or [key LETTER]",
			    type);
	if (!*name || strpbrk(name, " \t,{}/"))
		return fail(error, "%s %s needs a name of one word, as in [%s mine]",
			    is_event ? "an" : "a", type, type);
	if ((is_metric || is_event) && !check_name(name, is_event ? "an event" : "a metric", error))
		return false;

	if (is_event)
		in->event = new_event(name, origin);
	else if (is_metric)
		in->metric = metric_new(name);
	else if (is_rule)
		in->rule = begin_rule(&in->panes->rules, name, section);
	else if (is_pane)
		in->pane = panes_define(in->panes, name, origin);
	else
		in->group = panes_define_group(in->panes, name, origin);
	return true;
}

/* Its figures are its columns too, for a log. */
static bool finish_display(struct panes *panes, struct pane *pane, struct error *error)
{
	enum row_kind rows = pane->display == DISPLAY_CALL_TREE ? ROWS_STACK : ROWS_SYSTEM;
	bool has_columns = pane->columns.len;

	if (!pane->display != !pane->figures.columns.len)
		return fail(
			error,
			"the pane %s needs both figures and display = header, summary or call_tree",
			pane->name);
	if ((pane->bar || pane->above) && pane->display != DISPLAY_SUMMARY)
		return fail(error, "bar and above belong to a pane with display = summary");
	if (pane->above)
		panes_place_summary(panes, pane);
	if (!pane->display)
		return true;
	if (pane->rows != ROWS_NONE && pane->rows != rows)
		return fail(error, "display = %s takes rows = %s", display_names[pane->display],
			    row_kind_name(rows));
	if (rows == ROWS_STACK && pane->figures.columns.len > MAX_CALL_FIGURES)
		return fail(error, "a call tree has %d figures at most", MAX_CALL_FIGURES);
	pane->rows = rows;
	pane->hidden = true;
	pane->of_machine |= pane->display == DISPLAY_SUMMARY;
	vec_for_each(figure, &pane->figures.columns) {
		if (!has_columns)
			column_specs_add(&pane->columns, COLUMN_ANY, figure->name.text,
					 figure->name.origin);
	}
	return true;
}

static bool finish_definition(const struct definition *in, struct error *error)
{
	const struct pane *pane = in->pane;

	if (in->metric && !in->metric->formula.text)
		return fail(error, "the metric %s needs expr = EXPRESSION", in->metric->name);
	if (in->event && !event_definition_finish(in->event, error))
		return false;
	if (in->rule && !finish_rule(&in->panes->rules, in->rule, error))
		return false;
	if (in->group && !in->group->columns.len)
		return fail(error, "the group %s needs events = LIST", in->group->name);
	if (in->binding && !in->binding->sort.len == !in->binding->open.text)
		return fail(error, "the key %c needs either sort = COLUMNS or open = PANE",
			    in->binding->key);
	if (pane && !finish_display(in->panes, in->pane, error))
		return false;
	if (pane && !pane->columns.len && !pane->stack.len)
		return fail(error, "the pane %s needs columns = LIST or stack = PANES", pane->name);
	if (pane && pane->stack.len &&
	    (pane->columns.len || pane->rows != ROWS_NONE || pane->sort.text || pane->filter.text ||
	     pane->top || pane->drop.len || pane->frugal || pane->idle.text || pane->minor))
		return fail(
			error,
			"the pane %s is a stack, so rows, columns, sort, filter, idle, top, drop, "
			"minor and frugal belong to its parts",
			pane->name);
	return true;
}

static bool at_heading(const struct section *section, bool fine, struct error *error)
{
	return fine || fail(error, "%s:%u: %s", section->origin.source, section->origin.line,
			    error->message);
}

static bool apply_section(struct definition in, const struct section *section, struct error *error)
{
	size_t length = strcspn(section->heading, " \t");
	AUTO_FREE char *type = xstrndup(section->heading, length);
	const char *name = text_trim(section->heading + length);
	bool applied =
		at_heading(section, begin_definition(&in, type, name, section, error), error) &&
		settings_apply(target_of(&in), section, type, error) &&
		at_heading(section, finish_definition(&in, error), error);

	if (in.metric && applied)
		catalogue_add(in.catalogue, in.metric);
	else
		metric_free(in.metric);
	if (in.event && applied)
		vec_push(&in.defaults->events, in.event);
	else
		event_definition_free(in.event);
	return applied;
}

bool config_apply_metric(struct catalogue *catalogue, const struct section *section,
			 struct error *error)
{
	return apply_section((struct definition){ catalogue }, section, error);
}

static bool apply_text(struct definition in, const char *name, const char *text, bool is_sealed,
		       struct error *error)
{
	sections list = { 0 };
	bool applied = ini_file_parse(&list, name, text, settings_has_key, error);

	if (applied && list.len > MAX_SECTIONS)
		applied = fail(error, "%s: more than the limit of %d sections", name, MAX_SECTIONS);
	vec_for_each(section, &list) {
		section->origin.is_sealed = is_sealed;
		vec_for_each(setting, &section->settings)
			setting->value.origin.is_sealed = is_sealed;
		applied = applied && apply_section(in, section, error);
	}
	sections_free(&list);
	return applied;
}

bool config_apply(struct catalogue *catalogue, struct panes *panes, struct defaults *defaults,
		  const char *name, const char *text, struct error *error)
{
	return apply_text((struct definition){ catalogue, panes, defaults }, name, text, false,
			  error);
}

bool config_apply_sealed(struct catalogue *catalogue, struct panes *panes,
			 struct defaults *defaults, const char *name, const char *text,
			 struct error *error)
{
	return apply_text((struct definition){ catalogue, panes, defaults }, name, text, true,
			  error);
}

static bool load_file(struct catalogue *catalogue, struct panes *panes, struct defaults *defaults,
		      const char *path, struct error *error)
{
	AUTO_BUFFER struct buffer text = { 0 };

	return files_read_text(&text, path, error) &&
	       config_apply(catalogue, panes, defaults, catalogue_keep_source(catalogue, path),
			    text.data, error);
}

char *config_user_path(const char *file)
{
	const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");

	if (base && *base)
		return xasprintf("%s/evtop/%s", base, file);
	return home && *home ? xasprintf("%s/.config/evtop/%s", home, file) : NULL;
}

bool config_load(struct catalogue *catalogue, struct panes *panes, struct defaults *defaults,
		 const char *path, struct error *error)
{
	AUTO_FREE char *users = config_user_path("evtop.conf");
	const char *usual[] = { "/etc/evtop.conf", users };

	if (path)
		return load_file(catalogue, panes, defaults, path, error);
	array_for_each(file, usual) {
		/* After su, HOME can be a directory that the user may not even look into. */
		if (*file && access(*file, F_OK) == 0 &&
		    !load_file(catalogue, panes, defaults, *file, error))
			return false;
	}
	return true;
}
