/* A log format turns one interval's tables into bytes. Each is a file of its own. */
#pragma once

#include "engine/view.h"

typedef VEC(struct view *) views;

/* What is being logged, and what a format keeps between intervals. */
struct report {
	views views;
	size_t width; /* 0 for no limit */
	char time[32]; /* the interval's end, in RFC 3339 */
	uint64_t number; /* of intervals before this one */
	VEC(size_t) column_widths; /* the text format's: of all tables, in order */
};

struct format {
	const char *name;
	void (*write)(struct buffer *out, struct report *report);
};

extern const struct format text_format, json_format;

const struct format *format_find(const char *name, struct error *error);

void report_set_time(struct report *report, uint64_t wall_time_ns);
void report_free(struct report *report);

/* A whole number in full, or else 15 digits. It never follows the locale. */
void format_number(struct buffer *out, double number);
/* A JSON string of valid UTF-8, whatever the bytes were. */
void format_json_string(struct buffer *out, const char *text);
