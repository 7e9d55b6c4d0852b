#include "metrics/value.h"

#include "base/alloc.h"

static const char *const state_names[] = {
	[UNKNOWN_YET] = "not measured yet",
	[KNOWN] = "known",
	[UNKNOWN_DENIED] = "not permitted",
	[UNKNOWN_UNSUPPORTED] = "not supported",
	[UNKNOWN_DISABLED] = "switched off",
	[UNKNOWN_UNRECORDED] = "not recorded",
	[UNKNOWN_UNREADABLE] = "unreadable",
	[UNKNOWN_BLOCKED] = "the read is blocked",
	[UNKNOWN_NOT_COUNTED] = "not counted",
	[UNKNOWN_RESET] = "the counter was reset",
	[UNKNOWN_GONE] = "gone",
	[UNKNOWN_INAPPLICABLE] = "does not apply",
	[UNKNOWN_UNDEFINED] = "undefined, as after a division by zero",
};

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

const char *value_state_name(enum value_state state)
{
	return state_names[state];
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
