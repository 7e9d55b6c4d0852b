/* Which kinds of row an event can appear on, and where its values there come from. */
#pragma once

#include "model/events.h"
#include "model/target.h"

/*
 * The kind of row that an event's values on `kind` come from: `kind` itself if
 * they are measured there, ROWS_NONE if it cannot have them.
 */
enum row_kind event_origin(const struct event *event, enum row_kind kind,
			   const struct target *target);
/* Every mark that its values there can have. */
uint8_t event_possible_marks(const struct event *event, enum row_kind kind,
			     const struct target *target);
/* Explains a ROWS_NONE, and names what would work. */
void event_explain_refusal(const struct event *event, enum row_kind kind,
			   const struct target *target, struct error *error);
/* Appends the names of the kinds that an event can appear on. */
void event_list_kinds(const struct event *event, strings *names);

/* Whether the sums on these rows leave out the rows that are outside the target. */
static inline bool sums_only_target(enum row_kind kind, const struct target *target)
{
	/* A cgroup's own readings are of all its processes, so the sums beside them must be too. */
	if (row_kind_is(kind, KIND_NESTED))
		return target_is_whole_cgroups(target);
	return kind == ROWS_SYSTEM || row_kind_is(kind, KIND_GROUP);
}
/* Adds the events and metrics that tell of a process what this one tells of the machine. */
void event_list_counterparts(const struct event *event, strings *names);
