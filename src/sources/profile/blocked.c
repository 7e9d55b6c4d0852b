/* The profile of blocked time: where threads sleep. */
#include "sources/profile/profile_kind.h"

/* clang-format off */
const struct profile_kind blocked_profile = {
	.specs = {
		{ "stack_blocked_time", "BLOCKED", EVENT_COUNTER, UNIT_NANOSECONDS, ON_STACK,
		  .description = "Time that threads slept, neither running nor waiting for a CPU",
		  .flags = EVENT_OF_ANY_TARGET, .marks = MARK_ESTIMATE | MARK_PARTIAL },
		{ "wait_kind", "KIND", EVENT_PROPERTY, UNIT_TEXT, ON_STACK, PART_WAIT_KIND,
		  .description = "lock, disk, network, pipe, timer, child, poll, condition, signal, "
				 "terminal, stopped or other",
		  .flags = EVENT_OF_ANY_TARGET },
	},
	.collector = COLLECTOR(sleep_collector),
};
/* clang-format on */
