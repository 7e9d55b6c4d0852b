/* Values as short text for people: three digits and a unit. */
#pragma once

#include "metrics/value.h"

struct cell {
	char text[48];
};

/* "-" if unknown; "~" before an estimate; "+" after a partial sum; a multiplexed share. */
struct cell cell_format(struct value value, enum unit unit);

/* The same for a sentence, where no title gives the unit: "93%", "1.20G/s". */
struct cell cell_format_in_words(struct value value, enum unit unit);

/* A width that most values of the unit fit in. */
int cell_usual_width(enum unit unit);

/* Whether the number's suffix says what it is, as in 3.5M or 20ms. */
static inline bool cell_shows_unit(enum unit unit)
{
	return unit == UNIT_BYTES || unit == UNIT_SECONDS || unit == UNIT_NANOSECONDS;
}
