#include "ui/strip.h"

#include "ui/graph.h"
#include "view/cell.h"

#define GAP 2
#define NUMBER_WIDTH 5
#define SHARE_WIDTH 7
#define NARROWEST_METER 5
#define WIDEST_METER 24

struct strip {
	const struct table *table;
	const struct column *key, *measure; /* the key may be NULL */
	struct pen pen;
};

static char *name_of(const struct strip *strip, size_t position)
{
	struct value name;

	if (!strip->key)
		return xstrdup("");
	name = table_cell(strip->table, strip->key, position);
	if (name.state == KNOWN && strip->key->unit == UNIT_TEXT)
		return xstrdup(name.text);
	return xasprintf("%s%s", strip->key->title, cell_format(name, strip->key->unit).text);
}

/* Rows with meters or shades are in the order of their numbers. */
static int longest_name(const struct strip *strip)
{
	AUTO_FREE char *name = name_of(strip, strip->table->order.len - 1);

	return (int)text_width(name);
}

/* Returns false, and draws nothing, if it does not fit. */
static bool draw_row(struct strip *strip, size_t position, int meter)
{
	struct value value = table_cell(strip->table, strip->measure, position);
	bool alarm = table_cell_alarms(strip->table, strip->measure, position);
	struct cell cell = cell_format(value, strip->measure->unit);
	AUTO_FREE char *name = name_of(strip, position);
	AUTO_FREE char *number =
		xasprintf("%s%s", cell.text, meter && value.state == KNOWN ? "%" : "");
	int length = (int)strlen(number), width = MAX(length, meter ? SHARE_WIDTH : NUMBER_WIDTH);
	struct pen *pen = &strip->pen;

	if ((int)text_width(name) + 1 + meter + width > pen_room(pen))
		return false;
	pen_text(pen, STYLE_LABEL, name);
	pen->x++;
	graph_draw_meter(pen, value, meter, alarm);
	pen->x += width - length;
	pen_text(pen, alarm ? STYLE_ALARM : STYLE_PLAIN, number);
	pen->x += GAP;
	return true;
}

static size_t highest_between(const struct strip *strip, size_t from, size_t to)
{
	struct value best = value_unknown(UNKNOWN_YET);
	size_t highest = from;

	for (size_t position = from; position < MIN(to, strip->table->order.len); position++) {
		struct value value = table_cell(strip->table, strip->measure, position);

		if (value.state == KNOWN && (best.state != KNOWN || value.number > best.number)) {
			best = value;
			highest = position;
		}
	}
	return highest;
}

/* Where even one cell each is too much, a cell has the highest of a few neighbours. */
static void draw_shades(struct strip *strip)
{
	size_t count = strip->table->order.len, highest = highest_between(strip, 0, count);
	AUTO_FREE char *name = name_of(strip, highest);
	AUTO_FREE char *top = xasprintf(
		" highest %s on %s",
		cell_format(table_cell(strip->table, strip->measure, highest), UNIT_PERCENT).text,
		name);
	int room = pen_room(&strip->pen) - (int)strlen(" highest 100.0 on ") - longest_name(strip);
	size_t step = howmany(count, (size_t)MAX(room, 1));

	for (size_t from = 0; from < count; from += step) {
		size_t position = highest_between(strip, from, from + step);

		graph_draw_heat(&strip->pen, table_cell(strip->table, strip->measure, position),
				table_cell_alarms(strip->table, strip->measure, position));
	}
	pen_whole(&strip->pen, STYLE_LABEL, top);
}

static void draw_rows(struct strip *strip)
{
	size_t count = strip->table->order.len, drawn = 0;
	bool is_share = strip->measure->unit == UNIT_PERCENT &&
			row_kind_is_made_of(strip->table->kind, ROWS_CPU);
	int each = (pen_room(&strip->pen) + GAP) / (int)count;
	int meter = is_share ? each - longest_name(strip) - 1 - SHARE_WIDTH - GAP : 0;

	if (meter < NARROWEST_METER) {
		pen_text(&strip->pen, STYLE_HEADING, strip->measure->title);
		strip->pen.x += GAP;
	}
	if (is_share && meter < NARROWEST_METER) {
		draw_shades(strip);
		return;
	}
	while (drawn < count && draw_row(strip, drawn, MIN(meter, WIDEST_METER)))
		drawn++;
	if (drawn < count)
		pen_text(&strip->pen, STYLE_QUIET, text_cut_mark());
}

void strip_draw(const struct table *table, int y)
{
	struct strip strip = { table, .pen = pen_at_line(y) };

	vec_for_each(column, &table->columns) {
		if (!strip.key && column->is_key)
			strip.key = column;
		if (!strip.measure && !column->is_property && column_is_shown(column))
			strip.measure = column;
	}
	if (strip.measure && table->order.len)
		draw_rows(&strip);
}
