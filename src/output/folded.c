/* Folded stacks, as flame-graph tools read them: NAME;ROOT;...;LEAF BYTES */
#include "output/format.h"

#define WEIGHT "touched_bytes"

static bool folded_begin(struct report *report, struct buffer *header, struct error *error)
{
	vec_for_each(logged, &report->tables) {
		if (logged->table->kind != ROWS_STACK ||
		    !columns_find_exactly(&logged->table->columns, WEIGHT))
			return fail(error, "--format folded holds call paths and their " WEIGHT
					   "; use it with -P allocations");
	}
	return true;
}

static struct value cell(const struct table *table, const char *name, size_t position)
{
	return table_cell(table, columns_find_exactly(&table->columns, name), position);
}

static void write_row(struct buffer *out, const struct table *table, size_t position)
{
	struct value comm = cell(table, "comm", position), stack = cell(table, "stack", position),
		     bytes = cell(table, WEIGHT, position);
	size_t start = out->len;

	if (stack.state != KNOWN || !value_is_true(bytes))
		return;
	if (comm.state == KNOWN) {
		format_plain_text(out, comm.text, "");
		for (size_t i = start; i < out->len; i++)
			out->data[i] = out->data[i] == ';' ? ':' : out->data[i];
		buffer_putc(out, ';');
	}
	format_plain_text(out, stack.text, "");
	buffer_putc(out, ' ');
	format_number(out, bytes.number);
	buffer_putc(out, '\n');
}

/* Those tools add up the lines that have the same stack, so intervals simply follow each other. */
static void folded_write(struct buffer *out, struct report *report, const logged_tables *list)
{
	vec_for_each(logged, list) {
		for (size_t position = 0;
		     logged->table != report->summary && position < logged->table->order.len;
		     position++)
			write_row(out, logged->table, position);
	}
}

const struct format folded_format = {
	.name = "folded", .has_one_table = true, .begin = folded_begin, .write = folded_write
};
