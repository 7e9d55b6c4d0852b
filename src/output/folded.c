/* Folded stacks, as flame-graph tools read them: [LABEL;]NAME;ROOT;...;LEAF WEIGHT */
#include "output/format.h"

/* A perf event that -e has added; or page faults' bytes; or else what the table is sorted by. */
static const struct column *weight_of(const struct table *table)
{
	const struct column *sorted =
		table->sort_column == NO_INDEX ? NULL : &table->columns.at[table->sort_column];

	return columns_last_perf_event(&table->columns)			    ?:
		       columns_find_event(&table->columns, "touched_bytes") ?:
		       sorted && sorted->event && !sorted->is_property	    ? sorted :
									      NULL;
}

static bool folded_begin(struct report *report, struct buffer *header, struct error *error)
{
	vec_for_each(logged, &report->tables) {
		if (logged->table->kind != ROWS_STACK || !weight_of(logged->table))
			return fail(
				error,
				"--format folded holds call paths and the event that they are "
				"sorted by; use it with -P allocations, profile, blocked or heap");
	}
	return true;
}

static struct value cell(const struct table *table, const char *name, size_t position)
{
	return table_cell(table, columns_find_exactly(&table->columns, name), position);
}

static void add_frame(struct buffer *out, const char *name)
{
	size_t start = out->len;

	format_plain_text(out, name, "");
	for (size_t i = start; i < out->len; i++)
		out->data[i] = out->data[i] == ';' ? ':' : out->data[i];
	buffer_putc(out, ';');
}

static void write_row(struct buffer *out, const struct report *report, const struct table *table,
		      size_t position)
{
	struct value comm = cell(table, "comm", position), stack = cell(table, "stack", position),
		     weight = table_cell(table, weight_of(table), position);

	if (stack.state != KNOWN || !value_is_true(weight))
		return;
	if (report->label)
		add_frame(out, report->label);
	if (comm.state == KNOWN)
		add_frame(out, comm.text);
	format_plain_text(out, stack.text, "");
	buffer_putc(out, ' ');
	format_number(out, weight.number);
	buffer_putc(out, '\n');
}

static void write_table(struct buffer *out, const struct report *report, const struct table *table)
{
	for (size_t position = 0; position < table->order.len; position++)
		write_row(out, report, table, position);
}

static bool weighs_level(const struct table *table)
{
	return weight_of(table)->event->spec->type == EVENT_LEVEL;
}

/* Those tools add up the lines that have the same stack, so intervals simply follow each other. */
static void folded_write(struct buffer *out, struct report *report, const logged_tables *list)
{
	vec_for_each(logged, list) {
		if (logged->table != report->summary && !weighs_level(logged->table))
			write_table(out, report, logged->table);
	}
}

/* A level would be added up too, so only its last values are written. */
static void folded_write_last(struct buffer *out, struct report *report)
{
	vec_for_each(logged, &report->tables) {
		if (weighs_level(logged->table))
			write_table(out, report, logged->table);
	}
}

const struct format folded_format = { .name = "folded",
				      .has_one_table = true,
				      .begin = folded_begin,
				      .write = folded_write,
				      .write_last = folded_write_last };
