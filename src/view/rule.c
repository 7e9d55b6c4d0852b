#include "view/rule.h"

#include "base/clock.h"

const char *const severity_names[] = { "warning", "critical", NULL };

static void rule_clear(struct rule *rule)
{
	struct formula *const formulas[] = { &rule->watch,  &rule->when,    &rule->subject,
					     &rule->say,    &rule->figures, &rule->open,
					     &rule->blame,  &rule->total,   &rule->run,
					     &rule->culprit };

	array_for_each(formula, formulas)
		formula_free(*formula);
	free(rule->name);
	strings_free(&rule->files);
	free(rule->description);
	strings_free(&rule->unless);
	free(rule->advice);
}

struct rule *rule_list_find(const struct rule_list *list, const char *name)
{
	uint32_t index = names_find_any_case(&list->names, name);

	return index == NO_INDEX ? NULL : list->all.at[index];
}

struct rule *rule_list_define(struct rule_list *list, const char *name)
{
	struct rule *rule = rule_list_find(list, name);

	if (!rule) {
		rule = NEW(struct rule);
		vec_push(&list->all, rule);
		names_add_any_case(&list->names, name);
	}
	rule_clear(rule);
	*rule = (struct rule){
		.name = xstrdup(name),
		.is_enabled = true,
		.keep_ns = 10 * NS_PER_SECOND,
		.top = 10,
		.run_every_ns = 60 * NS_PER_SECOND,
		.run_timeout_ns = 30 * NS_PER_SECOND,
	};
	return rule;
}

void rule_list_free(struct rule_list *list)
{
	vec_for_each(rule, &list->all) {
		rule_clear(*rule);
		free(*rule);
	}
	vec_free(&list->all);
	names_free(&list->names);
}
