/* Draws a grid as it has been placed. */
#include "ui/grid.h"
#include "ui/stacked_bar.h"
#include "ui/strip.h"
#include "view/notes.h"

/* Texts are aligned left and may be cut. Numbers are aligned right, and are whole or absent. */
static void draw_field(struct pen *pen, const struct grid *grid, size_t index, const char *text,
		       enum style style, enum style padding)
{
	int end = grid_takes_the_rest(grid, index) ? pen->end : pen->x + grid->columns[index].width;
	struct pen field = { pen->y, pen->x, MIN(end, pen->end) };
	AUTO_FREE char *shortened = column_is_path(grid_column(grid, index)) ?
					    text_keep_end(text, pen_room(&field)) :
					    NULL;

	if (grid_column(grid, index)->unit == UNIT_TEXT || grid_column(grid, index)->bar_of) {
		pen_text(&field, style, shortened ?: text);
	} else {
		pen_pad(&field, padding, end - (int)text_width(text));
		pen_whole(&field, style, text);
	}
	pen_pad(&field, padding, end);
	pen->x = field.end;
}

static const char *sort_arrow(const struct table *table)
{
	if (terminal_has_unicode())
		return table->ascending ? "▲" : "▼";
	return table->ascending ? "^" : "v";
}

static void draw_titles(struct pen pen, const struct grid *grid, bool focused)
{
	enum style usual = focused ? STYLE_HEADING_FOCUSED : STYLE_HEADING;

	for (size_t i = 0; i < grid_column_count(grid); i++) {
		bool sorted = i == grid->table->sort_column;
		enum style style = sorted && focused ? STYLE_HEADING_SORTED : usual;
		AUTO_FREE char *title = xasprintf("%s%s", grid_column(grid, i)->title,
						  sorted ? sort_arrow(grid->table) : "");

		if (!grid->columns[i].visible)
			continue;
		draw_field(&pen, grid, i, title, style,
			   grid_takes_the_rest(grid, i) ? usual : style);
		pen_pad(&pen, usual, pen.x + grid->gap);
	}
	if (grid->picture_width) {
		AUTO_FREE char *title = xasprintf("RECENT %s", grid->pictured->title);
		struct pen picture = { pen.y, pen.x, MIN(pen.x + grid->picture_width, pen.end) };

		pen_pad(&picture, usual, picture.end - (int)text_width(title));
		pen_whole(&picture, usual, title);
		pen.x = picture.x;
	}
	pen_pad(&pen, usual, pen.end);
}

static enum style style_of(const struct grid *grid, const struct column *column, size_t position,
			   struct value value)
{
	if (value.state != KNOWN || (value.marks & MARK_OLD))
		return STYLE_QUIET;
	if (table_cell_alarms(grid->table, column, position))
		return STYLE_ALARM;
	return !column->is_property && value.number == 0 ? STYLE_QUIET : STYLE_PLAIN;
}

static const struct sparkline *sparkline_of(const struct grid *grid, size_t position)
{
	return past_sparkline(grid->past, table_row(grid->table, position));
}

/* A percentage gets a meter too, where there is room for both. */
static void draw_picture(struct pen *pen, const struct grid *grid, size_t position)
{
	const struct column *column = grid->pictured;
	int meter = column->unit == UNIT_PERCENT && grid->picture_width > 2 * NARROWEST_PICTURE ?
			    grid->picture_width / 2 :
			    0;

	graph_draw_meter(pen, table_cell(grid->table, column, position), meter,
			 table_cell_alarms(grid->table, column, position));
	pen->x += meter > 0;
	graph_draw_sparkline(pen, sparkline_of(grid, position),
			     grid->picture_width - meter - (meter > 0),
			     graph_least_top(column->unit));
}

/* A row with the cursor or a tag is all in that style. */
static void draw_row(struct pen pen, const struct grid *grid, size_t position, enum style padding)
{
	bool is_marked = padding != STYLE_PLAIN;

	for (size_t i = 0; i < grid_column_count(grid); i++) {
		const struct column *column = grid_column(grid, i);
		AUTO_BUFFER struct buffer name = { 0 };
		struct value value = grid_cell(grid, i, position)->value;
		int next;

		if (!grid->columns[i].visible)
			continue;
		if (column->is_graph)
			graph_draw_trend(&pen, sparkline_of(grid, position),
					 grid->columns[i].width);
		if (column->bar_of)
			stacked_bar_draw(&pen, grid->table, column, position,
					 grid->columns[i].width);
		if (column_is_picture(column)) {
			pen_pad(&pen, padding, pen.x + grid->gap);
			continue;
		}
		draw_field(&pen, grid, i, grid_cell_text(grid, i, position, &name),
			   is_marked ? padding : style_of(grid, column, position, value), padding);
		next = pen.x + grid->gap;
		if (value.state == KNOWN && (value.marks & MARK_OLD))
			pen_text(&pen, is_marked ? padding : STYLE_QUIET, "*");
		pen_pad(&pen, padding, next);
	}
	if (grid->picture_width)
		draw_picture(&pen, grid, position);
	else
		pen_pad(&pen, padding, pen.end);
}

static struct pen pen_for(const struct grid *grid, int block, int line)
{
	int x = block * grid->block_width;

	return (struct pen){ grid->y + line, x,
			     block + 1 < grid->blocks ? x + grid->block_width : COLS };
}

static enum style style_of_row(const struct grid *grid, size_t position, bool focused,
			       const chosen_tasks *tagged)
{
	bool has_cursor = focused && position == grid->cursor && grid_has_selection(grid);

	if (tags_have_row(tagged, grid->table, position))
		return has_cursor ? STYLE_TAGGED_CURSOR : STYLE_TAGGED;
	return has_cursor ? STYLE_CURSOR : STYLE_PLAIN;
}

/* "None" is said only if nothing has kept rows from being seen. */
static void draw_emptiness(const struct grid *grid)
{
	const struct table *table = grid->table;
	struct pen pen = pen_at_line(grid->y + 1);
	AUTO_REASONS reasons notes = { 0 };

	table_add_notes(table, NOTES_OF_SCREEN, &notes);
	if (table_is_narrowed(table))
		pen_text(&pen, STYLE_QUIET, "no row passes the filter");
	else if (notes.len && pen_whole(&pen, STYLE_QUIET, "none that evtop can see: "))
		pen_text(&pen, STYLE_QUIET, notes.at->text);
	else if (!notes.len && grid->empty && table->engine->frame_is_interval)
		pen_text(&pen, STYLE_QUIET, grid->empty);
}

/* Says how many rows are out of view, where the titles leave room. */
static void draw_overflow(const struct grid *grid, bool focused)
{
	size_t hidden = grid->table->order.len - (grid->table->shown_to - grid->table->shown_from);
	AUTO_FREE char *text = xasprintf("+%zu more", hidden);
	struct pen pen = { grid->y, COLS - (int)strlen(text), COLS };

	if (hidden && !focused && pen.x > grid->blocks * grid->block_width - BLOCK_GAP)
		pen_text(&pen, STYLE_HEADING, text);
}

void grid_draw(const struct grid *grid, bool focused, const chosen_tasks *tagged)
{
	const struct table *table = grid->table;

	if (grid->height < 1)
		return;
	if (grid->is_strip) {
		strip_draw(table, grid->y);
		return;
	}
	if (grid->is_heat_map) {
		heat_map_draw(&grid->heat_map, grid->pictured, grid->y, grid->height);
		return;
	}
	for (int block = 0; block < grid->blocks; block++)
		draw_titles(pen_for(grid, block, 0), grid, focused);
	draw_overflow(grid, focused);
	if (!table->order.len && grid->height > 1)
		draw_emptiness(grid);
	for (size_t position = table->shown_from; position < table->shown_to; position++) {
		int place = (int)(position - table->shown_from), lines = MAX(grid->height - 1, 1);

		draw_row(pen_for(grid, place / lines, 1 + place % lines), grid, position,
			 style_of_row(grid, position, focused, tagged));
	}
}
