/* A rule's expressions, in the three stages in which their events come to be read. */
#pragma once

#include "rules/blame.h"
#include "rules/sentence.h"

enum rule_stage {
	STAGE_WATCH,
	STAGE_WHEN, /* while `watch` holds */
	STAGE_DETAILS, /* while `when` does */
};

/* A zeroed one has nothing to free. */
struct compiled_rule {
	struct query watch, when;
	/* The details. */
	struct sentence subject, say, figures;
	struct blame blame;
};

typedef VEC(struct query *) queries;

/* If these fail, the rule must still be freed. */
bool compiled_rule_init(struct compiled_rule *compiled, struct engine *engine,
			const struct rule *rule, struct error *error);
bool compiled_rule_add_details(struct compiled_rule *compiled, struct engine *engine,
			       const struct rule *rule, struct error *error);
void compiled_rule_drop_details(struct compiled_rule *compiled);
void compiled_rule_free(struct compiled_rule *compiled);

/* Appends the queries of a stage. */
void compiled_rule_list(struct compiled_rule *compiled, enum rule_stage stage, queries *out);

/* Finds the mistakes in a rule's expressions and sentences. */
bool rule_compiles(struct engine *engine, const struct rule *rule, struct error *error);
