/* JSON Lines: one flat object for each row. */
#include "output/format.h"

/* `key` is ,"NAME" with its comma and quotes. Returns the value's marks. */
static uint8_t write_field(struct buffer *out, const char *key, const struct table *table,
			   const struct column *column, struct value value)
{
	buffer_puts(out, key);
	buffer_putc(out, ':');
	if (value.state != KNOWN) {
		buffer_puts(out, "null");
		return 0;
	}
	if (column->unit == UNIT_TEXT)
		format_json_string(out, value.text);
	else
		format_number(out, value.number);
	if (value.missed) {
		AUTO_FREE char *name =
			format_derived_name(&table->columns, column->name, COUNTED_SUFFIX);

		buffer_putc(out, ',');
		format_json_string(out, name);
		buffer_printf(out, ":%.2f", counted_percent(value));
	}
	return value.marks;
}

static void write_table(struct buffer *out, const struct report *report, const char *pane,
			const struct table *table)
{
	AUTO_BUFFER struct buffer pane_and_label = { 0 };
	AUTO_STRINGS strings keys = { 0 };

	format_json_string(&pane_and_label, pane);
	if (report->label) {
		buffer_puts(&pane_and_label, ",\"" LABEL_FIELD "\":");
		format_json_string(&pane_and_label, report->label);
	}
	vec_for_each(column, &table->columns) {
		struct buffer key = { 0 };

		buffer_putc(&key, ',');
		format_json_string(&key, column->name);
		vec_push(&keys, buffer_take(&key));
	}

	for (size_t position = 0; position < table->order.len; position++) {
		uint8_t marks = 0;

		buffer_printf(out, "{\"time\":\"%s\",\"interval\":", report->time);
		format_number(out, table_row_seconds(table, position));
		buffer_printf(out, ",\"pane\":%s", pane_and_label.data);
		for (int is_key = true; is_key >= false; is_key--) {
			for (size_t i = 0; i < keys.len; i++) {
				const struct column *column = &table->columns.at[i];

				if (column->is_key == is_key)
					marks |= write_field(out, keys.at[i], table, column,
							     table_cell(table, column, position));
			}
		}
		array_for_each(caveat, caveats) {
			if (marks & caveat->mark)
				buffer_printf(out, ",\"%s\":true", caveat->name);
		}
		buffer_puts(out, "}\n");
	}
}

static void json_write(struct buffer *out, struct report *report, const logged_tables *list)
{
	vec_for_each(logged, list)
		write_table(out, report, logged->pane, logged->table);
}

const struct format json_format = { .name = "json", .write = json_write };
