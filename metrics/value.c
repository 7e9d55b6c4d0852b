#include "metrics/value.h"

#include "base/alloc.h"

/* clang-format off */
static const char *const state_reasons[] = {
	[UNKNOWN_YET] = "not measured yet: there have been too few readings",
	[KNOWN] = "known",
	[UNKNOWN_DENIED] = "not permitted; see evtop --doctor",
	[UNKNOWN_UNSUPPORTED] = "this kernel does not report it",
	[UNKNOWN_DISABLED] = "switched off; see evtop --doctor",
	[UNKNOWN_UNRECORDED] = "not recorded",
	[UNKNOWN_UNREADABLE] = "its file could not be read, or held no possible value",
	[UNKNOWN_BLOCKED] = "the read is blocked",
	[UNKNOWN_NOT_COUNTED] = "not counted: no counter was running for the row",
	[UNKNOWN_RESET] = "its counter fell, as after a reset",
	[UNKNOWN_GONE] = "the task has ended, or what it measures is not there",
	[UNKNOWN_INAPPLICABLE] = "nothing to measure, as for a kernel thread or an ended process",
	[UNKNOWN_UNDEFINED] = "undefined, as after a division by zero",
	[UNKNOWN_TOO_COSTLY] = "the regular expression takes too many steps; simplify it",
	[UNKNOWN_NO_LIMIT] = "no limit",
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(state_reasons) == VALUE_STATES, "each unknown value needs a reason");

static const char *const unit_names[] = {
	[UNIT_NONE] = "",
	[UNIT_ID] = "id",
	[UNIT_TEXT] = "text",
	[UNIT_COUNT] = "count",
	[UNIT_PER_SECOND] = "/s",
	[UNIT_BYTES] = "bytes",
	[UNIT_BYTES_PER_SECOND] = "bytes/s",
	[UNIT_NANOSECONDS] = "ns",
	[UNIT_SECONDS] = "s",
	[UNIT_PERCENT] = "%",
};

const char *value_state_reason(enum value_state state)
{
	return state_reasons[state];
}

const char *unit_name(enum unit unit)
{
	return unit_names[unit];
}

enum unit unit_from_name(const char *name)
{
	for (enum unit unit = UNIT_COUNT; unit < ARRAY_SIZE(unit_names); unit++) {
		if (strcasecmp(name, unit_names[unit]) == 0)
			return unit;
	}
	return UNIT_NONE;
}
