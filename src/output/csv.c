/* CSV as in RFC 4180: JSON's fields under one header. */
#include "output/destination.h"
#include "output/format.h"

/* A spreadsheet takes a cell that begins with one of these for a formula. */
#define FORMULA_STARTS "=+-@\t\r"

/* The header is the union of the tables' fields, and cannot grow later. */
struct layout {
	struct names names; /* of columns */
	struct names multiplexed; /* those among them that need a field for their share */
	uint8_t marks; /* that some value usually can have */
	bool tells_of_other_marks; /* on standard error, once */
};

static void add_text(struct buffer *out, const char *text)
{
	AUTO_BUFFER struct buffer plain = { 0 };
	const char *first = text + strspn(text, " ");

	if (*first && strchr(FORMULA_STARTS, *first))
		buffer_putc(&plain, '\'');
	format_plain_text(&plain, text, "\t\r\n");
	/* Some locales' spreadsheets also split at semicolons. */
	if (!strpbrk(buffer_text(&plain), ",;\"\t\r\n")) {
		buffer_puts(out, buffer_text(&plain));
		return;
	}
	buffer_putc(out, '"');
	for (const char *byte = plain.data; *byte; byte++)
		buffer_repeat(out, *byte, *byte == '"' ? 2 : 1);
	buffer_putc(out, '"');
}

static void add_possible_caveats(struct layout *layout, const struct table *table,
				 const struct column *column)
{
	layout->marks |= query_possible_marks(&column->query, &table->engine->target);
	if (query_needs_flag(&column->query, EVENT_SHARES_PMU) && !column->is_deviation)
		names_add(&layout->multiplexed, column->name);
}

static void add_columns(struct layout *layout, const struct table *table)
{
	for (int is_key = true; is_key >= false; is_key--) {
		vec_for_each(column, &table->columns) {
			if (column->is_key != is_key)
				continue;
			names_add(&layout->names, column->name);
			add_possible_caveats(layout, table, column);
		}
	}
}

static bool csv_begin(struct report *report, struct buffer *header, struct error *error)
{
	struct layout *layout = report->state = NEW(struct layout);

	if (report->pane_count > 1)
		return fail(
			error,
			"CSV has one header, so it holds one pane; name one with -P, or use -j");
	vec_for_each(logged, &report->tables)
		add_columns(layout, logged->table);
	if (report->summary)
		add_columns(layout, report->summary);

	/* A command's report is on standard error itself. */
	layout->tells_of_other_marks = !report->summary;
	buffer_puts(header, FIRST_FIELDS);
	buffer_puts(header, report->label ? "," LABEL_FIELD : "");
	vec_for_each(name, &layout->names.list) {
		buffer_putc(header, ',');
		add_text(header, *name);
	}
	vec_for_each(name, &layout->multiplexed.list) {
		AUTO_BUFFER struct buffer field = { 0 };

		/* As format_derived_name, but among the columns of all the tables. */
		buffer_printf(&field, "%s" COUNTED_SUFFIX, *name);
		while (names_find(&layout->names, field.data) != NO_INDEX)
			buffer_putc(&field, '_');
		buffer_putc(header, ',');
		add_text(header, field.data);
	}
	array_for_each(caveat, caveats) {
		if (layout->marks & caveat->mark)
			buffer_printf(header, ",%s", caveat->name);
	}
	buffer_puts(header, "\r\n");
	return true;
}

/* Unknown also where the table has no such column. */
static struct value cell_named(const struct table *table, const char *name, size_t position,
			       bool *is_text)
{
	const struct column *column = columns_find_exactly(&table->columns, name);

	*is_text = column && column->unit == UNIT_TEXT;
	return column ? table_cell(table, column, position) : value_unknown(UNKNOWN_INAPPLICABLE);
}

static void write_row(struct buffer *out, const struct report *report,
		      const struct logged_table *logged, size_t position)
{
	struct layout *layout = report->state;
	uint8_t marks = 0;
	bool is_text;

	buffer_printf(out, "%s,", report->time);
	format_number(out, table_row_seconds(logged->table, position));
	buffer_putc(out, ',');
	add_text(out, logged->pane);
	if (report->label) {
		buffer_putc(out, ',');
		add_text(out, report->label);
	}
	vec_for_each(name, &layout->names.list) {
		struct value value = cell_named(logged->table, *name, position, &is_text);

		buffer_putc(out, ',');
		if (value.state != KNOWN)
			continue;
		marks |= value.marks;
		if ((value.marks & ~layout->marks & MARK_ESTIMATE) &&
		    layout->tells_of_other_marks) {
			complain("%s: some values are estimates, for which this header has no "
				 "field; "
				 "-j marks each",
				 *name);
			layout->tells_of_other_marks = false;
		}
		if (is_text)
			add_text(out, value.text);
		else
			format_number(out, value.number);
	}
	vec_for_each(name, &layout->multiplexed.list) {
		struct value value = cell_named(logged->table, *name, position, &is_text);

		buffer_putc(out, ',');
		if (value.state == KNOWN)
			buffer_printf(out, "%.2f", counted_percent(value));
	}
	array_for_each(caveat, caveats) {
		if (layout->marks & caveat->mark)
			buffer_puts(out, marks & caveat->mark ? ",true" : ",");
	}
	buffer_puts(out, "\r\n");
}

static void csv_write(struct buffer *out, struct report *report, const logged_tables *list)
{
	vec_for_each(logged, list) {
		for (size_t position = 0; position < logged->table->order.len; position++)
			write_row(out, report, logged, position);
	}
}

static void csv_end(struct report *report)
{
	struct layout *layout = report->state;

	names_free(&layout->names);
	names_free(&layout->multiplexed);
	free(layout);
}

const struct format csv_format = {
	.name = "csv", .has_one_table = true, .begin = csv_begin, .write = csv_write, .end = csv_end
};
