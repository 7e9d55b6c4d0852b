/* A histogram of one row's buckets, added up over the intervals that it is given. */
#pragma once

#include "view/table.h"

/* A zeroed one is empty. */
struct histogram {
	VEC(double) counts; /* of the table's buckets, in the order of their columns */
	double seconds;
};

static inline bool column_is_bucket(const struct column *column)
{
	return column->event && (column->event->spec->flags & EVENT_BUCKET);
}

void histogram_record(struct histogram *histogram, const struct table *table, size_t position);
/* The fewest lines in which it can be drawn; 0 if the table has no buckets. */
int histogram_least_lines(const struct table *table);
/* Draws from line `y` on, in at most so many lines. Returns the next free line. */
int histogram_draw(const struct histogram *histogram, const struct table *table, int y, int lines);
