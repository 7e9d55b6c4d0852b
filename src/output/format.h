/* A log format turns one interval's tables into bytes. Each is a file of its own. */
#pragma once

#include "view/table.h"

struct logged_table {
	const char *pane;
	struct table *table;
};

typedef VEC(struct logged_table) logged_tables;

/* What is being logged. */
struct report {
	logged_tables tables; /* written at each interval */
	struct table *summary; /* written once, at a command's end; may be NULL */
	size_t pane_count;
	size_t width; /* 0 for no limit */
	const char *separator; /* of -x */
	const char *label; /* of --label; may be NULL */
	bool is_for_humans;
	size_t runs; /* that the summary is the mean of; 0 without -r */
	bool has_intervals; /* rather than one span for a whole command */

	char time[32]; /* the interval's end, in RFC 3339 */
	double elapsed; /* seconds since the start */
	uint64_t number; /* of writes before this one */
	bool begins_file; /* as it also does after logrotate */
	void *state; /* the format's own */
};

#define SUMMARY_PANE "summary"
#define LABEL_FIELD "label"

/* Only `name` and `write` are required. */
struct format {
	const char *name;
	bool has_one_table; /* the main one of one pane */
	size_t default_top; /* for tasks */
	bool replaces_file; /* each write stands alone, in place of the one before */
	/* Refuses what the format cannot hold, and gives the line that a file must begin with. */
	bool (*begin)(struct report *report, struct buffer *header, struct error *error);
	void (*write)(struct buffer *out, struct report *report, const logged_tables *list);
	/* Once, after all other writes. */
	void (*write_last)(struct buffer *out, struct report *report);
	void (*end)(struct report *report);
};

extern const struct format text_format, json_format, csv_format, perf_stat_format,
	prometheus_format, folded_format;

const struct format *format_find(const char *name, struct error *error);

void report_set_time(struct report *report, uint64_t wall_time_ns);

/* The fields that say what to bear in mind about a row. */
struct caveat {
	uint8_t mark;
	const char *name, *meaning;
};

extern const struct caveat caveats[3];

#define COUNTED_SUFFIX "_counted_pct"

/* The name of a field that goes with a column. It gains underscores until no column has it. */
char *format_derived_name(const columns *taken, const char *name, const char *suffix);

static inline double counted_percent(struct value value)
{
	return 100.0 * (WHOLE_SHARE - value.missed) / WHOLE_SHARE;
}

/* A whole number in full, or else 15 digits. It never follows the locale. */
void format_number(struct buffer *out, double number);
/* A JSON string of valid UTF-8, whatever the bytes were. */
void format_json_string(struct buffer *out, const char *text);
/* Valid UTF-8, with U+FFFD for control characters other than those in `allowed`. */
void format_plain_text(struct buffer *out, const char *text, const char *allowed);
