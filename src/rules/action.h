/* Starts a rule's program when one of its findings begins. */
#pragma once

#include "rules/finding.h"

/* A zeroed one is ready. */
struct actions {
	VEC(struct action) all;
	strings warnings; /* whoever reports them empties this */
};

/* Splits a rule's `run` into words. Quotes keep blanks in a word, and nothing else is special. */
bool action_parse(const struct formula *run, strings *words, struct error *error);
/* Whether this evtop may start the rule's program. If not, the error has the cause and the cure. */
bool action_is_allowed(const struct rule *rule, struct error *error);

/* Does nothing for a rule with no program, and only warns of one that is not allowed. */
void actions_add(struct actions *actions, const struct rule *rule);
/* Starts what is due for these findings, and looks after what was started earlier. */
void actions_update(struct actions *actions, const findings *list, const struct frame *frame);
/* Programs that still run are left to finish, within their limit of time. */
void actions_free(struct actions *actions);
