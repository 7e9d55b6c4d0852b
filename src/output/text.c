/* Aligned text. Every line carries its time, so that grep's results do too. */
#include "output/format.h"
#include "view/cell.h"

#define GAP 2
/* Wide enough that a series seldom has to widen, and so repeat its headings. */
#define SERIES_WIDTH 11
#define SHORT_SERIES_WIDTH 7
#define SUMMARY_VALUE_WIDTH 16
/* From a summary's value to its deviation, which leaves room for the unit. */
#define DEVIATION_OFFSET 36
#define SHORT_DEVIATION_OFFSET 20

/* A table's cells, formatted once so that they can be measured before they are written. */
struct page {
	const struct table *table;
	bool is_for_humans;
	size_t *widths; /* by column */
	struct buffer texts; /* each ends in NUL */
	VEC(uint32_t) cell_widths;
};

static void page_free(struct page *page)
{
	buffer_free(&page->texts);
	vec_free(&page->cell_widths);
}

/* Events are exact. A formula's digits past the fourth are noise. */
static void format_measure(struct buffer *out, const struct column *column, double number)
{
	double size = fabs(number);

	if (column->unit == UNIT_PERCENT && number == 0) /* most rows' are, and printf is slow */
		buffer_puts(out, "0.00");
	else if (column->unit == UNIT_PERCENT ||
		 (!column->event && number != trunc(number) && size >= 0.1))
		buffer_printf(out, "%.*f", size < 1000 || column->unit == UNIT_PERCENT ? 2 : 0,
			      number + 0.0);
	else if (!column->event && number != trunc(number))
		buffer_printf(out, "%.3g", number);
	else
		format_number(out, number);
}

static void add_cell(struct page *page, const struct column *column, struct value value)
{
	struct buffer *out = &page->texts;
	size_t start = out->len, width;

	if (value.state == KNOWN && column->unit == UNIT_TEXT) {
		width = text_printable(out, value.text, SIZE_MAX);
	} else if (value.state == KNOWN && page->is_for_humans) {
		width = text_printable(out, cell_format(value, column->unit).text, SIZE_MAX);
	} else if (value.state == KNOWN) {
		buffer_puts(out, value.marks & MARK_ESTIMATE ? "~" : "");
		format_measure(out, column, value.number);
		buffer_puts(out, value.marks & MARK_PARTIAL ? "+" : "");
		if (value.missed)
			buffer_printf(out, "(%d%%)", (int)counted_percent(value));
		width = out->len - start;
	} else {
		width = text_printable(out, "-", 1);
	}
	buffer_putc(out, '\0');
	vec_push(&page->cell_widths, width);
}

static void add_row_cell(struct page *page, const struct column *column, size_t position)
{
	AUTO_BUFFER struct buffer name = { 0 };

	add_cell(page, column, table_cell_to_show(page->table, column, position, false, &name));
}

/* The headings are the first row. Columns widen as needed, and never narrow again. */
static void fill_page(struct page *page)
{
	const struct table *table = page->table;

	for (size_t line = 0; line <= table->order.len; line++) {
		for (size_t i = 0; i < table->columns.len; i++) {
			const struct column *column = &table->columns.at[i];

			if (column->keys_only)
				continue;
			if (line)
				add_row_cell(page, column, line - 1);
			else
				add_cell(page, &(struct column){ .unit = UNIT_TEXT },
					 (struct value){ .text = column->name, .state = KNOWN });
			page->widths[i] = MAX(page->widths[i], *vec_last(&page->cell_widths));
		}
	}
}

static void write_line(struct buffer *out, const struct page *page, const struct report *report,
		       bool is_heading, const char **text, const uint32_t **cell_width)
{
	const char *time = is_heading ? "time" : report->time;
	size_t limit = report->width ?: SIZE_MAX, edge = strlen(report->time);
	size_t used = text_printable(out, time, strlen(time) <= limit ? limit : 0);

	if (report->label && edge + GAP < limit) {
		buffer_repeat(out, ' ', edge + GAP - used);
		used = edge + GAP +
		       text_fit(out, is_heading ? LABEL_FIELD : report->label, limit - edge - GAP);
	}
	edge += report->label ? GAP + MAX(text_width(report->label), strlen(LABEL_FIELD)) : 0;
	for (size_t i = 0; i < page->table->columns.len; i++) {
		const struct column *column = &page->table->columns.at[i];
		bool is_text = column->unit == UNIT_TEXT;
		size_t start;

		if (column->keys_only)
			continue;
		start = edge + GAP + (is_text ? 0 : page->widths[i] - **cell_width);
		edge += GAP + page->widths[i];
		/* A text may be cut, but a number is whole or absent. */
		if (is_text ? start < limit : edge <= limit) {
			AUTO_FREE char *end = column_is_path(column) && report->width ?
						      text_keep_end(*text, limit - start) :
						      NULL;

			buffer_repeat(out, ' ', start - used);
			used = start + text_fit(out, end ?: *text, limit - start);
		}
		*text += strlen(*text) + 1;
		++*cell_width;
	}
	buffer_putc(out, '\n');
}

static void write_table(struct buffer *out, const struct report *report, const struct table *table,
			size_t *widths, bool has_headings, bool is_series)
{
	struct page page = { table, report->is_for_humans, widths };
	AUTO_FREE size_t *widths_before = xcalloc(table->columns.len, sizeof(*widths));
	const uint32_t *cell_width;
	size_t start = out->len;
	const char *text;

	memcpy(widths_before, widths, table->columns.len * sizeof(*widths));
	for (size_t i = 0; is_series && i < table->columns.len; i++)
		widths[i] =
			MAX(widths[i], report->is_for_humans ? SHORT_SERIES_WIDTH : SERIES_WIDTH);
	fill_page(&page);
	text = page.texts.data;
	cell_width = page.cell_widths.at;
	write_line(out, &page, report, true, &text, &cell_width);
	if (has_headings &&
	    memcmp(widths_before, widths, table->columns.len * sizeof(*widths)) == 0)
		buffer_truncate(out, start);
	for (size_t position = 0; position < table->order.len; position++)
		write_line(out, &page, report, false, &text, &cell_width);
	page_free(&page);
}

static void add_summary_value(struct buffer *out, const struct report *report,
			      const struct column *column, struct value value, int width)
{
	bool is_abbreviated = report->is_for_humans && cell_shows_unit(column->unit);
	bool has_unit = value.state == KNOWN && column->unit != UNIT_COUNT && *column->unit_name &&
			!is_abbreviated;
	struct page page = { .is_for_humans = report->is_for_humans };

	add_cell(&page, column, value);
	buffer_printf(out, " %*s%s", width, page.texts.data, has_unit ? " " : "");
	text_printable(out, has_unit ? column->unit_name : "", SIZE_MAX);
	if (has_unit && column->unit == UNIT_BYTES && value.number >= 0x1p20 &&
	    !column->is_deviation)
		buffer_printf(out, " (%.1f MiB)", value.number / 0x1p20);
	page_free(&page);
}

/* It follows its figure on that line, at `column_start` in the buffer or later. */
static void add_deviation(struct buffer *out, const struct report *report,
			  const struct table *table, const struct column *column,
			  size_t column_start)
{
	struct value deviation = table_cell(table, column, 0),
		     mean = table_cell(table, column - 1, 0);

	if (deviation.state != KNOWN)
		return;
	buffer_repeat(out, ' ', column_start > out->len ? column_start - out->len : 0);
	buffer_puts(out, "  stddev");
	add_summary_value(out, report, column, deviation, 0);
	if (mean.number != 0)
		buffer_printf(out, " (%.1f%%)", 100 * deviation.number / fabs(mean.number));
}

/* One line for each column, as perf stat and time -v have it. */
static void write_summary(struct buffer *out, const struct report *report,
			  const struct table *table)
{
	size_t name_width = 0, value_start = 0;

	vec_for_each(column, &table->columns)
		name_width = MAX(name_width, column->is_deviation ? 0 : text_width(column->name));
	buffer_printf(out, "\n# " SUMMARY_PANE ": counters are totals, and levels are peaks%s",
		      report->runs ? "; each is the mean of the runs" : "");
	if (report->label) {
		buffer_printf(out, "\n%-*s %*s", (int)name_width, LABEL_FIELD,
			      MAX(SUMMARY_VALUE_WIDTH - (int)text_width(report->label), 0), "");
		text_printable(out, report->label, SIZE_MAX);
	}
	vec_for_each(column, &table->columns) {
		if (column->is_deviation) {
			add_deviation(out, report, table, column,
				      value_start + (report->is_for_humans ?
							     SHORT_DEVIATION_OFFSET :
							     DEVIATION_OFFSET));
			continue;
		}
		buffer_putc(out, '\n');
		buffer_repeat(out, ' ', name_width - text_printable(out, column->name, SIZE_MAX));
		value_start = out->len;
		add_summary_value(out, report, column, table_cell(table, column, 0),
				  SUMMARY_VALUE_WIDTH);
	}
	buffer_putc(out, '\n');
}

struct text_log {
	VEC(size_t) widths; /* of all tables' columns, in order */
	bool has_tables; /* in the file so far */
};

static bool text_begin(struct report *report, struct buffer *header, struct error *error)
{
	report->state = NEW(struct text_log);
	return true;
}

/* Among several tables, one that its own pane has emptied still says that it is there. */
static bool is_left_out(const struct table *table, const logged_tables *list)
{
	return !table->order.len && (list->len == 1 || table_is_narrowed(table));
}

static void text_write(struct buffer *out, struct report *report, const logged_tables *list)
{
	struct text_log *log = report->state;
	size_t end_column = 0;

	log->has_tables &= !report->begins_file;
	vec_for_each(logged, list) {
		const struct table *table = logged->table;
		/* One row an interval runs on under its headings, like vmstat's. */
		bool is_series = list->len == 1 && table->kind == ROWS_SYSTEM;

		if (table == report->summary) {
			write_summary(out, report, table);
			continue;
		}
		end_column += table->columns.len;
		if (is_left_out(table, list))
			continue;
		if (!is_series && log->has_tables)
			buffer_putc(out, '\n');
		if (list->len > 1) {
			AUTO_FREE char *title =
				xasprintf("# %s: %s", logged->pane, row_kind_name(table->kind));

			text_fit(out, title, report->width ?: SIZE_MAX);
			buffer_putc(out, '\n');
		}
		vec_grow(&log->widths, end_column);
		write_table(out, report, table, &log->widths.at[end_column - table->columns.len],
			    is_series && log->has_tables, is_series);
		log->has_tables = true;
	}
}

static void text_end(struct report *report)
{
	struct text_log *log = report->state;

	vec_free(&log->widths);
	free(log);
}

const struct format text_format = {
	.name = "text", .begin = text_begin, .write = text_write, .end = text_end
};
