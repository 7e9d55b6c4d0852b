/*
 * The layout of perf stat -x: a line for each event, with no header and no quoting.
 *
 *	[time,] [row,] value, unit, event, [noise,] ns running, percent running,
 *	metric, its unit [,label]
 */
#include "base/clock.h"
#include "output/format.h"

#include <inttypes.h>

struct line {
	struct buffer *out;
	const char *separator;
	size_t runs;
};

static void add_separators(const struct line *line, int count)
{
	while (count--)
		buffer_puts(line->out, line->separator);
}

/* Nothing is quoted, so a separator in a name must go. */
static void add_outside_text(const struct line *line, const char *text)
{
	AUTO_BUFFER struct buffer plain = { 0 };

	format_plain_text(&plain, text, "");
	for (const char *rest = buffer_text(&plain); *rest;) {
		const char *after = text_after(rest, line->separator);
		bool starts_formula = rest == plain.data && strchr("=+-@", *rest);

		buffer_putc(line->out, after || *rest == '"' || starts_formula ? '_' : *rest);
		rest = after ?: rest + 1;
	}
}

/* CPU0, as with -A; nginx-812, as with --per-thread; the row's name; or else as in core0. */
static void add_row_name(const struct line *line, const struct table *table, size_t position)
{
	const struct row *row = table_row(table, position);
	bool is_named = false;

	if (table->kind == ROWS_SYSTEM)
		return;
	vec_for_each(column, &table->columns) {
		struct value name = table_cell(table, column, position);

		if (!column->is_key || column->unit != UNIT_TEXT)
			continue;
		buffer_puts(line->out, is_named ? "-" : "");
		is_named = true;
		if (name.state == KNOWN)
			add_outside_text(line, name.text);
	}
	if (!is_named)
		buffer_printf(line->out, "%s%" PRIu64,
			      table->kind == ROWS_CPU ? "CPU" : row_kind_name(table->kind),
			      row->id);
	else if (row_kind_is_task(table->kind) && !row_is_exited_group(row))
		buffer_printf(line->out, "-%" PRIu64, row->id);
	add_separators(line, 1);
}

/* perf shows its two clocks in milliseconds, and its three times in nanoseconds. */
static const char *add_value(const struct line *line, const struct column *column,
			     struct value value)
{
	const struct event_spec *spec = column->event->spec;
	bool is_clock = (spec->flags & EVENT_MULTIPLEXED) && spec->unit == UNIT_NANOSECONDS;
	bool is_time = spec->type == EVENT_COUNTER && spec->unit == UNIT_SECONDS;

	if (value.state == UNKNOWN_UNSUPPORTED)
		buffer_puts(line->out, "<not supported>");
	else if (value.state != KNOWN)
		buffer_puts(line->out, "<not counted>");
	else if (is_clock || (spec->flags & EVENT_PMU_SCALE))
		buffer_printf(line->out, "%.2f", value.number / (is_clock ? NS_PER_MS : 1));
	else
		format_number(line->out,
			      is_time ? round(value.number * NS_PER_SECOND) : value.number);
	if (is_clock || is_time)
		return is_clock ? "msec" : "ns";
	return spec->unit == UNIT_COUNT ? "" : column->unit_name;
}

/* With -r, perf has a field after the name: the standard error, as a share of the mean. */
static void add_noise(const struct line *line, const struct table *table,
		      const struct column *column)
{
	struct value mean = table_cell(table, column, 0),
		     deviation = table_cell(table, column + 1, 0);

	add_separators(line, 1);
	if (deviation.state == KNOWN)
		buffer_printf(line->out, "%.2f%%",
			      deviation.number == 0 ?
				      0 :
				      100 * deviation.number / sqrt((double)line->runs) /
					      fabs(mean.number));
}

static void add_event(const struct line *line, const struct table *table,
		      const struct column *column, size_t position)
{
	struct value value = table_cell(table, column, position);
	const char *unit = add_value(line, column, value), *separator = line->separator;
	/* perf too says in the name when it could count only user mode. */
	const char *modifier = !(value.marks & MARK_USER_ONLY) ? "" :
			       strpbrk(column->name, ":/")     ? "u" :
								 ":u";
	uint64_t running_ns =
		frame_running_ns(table->frame, (struct need){ column->event, table->kind },
				 table_slot(table, position));

	buffer_printf(line->out, "%s%s%s%s%s", separator, unit, separator, column->name, modifier);
	if (line->runs > 1)
		add_noise(line, table, column);
	buffer_printf(line->out, "%s%" PRIu64 "%s%.2f", separator,
		      value.state == KNOWN ? running_ns : 0, separator,
		      value.state == UNKNOWN_NOT_COUNTED ? 0 : counted_percent(value));
	add_separators(line, 2);
}

static void add_metric(const struct line *line, const struct column *column, struct value value)
{
	add_separators(line, 5 + (line->runs > 1));
	if (value.state == KNOWN)
		format_number(line->out, value.number);
	add_separators(line, 1);
	if (column->unit != UNIT_COUNT && *column->unit_name) {
		add_outside_text(line, column->unit_name);
		buffer_putc(line->out, ' ');
	}
	add_outside_text(line, column->name);
}

static void write_table(const struct line *line, const struct report *report,
			const struct table *table)
{
	vec_for_each(column, &table->columns) {
		if (column->is_property || column->is_deviation)
			continue;
		for (size_t position = 0; position < table->order.len; position++) {
			if (report->has_intervals)
				buffer_printf(line->out, "%16.9f%s", report->elapsed,
					      line->separator);
			add_row_name(line, table, position);
			if (column->event)
				add_event(line, table, column, position);
			else
				add_metric(line, column, table_cell(table, column, position));
			add_separators(line, !!report->label);
			add_outside_text(line, report->label ?: "");
			buffer_putc(line->out, '\n');
		}
	}
}

static void perf_stat_write(struct buffer *out, struct report *report, const logged_tables *list)
{
	vec_for_each(logged, list) {
		/* Nor does perf stat -I end with totals. */
		if (logged->table != report->summary || !report->has_intervals)
			write_table(&(struct line){ out, report->separator, report->runs }, report,
				    logged->table);
	}
}

const struct format perf_stat_format = { .name = "perf", .write = perf_stat_write };
