#include "rules/compiled_rule.h"

static bool compile_condition(struct query *query, struct engine *engine, enum row_kind kind,
			      const struct formula *formula, struct error *error)
{
	return !formula->text ||
	       query_compile_number(query, engine, kind, formula, NULL,
				    "expected a condition, such as cpu_pct > 90", error);
}

/* Rules run unasked, so they do without hooks on hot paths, unless they name such an event. */
bool compiled_rule_init(struct compiled_rule *compiled, struct engine *engine,
			const struct rule *rule, struct error *error)
{
	bool is_compiled;

	engine->compiles_frugally = true;
	is_compiled =
		compile_condition(&compiled->watch, engine, ROWS_SYSTEM, &rule->watch, error) &&
		compile_condition(&compiled->when, engine, rule->rows, &rule->when, error);
	engine->compiles_frugally = false;
	return is_compiled;
}

/* The row's keys, as in "nvme0n1", "cpu 3" or "nginx (812)". The caller frees it. */
static char *usual_subject(const struct engine *engine, enum row_kind kind)
{
	struct buffer text = { 0 };

	if (row_kind_is_task(kind))
		return xasprintf("{comm} ({%s})", kind == ROWS_THREAD ? "tid" : "pid");
	for (const char *const *key = row_kinds[kind].keys; *key; key++) {
		const struct event *event = events_find_builtin(&engine->events, *key);

		if (!event || event->spec->unit != UNIT_TEXT)
			buffer_printf(&text, " %s", *key);
		buffer_printf(&text, " {%s}", *key);
	}
	buffer_puts(&text, text.len ? "" : "machine");
	return buffer_take(&text);
}

bool compiled_rule_add_details(struct compiled_rule *compiled, struct engine *engine,
			       const struct rule *rule, struct error *error)
{
	AUTO_FREE char *keys = usual_subject(engine, rule->rows);
	const struct formula usual = { keys, { .source = "built in", .is_sealed = true } };
	enum row_kind kind = rule->rows;
	bool is_compiled;

	engine->compiles_frugally = true;
	is_compiled = sentence_compile(&compiled->subject, engine, kind,
				       rule->subject.text ? &rule->subject : &usual, error) &&
		      sentence_compile(&compiled->say, engine, kind, &rule->say, error) &&
		      sentence_compile(&compiled->figures, engine, kind, &rule->figures, error) &&
		      blame_compile(&compiled->blame, engine, rule, error);
	engine->compiles_frugally = false;
	return is_compiled;
}

void compiled_rule_drop_details(struct compiled_rule *compiled)
{
	struct query *const of_blame[] = { BLAME_QUERIES(&compiled->blame) };

	sentence_free(&compiled->subject);
	sentence_free(&compiled->say);
	sentence_free(&compiled->figures);
	array_for_each(query, of_blame)
		query_free(*query);
}

void compiled_rule_free(struct compiled_rule *compiled)
{
	query_free(&compiled->watch);
	query_free(&compiled->when);
	compiled_rule_drop_details(compiled);
}

static void list_query(queries *out, struct query *query)
{
	if (query->program)
		vec_push(out, query);
}

void compiled_rule_list(struct compiled_rule *compiled, enum rule_stage stage, queries *out)
{
	struct sentence *const sentences[] = { &compiled->subject, &compiled->say,
					       &compiled->figures };
	struct query *const of_blame[] = { BLAME_QUERIES(&compiled->blame) };

	if (stage != STAGE_DETAILS) {
		list_query(out, stage == STAGE_WATCH ? &compiled->watch : &compiled->when);
		return;
	}
	array_for_each(sentence, sentences) {
		vec_for_each(figure, &(*sentence)->figures)
			list_query(out, &figure->query);
	}
	array_for_each(query, of_blame)
		list_query(out, *query);
}

static bool check_culprit(const struct formula *culprit, struct error *error)
{
	const char *brace = culprit->text ? strpbrk(culprit->text, "{}") : NULL;

	if (brace && text_after(brace, SHARE_PLACEHOLDER))
		brace = strpbrk(brace + strlen(SHARE_PLACEHOLDER), "{}");
	return !brace || formula_fail(culprit, brace - culprit->text, error,
				      "the only figure here is " SHARE_PLACEHOLDER ", once");
}

bool rule_compiles(struct engine *engine, const struct rule *rule, struct error *error)
{
	struct compiled_rule compiled = { 0 };
	bool compiles = compiled_rule_init(&compiled, engine, rule, error) &&
			compiled_rule_add_details(&compiled, engine, rule, error) &&
			check_culprit(&rule->culprit, error);

	compiled_rule_free(&compiled);
	return compiles;
}
