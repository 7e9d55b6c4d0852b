/* Rules as they are defined: data, with names not yet looked up. evtop-rules(7) has their keys. */
#pragma once

#include "base/names.h"
#include "metrics/formula.h"
#include "model/row_kinds.h"

#define SHARE_PLACEHOLDER "{share}"

enum severity {
	SEVERITY_WARNING,
	SEVERITY_CRITICAL,
};

/* In that order, and then NULL. */
extern const char *const severity_names[];

/* The text of any formula but `when` and `say` may be NULL, and so may `advice`. */
struct rule {
	char *name;
	struct origin origin; /* of the last section that changed it */
	strings files; /* the users' own that define or change it */
	char *description;
	bool is_enabled;
	enum row_kind rows;
	enum severity severity;

	struct formula watch; /* a cheap condition of the machine, without which nothing is read */
	struct formula when;
	uint64_t for_ns, keep_ns, every_ns;
	size_t top;
	strings unless; /* the rules of its possible causes */

	struct formula subject, say, figures; /* sentences */
	char *advice;
	struct formula open; /* a pane */

	struct formula blame, total;
	bool blames_parent;
	struct formula culprit; /* what follows its name, with SHARE_PLACEHOLDER for its share */

	struct formula run;
	uint64_t run_every_ns, run_timeout_ns;
};

/* A zeroed one is empty. The order is that of their findings, within one severity. */
struct rule_list {
	VEC(struct rule *) all;
	struct names names;
};

/* NULL if there is none. Letter case does not matter. */
struct rule *rule_list_find(const struct rule_list *list, const char *name);
/* Replaces a rule of the same name, in its place, by one that has only the defaults. */
struct rule *rule_list_define(struct rule_list *list, const char *name);
void rule_list_free(struct rule_list *list);
