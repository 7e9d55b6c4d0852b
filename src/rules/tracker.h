/* Follows one rule through the samples: what it reads, and the rows for which it holds. */
#pragma once

#include "rules/compiled_rule.h"
#include "rules/finding.h"

/* What all trackers have in common. */
struct tracking {
	struct engine *engine;
	bool is_thorough; /* no rule rests, and `when` is read whatever `watch` says */
	uint64_t start_ns; /* of the first interval, since the start or a jump in time */
	size_t samples; /* since then */
	uint64_t last_number; /* of a finding */
	findings ended; /* those that were shown; oldest first */
};

struct tracker {
	struct watcher watcher;
	struct tracking *tracking;
	const struct rule *rule;
	size_t index; /* of the rule */
	struct compiled_rule compiled;

	enum rule_stage stage; /* the last whose events are read */
	size_t samples_with_details;
	uint64_t watched_ns, held_ns; /* when `watch` and `when` last held; 0 if they have not */
	uint64_t tried_sample; /* the latest in which `when` was tried on all rows */
	bool is_up_late; /* it did not rest, for the sake of rows that were new */

	findings findings; /* oldest first, with those that have yet to begin */
	struct idmap index_by_slot;
};

/* If it fails, the tracker must still be freed. */
bool tracker_init(struct tracker *tracker, struct error *error);
void tracker_free(struct tracker *tracker);

/* After each interval. First this, for every tracker: it finds what holds, and who is to blame. */
void tracker_update(struct tracker *tracker);
/* Then, once `is_explained` is set: this decides which are shown, and what is to be read next. */
void tracker_settle(struct tracker *tracker);
/* Ends its findings. */
void tracker_forget(struct tracker *tracker);

/* Adds the reasons why it cannot see all that it should, or cannot blame. */
void tracker_add_obstacles(struct tracker *tracker, strings *to_finding, strings *to_blame);
