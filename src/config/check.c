#include "config/check.h"

#include "config/builtin.h"
#include "metrics/outline.h"
#include "rules/action.h"
#include "rules/compiled_rule.h"
#include "view/figure_table.h"

#define MAX_REPORTED 20
/* One mistake can fail every definition, and each failure searches all names for a hint. */
#define MAX_FAILURES 50

static bool metric_fits(struct engine *engine, const struct metric *metric, enum row_kind kind,
			struct error *error)
{
	columns trial = { 0 };
	bool fits = columns_add_metric(&trial, engine, kind, metric, error) &&
		    column_compile_threshold(trial.at, engine, kind, error);

	columns_free(&trial);
	return fits;
}

/* System rows are tried last, so that theirs is the error that is left. */
static unsigned int find_kinds(struct engine *engine, const struct metric *metric, bool wants_all,
			       struct error *error)
{
	unsigned int kinds = 0;

	row_kinds_for_each(kind) {
		if (!row_kind_is(kind, KIND_SINGLE) && (wants_all || !kinds))
			kinds |= metric_fits(engine, metric, kind, error) ? BIT(kind) : 0;
	}
	if (wants_all || !kinds)
		kinds |= metric_fits(engine, metric, ROWS_SYSTEM, error) ? ON_SYSTEM : 0;
	return kinds;
}

unsigned int check_metric_kinds(struct engine *engine, const struct metric *metric,
				struct error *error)
{
	return find_kinds(engine, metric, true, error);
}

static bool check_pane(struct engine *engine, const struct pane *pane, struct error *error)
{
	struct view_options options = { .rows = ROWS_NONE,
					.for_screen = true,
					.subject.pid = getpid() };
	struct pane of_figures = pane_of_figures(pane);

	if (pane->above && !panes_find(pane->defined_in, pane->above, error))
		return fail(error, "%s:%u: %s", pane->origin.source, pane->origin.line,
			    error->message);
	return view_can_be_made(engine, pane, &options, error) &&
	       (!pane->display || view_can_be_made(engine, &of_figures, &options, error));
}

static bool check_group(struct engine *engine, const struct panes *panes,
			const struct event_group *group, struct error *error)
{
	struct pane pane = { .name = group->name, .defined_in = panes, .columns = group->columns };

	return check_pane(engine, &pane, error);
}

static bool check_key(const struct panes *panes, const struct key_binding *binding,
		      struct error *error)
{
	const struct pane *pane =
		binding->open.text ? panes_find(panes, binding->open.text, error) : NULL;

	return !binding->open.text || pane ||
	       formula_fail(&binding->open, 0, error, "%s", error->message);
}

static bool is_among_causes(const struct rule_list *rules, const struct rule *rule)
{
	AUTO_NAMES struct names causes = { 0 };

	vec_for_each(name, &rule->unless)
		names_add_any_case(&causes, *name);
	for (size_t i = 0; i < causes.list.len; i++) {
		const struct rule *cause = rule_list_find(rules, causes.list.at[i]);

		for (size_t k = 0; cause && k < cause->unless.len; k++)
			names_add_any_case(&causes, cause->unless.at[k]);
	}
	return names_find_any_case(&causes, rule->name) != NO_INDEX;
}

static bool check_causes(const struct rule_list *rules, const struct rule *rule,
			 struct error *error)
{
	vec_for_each(name, &rule->unless) {
		if (!rule_list_find(rules, *name))
			return fail(error,
				    "unless must name other rules, and %s is none; evtop --list "
				    "shows them",
				    *name);
	}
	return !is_among_causes(rules, rule) ||
	       fail(error, "unless leads back to %s, which would hide itself; take one name out",
		    rule->name);
}

static bool check_parts_of_rule(struct engine *engine, const struct panes *panes,
				const struct rule *rule, struct error *error)
{
	AUTO_STRINGS strings words = { 0 };

	if (!check_causes(&panes->rules, rule, error))
		return false;
	if (rule->open.text && !panes_find(panes, rule->open.text, error))
		return formula_fail(&rule->open, 0, error, "%s", error->message);
	return (!rule->run.text || action_parse(&rule->run, &words, error)) &&
	       rule_compiles(engine, rule, error);
}

/* A mistake can show only inside a metric that the rule uses, which is in another file. */
static bool check_rule(struct engine *engine, const struct panes *panes, const struct rule *rule,
		       struct error *error)
{
	if (check_parts_of_rule(engine, panes, rule, error))
		return true;
	if (!text_after(error->message, rule->origin.source))
		error_set(error, "%s:%u: in the rule %s: %s", rule->origin.source,
			  rule->origin.line, rule->name, error->message);
	return false;
}

static bool check_header(struct engine *engine, const struct panes *panes, struct error *error)
{
	struct figure_table header;
	bool fine = header_init(&header, engine, panes, error);

	figure_table_free(&header);
	return fine;
}

struct checking {
	enum check_scope scope;
	strings mistakes;
	size_t failures;
};

static bool is_due(const struct checking *checking, struct origin origin)
{
	return checking->mistakes.len < MAX_REPORTED && checking->failures < MAX_FAILURES &&
	       (checking->scope == CHECK_EVERYTHING ||
		(origin.strictness == NAMES_PORTABLE && !builtin_is_source(origin.source)));
}

static void collect(struct checking *checking, bool fine, struct error *error)
{
	if (!fine) {
		strings_add_once(&checking->mistakes, error->message);
		checking->failures++;
	}
	error_clear(error);
}

bool check_definitions(struct engine *engine, const struct panes *panes, enum check_scope scope,
		       struct error *error)
{
	/* A definition is not wrong because it does not suit this run's -p. */
	struct target target = engine->target;
	struct checking checking = { scope };
	AUTO_FREE char *all = NULL;
	bool header_is_due = false;

	engine->target = (struct target){ 0 };
	outlines_begin(&engine->catalogue);
	vec_for_each(metric, &engine->catalogue.metrics) {
		if (is_due(&checking, (*metric)->formula.origin))
			collect(&checking, find_kinds(engine, *metric, false, error), error);
	}
	vec_for_each(group, &panes->groups) {
		if (is_due(&checking, (*group)->origin))
			collect(&checking, check_group(engine, panes, *group, error), error);
	}
	vec_for_each(pane, &panes->panes) {
		if (!is_due(&checking, (*pane)->origin))
			continue;
		collect(&checking, check_pane(engine, *pane, error), error);
		header_is_due |= (*pane)->display == DISPLAY_HEADER;
	}
	vec_for_each(binding, &panes->keys) {
		if (is_due(&checking, binding->origin))
			collect(&checking, check_key(panes, binding, error), error);
	}
	vec_for_each(rule, &panes->rules.all) {
		if (is_due(&checking, (*rule)->origin))
			collect(&checking, check_rule(engine, panes, *rule, error), error);
	}
	outlines_end(&engine->catalogue);
	if (header_is_due && !checking.failures)
		collect(&checking, check_header(engine, panes, error), error);
	engine->target = target;

	all = strings_join(&checking.mistakes, "\nevtop: ");
	strings_free(&checking.mistakes);
	return !checking.failures || fail(error, "%s", all);
}

static void add_remark(strings *remarks, const struct pane *pane, const char *key, const char *name)
{
	vec_push(remarks, xasprintf("%s:%u: %s = %s has no effect, since %s", pane->origin.source,
				    pane->origin.line, key, name,
				    pane->stack.len ? "it belongs to a stack's parts" :
						      "the pane has no such column"));
}

/* Which columns a group has, and which optional ones are there, differs from run to run. */
static bool may_have_column(const struct view *view, const struct names *listed, const char *name)
{
	return view->selected.group || names_find(listed, name) != NO_INDEX ||
	       columns_find(&view->main->columns, name) || pane_is_optional(view->pane, name);
}

static void remark_on_pane(const struct view *view, strings *remarks)
{
	const struct pane *pane = view->pane;
	AUTO_NAMES struct names listed = { 0 };

	vec_for_each(column_spec, &pane->columns)
		names_add(&listed, column_spec->name.text);
	if (pane->graph && (pane->stack.len || !may_have_column(view, &listed, pane->graph)))
		add_remark(remarks, pane, "graph", pane->graph);
	if (pane->stack.len && pane->optional.len)
		add_remark(remarks, pane, "optional", pane->optional.at[0]);
	vec_for_each(name, &pane->drop) {
		if (!may_have_column(view, &listed, *name))
			add_remark(remarks, pane, "drop", *name);
	}
}

void check_idle_settings(struct engine *engine, const struct panes *panes, strings *remarks)
{
	outlines_begin(&engine->catalogue);
	vec_for_each(pane, &panes->panes) {
		AUTO_ERROR struct error ignored = { 0 };
		struct view *view = view_new(
			engine, *pane, &(struct view_options){ ROWS_NONE, .subject.pid = getpid() },
			&ignored);

		if (view)
			remark_on_pane(view, remarks);
		view_free(view);
	}
	outlines_end(&engine->catalogue);
	vec_for_each(rule, &panes->rules.all) {
		AUTO_ERROR struct error refusal = { 0 };

		if ((*rule)->run.text && !action_is_allowed(*rule, &refusal))
			strings_add(remarks, refusal.message);
	}
}
