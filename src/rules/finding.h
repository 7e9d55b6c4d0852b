/* A row for which a rule's condition holds, or held. */
#pragma once

#include "model/finding_events.h"
#include "rules/blame.h"

struct finding {
	const struct rule *rule;
	size_t rule_index; /* in the order of definition */
	uint64_t number; /* the id of its own row */
	/* The subject's row. */
	uint64_t row_id;
	uint32_t slot, serial;

	uint64_t first_ns, last_ns; /* the start of the first interval in which it held, and the
				       end of the latest */
	uint64_t first_wall_ns;
	size_t samples; /* in which it held */
	bool began_earlier; /* perhaps, since it has held ever since the rules started */

	bool holds; /* in the latest interval */
	bool has_begun; /* it has held for as long as its rule asks */
	bool is_explained; /* by another finding, which is its cause */
	bool is_shown; /* it has begun, is not explained, and is among its rule's `top` */
	uint64_t shown_ns; /* in all */
	bool has_ended;
	bool has_run; /* its rule's program */

	/* As of the latest interval in which it held. They may be NULL until it is shown. */
	char *subject, *text, *figures;
	struct culprit culprit;
	struct suspects suspects;
};

typedef VEC(struct finding *) findings;

void finding_free(struct finding *finding);

/* One of its events. A text lives in `storage`, or as long as the finding is not updated. */
struct value finding_value(const struct finding *finding, enum finding_part part,
			   struct buffer *storage);
/* The end of its message, from the space after the text; or empty. The caller frees it. */
char *finding_describe_culprit(const struct finding *finding);
/* As in "from 2026-12-25 03:14:15, for 2m10s". The caller frees it. */
char *finding_describe_time(const struct finding *finding);
/* For qsort. The worst come first. */
int finding_compare(const void *first, const void *second);

static inline uint64_t finding_last_wall_ns(const struct finding *finding)
{
	return finding->first_wall_ns + (finding->last_ns - finding->first_ns);
}

/* Makes the frame's finding rows be these, in this order of rank. */
void findings_fill_frame(const findings *list, struct frame *frame);
