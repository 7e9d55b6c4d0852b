/* A value is a number or a text, or else it is unknown and says why. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

/* The order means nothing, but recordings store these numbers: add new ones at the end. */
enum value_state {
	UNKNOWN_YET, /* first, so that zeroed memory is never a number */
	KNOWN,
	UNKNOWN_DENIED,
	UNKNOWN_UNSUPPORTED,
	UNKNOWN_DISABLED,
	UNKNOWN_UNRECORDED,
	UNKNOWN_UNREADABLE,
	UNKNOWN_BLOCKED,
	UNKNOWN_NOT_COUNTED,
	UNKNOWN_RESET,
	UNKNOWN_GONE,
	UNKNOWN_INAPPLICABLE,
	UNKNOWN_UNDEFINED,
	UNKNOWN_TOO_COSTLY,
	UNKNOWN_NO_LIMIT,
	VALUE_STATES,
};

/* Whether a source failed to get the value, and will fail again unless something is mended. */
static inline bool value_state_is_lasting_failure(enum value_state state)
{
	return state == UNKNOWN_DENIED || state == UNKNOWN_UNSUPPORTED ||
	       state == UNKNOWN_DISABLED || state == UNKNOWN_UNRECORDED ||
	       state == UNKNOWN_UNREADABLE;
}

/* Whether a source failed to get the value. It then usually has a note that says more. */
static inline bool value_state_is_failure(enum value_state state)
{
	return value_state_is_lasting_failure(state) || state == UNKNOWN_BLOCKED ||
	       state == UNKNOWN_NOT_COUNTED;
}

/* What to bear in mind about a known value. Marks spread through arithmetic. */
enum value_mark {
	MARK_PARTIAL = 1 << 0, /* a sum that lacks some of its rows */
	MARK_ESTIMATE = 1 << 1,
	MARK_OLD = 1 << 2, /* read in an earlier refresh */
	MARK_USER_ONLY = 1 << 3, /* kernel mode could not be counted */
};

#define WHOLE_SHARE 10000

struct value {
	union {
		double number;
		const char *text;
		uint64_t bits;
	};
	uint8_t state;
	uint8_t marks;
	/* How much of the interval a multiplexed counter missed, out of WHOLE_SHARE. */
	uint16_t missed;
} PACKED;

static inline bool value_is_plain(const struct value *value)
{
	return value->state == KNOWN && !value->marks && !value->missed;
}

enum unit {
	UNIT_NONE,
	UNIT_ID, /* a number that names something: never abbreviated */
	UNIT_TEXT,
	UNIT_COUNT,
	UNIT_PER_SECOND,
	UNIT_BYTES,
	UNIT_BYTES_PER_SECOND,
	UNIT_NANOSECONDS,
	UNIT_SECONDS,
	UNIT_PERCENT,
};

static inline struct value value_of(double number)
{
	return (struct value){ .number = number, .state = KNOWN };
}

static inline struct value value_unknown(enum value_state reason)
{
	return (struct value){ .state = reason };
}

static inline bool value_is_true(struct value value)
{
	return value.state == KNOWN && value.number != 0;
}

/* Texts are the same only if they are at the same address. */
static inline bool value_is_same(struct value a, struct value b)
{
	return a.bits == b.bits && a.state == b.state && a.marks == b.marks && a.missed == b.missed;
}

/* Passes the caveats of an ingredient on to a result. */
static inline void value_inherit(struct value *result, struct value ingredient)
{
	result->marks |= ingredient.marks;
	if (ingredient.missed > result->missed)
		result->missed = ingredient.missed;
}

/* For users, where nothing more exact is known. */
const char *value_state_reason(enum value_state state);
const char *unit_name(enum unit unit);
/* UNIT_NONE for a name that evtop has no special way to show. */
enum unit unit_from_name(const char *name);
