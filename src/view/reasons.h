/* Gathers the columns or rules that are affected by each reason, so that it is told once. */
#pragma once

#include "base/text.h"

struct affected {
	const char *table; /* NULL in a log; it must outlive the reasons */
	char *name; /* NULL for all of the table */
};

struct reason {
	char *text;
	VEC(struct affected) affected;
	bool must_stay; /* without it, the screen would mislead */
};

/* A zeroed one is empty. */
typedef VEC(struct reason) reasons;

#define AUTO_REASONS __attribute__((cleanup(reasons_free)))

/* The result lasts until the next is added. */
struct reason *reasons_add(reasons *all, const char *text, const char *table, const char *name);
void reasons_add_all(reasons *all, const reasons *more);
void reasons_free(reasons *all);

/* For logs: adds "PREFIX NAME, NAME: reason" for each, unless the notes have it. */
void reasons_write(const reasons *all, const char *prefix, strings *notes);
/* For the screen: "reason (processes: RSS, PSS)", with at most so many names for each table. */
char *reason_describe(const struct reason *reason, size_t most_names);
