/* The events of finding rows. No source measures them: the rules fill them in. */
#pragma once

#include "model/event_spec.h"

/* The `part` of each, and its index. */
enum finding_part {
	FINDING_RULE,
	FINDING_SUBJECT,
	FINDING_SEVERITY,
	FINDING_SINCE,
	FINDING_DURATION,
	FINDING_TEXT,
	FINDING_CULPRIT_PID,
	FINDING_CULPRIT,
	FINDING_CULPRIT_PCT,
	FINDING_MESSAGE,
	FINDING_FIGURES,
	FINDING_ADVICE,
	FINDING_RANK,
	FINDING_BEGAN,
	FINDING_ENDED,
	FINDING_PARTS,
};

extern const struct event_spec finding_events[FINDING_PARTS];
