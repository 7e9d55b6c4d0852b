#include "ui/figure.h"

#include "view/cell.h"

/* In a table, the column's title says this. */
static const char *suffix_of(enum unit unit)
{
	if (unit == UNIT_PER_SECOND || unit == UNIT_BYTES_PER_SECOND)
		return "/s";
	return unit == UNIT_PERCENT ? "%" : "";
}

static char *format(struct value value, enum unit unit)
{
	if (value.state != KNOWN || unit != UNIT_TEXT)
		return xasprintf("%s%s", cell_format(value, unit).text,
				 value.state == KNOWN ? suffix_of(unit) : "");
	return xstrdup(value.text);
}

struct shown_figure figure_show(const struct figure_table *figures, size_t index)
{
	const struct table *table = figures->table;
	const struct placed_figure *figure = &figures->figures.at[index];
	const struct column *column = &table->columns.at[index];
	struct value value =
		table->order.len ? table_cell(table, column, 0) : value_unknown(UNKNOWN_YET);
	bool is_first = !index || figure[-1].line != figure->line;

	return (struct shown_figure){
		value,
		table->order.len && table_cell_alarms(table, column, 0),
		xasprintf("%*s%s%s", is_first ? 0 : 1 + !!figure->label.separator, "",
			  figure->label.text, *figure->label.text ? " " : ""),
		format(value, column->unit),
	};
}

void shown_figure_free(struct shown_figure *figure)
{
	free(figure->label);
	free(figure->text);
}
