#include "output/format.h"

#include "base/clock.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

static const struct format *const formats[] = { &text_format, &json_format };

const struct format *format_find(const char *name, struct error *error)
{
	AUTO_STRINGS strings names = { 0 };
	AUTO_FREE char *list = NULL;

	array_for_each(format, formats) {
		if (strcasecmp(name, (*format)->name) == 0)
			return *format;
		strings_add(&names, (*format)->name);
	}
	list = strings_join(&names, ", ");
	error_set(error, "--format: unknown format '%s'; the formats are %s", name, list);
	return NULL;
}

void report_set_time(struct report *report, uint64_t wall_time_ns)
{
	struct timespec time = ns_to_timespec(wall_time_ns);
	struct tm utc;
	size_t length =
		strftime(report->time, sizeof(report->time), "%FT%T", gmtime_r(&time.tv_sec, &utc));

	snprintf(report->time + length, sizeof(report->time) - length, ".%03dZ",
		 (int)(time.tv_nsec / NS_PER_MS));
}

void report_free(struct report *report)
{
	vec_for_each(view, &report->views)
		view_free(*view);
	vec_free(&report->views);
	vec_free(&report->column_widths);
}

void format_number(struct buffer *out, double number)
{
	if (number == trunc(number) && fabs(number) < 0x1p63)
		buffer_printf(out, "%" PRId64, (int64_t)number);
	else
		buffer_printf(out, "%.15g", number);
}

static int append(const char *bytes, size_t length, void *out)
{
	buffer_add(out, bytes, length);
	return 0;
}

void format_json_string(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer valid = { 0 };
	json_t *string;

	text_valid_utf8(&valid, text);
	string = json_string(buffer_text(&valid)) ?: json_null();
	/* As \u escapes, the C1 controls cannot reach a terminal that the log is shown on. */
	json_dump_callback(string, append, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	json_decref(string);
}
