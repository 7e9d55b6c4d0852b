#include "ui/grid.h"

#include "engine/tree.h"
#include "ui/cell.h"
#include "ui/heat_map.h"

#define BLOCK_GAP 4
/* A text in the last column takes what is left, and the others make at least this much room. */
#define LAST_TEXT_WIDTH 12
#define MAX_TEXT_WIDTH 15
#define PID_WIDTH 5
#define NARROWEST_PICTURE 10
#define WIDEST_PICTURE 41

static const struct column *column_at(const struct grid *grid, size_t index)
{
	return &grid->table->columns.at[index];
}

static size_t column_count(const struct grid *grid)
{
	return grid->table->columns.len;
}

static bool takes_the_rest(const struct grid *grid, size_t index)
{
	for (size_t later = index + 1; later < column_count(grid); later++) {
		if (!column_at(grid, later)->keys_only)
			return false;
	}
	return column_at(grid, index)->unit == UNIT_TEXT;
}

void grid_init(struct grid *grid, struct table *table)
{
	*grid = (struct grid){ .table = table, .blocks = 1 };
	grid->columns = xcalloc(table->columns.len, sizeof(*grid->columns));
	for (size_t i = 0; i < table->columns.len; i++) {
		const struct column *column = column_at(grid, i);
		int usual =
			takes_the_rest(grid, i) ? LAST_TEXT_WIDTH : cell_usual_width(column->unit);

		if (column->is_key && column->unit == UNIT_ID && row_kind_is_task(table->kind))
			usual = PID_WIDTH;
		if (!grid->pictured && !column->is_property &&
		    (table->kind == ROWS_CPU || table->kind == ROWS_INTERFACE))
			grid->pictured = column;
		grid->columns[i].width = MAX(usual, (int)text_width(column->title));
	}
}

void grid_free(struct grid *grid)
{
	free(grid->columns);
	vec_free(&grid->trails);
}

void grid_record(struct grid *grid)
{
	const struct rows *rows = &grid->table->engine->frame.rows[grid->table->kind];

	if (!grid->pictured)
		return;
	vec_grow(&grid->trails, rows->slots.len);
	rows_for_each(row, rows) {
		uint32_t slot = row_slot(rows, row);

		trail_add(&grid->trails.at[slot], row->serial,
			  table_evaluate(grid->table, grid->pictured, slot));
	}
}

/* Each column has a gap after it, where the sort's arrow goes. */
static int visible_width(const struct grid *grid)
{
	int width = 0;

	for (size_t i = 0; i < column_count(grid); i++)
		width += grid->columns[i].visible ? grid->columns[i].width + grid->gap : 0;
	return width;
}

/* The next to give way: by the pane's ranking, and then from the right. */
static size_t next_to_hide(const struct grid *grid)
{
	size_t ranked = NO_INDEX, rightmost = NO_INDEX;

	for (size_t i = 0; i < column_count(grid); i++) {
		const struct column *column = column_at(grid, i);

		if (!grid->columns[i].visible || column->is_key || takes_the_rest(grid, i) ||
		    i == grid->table->sort_column)
			continue;
		rightmost = i;
		if (column->drop_rank && !grid->skipped_columns &&
		    (ranked == NO_INDEX || column->drop_rank < column_at(grid, ranked)->drop_rank))
			ranked = i;
	}
	return ranked != NO_INDEX ? ranked : rightmost;
}

/* The first step sideways brings back the dropped columns; each later one skips a column. */
static void choose_columns(struct grid *grid)
{
	size_t to_skip = grid->skipped_columns ? grid->skipped_columns - 1 : 0, hidden;

	for (size_t i = 0; i < column_count(grid); i++) {
		const struct column *column = column_at(grid, i);
		bool skipped = to_skip && !column->is_key && !takes_the_rest(grid, i);

		grid->columns[i].visible = !column->keys_only && !skipped;
		to_skip -= skipped;
	}
	grid->has_more_columns = false;
	grid->gap = 2;
	if (visible_width(grid) - grid->gap > COLS)
		grid->gap = 1;
	while (visible_width(grid) - grid->gap > COLS &&
	       (hidden = next_to_hide(grid)) != NO_INDEX) {
		grid->columns[hidden].visible = false;
		grid->has_more_columns = true;
	}
}

/* As few blocks as keep CPUs to a fifth of the screen, which leaves the most room for pictures. */
static int count_blocks(const struct grid *grid, size_t *lines)
{
	size_t rows = MAX(grid->table->order.len, 1),
	       most = MAX((COLS + BLOCK_GAP) / grid->block_width, 1);
	size_t blocks = grid->table->kind == ROWS_CPU ?
				MIN(howmany(rows, (size_t)MAX(LINES / 5, 1)), most) :
				1;

	*lines = howmany(rows, blocks);
	return (int)blocks;
}

int grid_fit_width(struct grid *grid, bool may_be_heat_map)
{
	size_t lines;
	int spare;

	choose_columns(grid);
	grid->block_width = visible_width(grid) - grid->gap + BLOCK_GAP;
	grid->blocks = count_blocks(grid, &lines);
	spare = (COLS + BLOCK_GAP) / grid->blocks - grid->block_width - grid->gap;
	grid->picture_width =
		grid->pictured && spare >= NARROWEST_PICTURE ? MIN(spare, WIDEST_PICTURE) : 0;
	grid->block_width += grid->picture_width ? grid->picture_width + grid->gap : 0;

	grid->is_heat_map = may_be_heat_map && grid->table->kind == ROWS_CPU && grid->pictured &&
			    grid->pictured->unit == UNIT_PERCENT &&
			    lines > (size_t)MAX(LINES / 5, 2) &&
			    heat_map_height(grid->table) <= (int)lines;
	return grid->is_heat_map ? heat_map_height(grid->table) :
				   1 + (int)MIN(lines, (size_t)LINES);
}

size_t grid_page_size(const struct grid *grid)
{
	return (size_t)MAX(grid->height - 1, 0) * grid->blocks;
}

static void follow_cursor(struct grid *grid)
{
	const struct table *table = grid->table;
	size_t rows = table->order.len, page = grid_page_size(grid), before = grid->cursor;

	for (size_t position = 0; grid->cursor_serial && position < rows; position++) {
		if (table_row(table, position)->serial == grid->cursor_serial)
			grid->cursor = position;
	}
	grid->cursor = MIN(grid->cursor, rows ? rows - 1 : 0);
	/* A list that was at its top stays there, even if the cursor's row sinks out of view. */
	if (grid->first == 0 && grid->cursor != before)
		return;
	grid->first = MIN(grid->first, grid->cursor);
	if (page && grid->cursor >= grid->first + page && grid->first)
		grid->first = grid->cursor + 1 - page;
	grid->first = MIN(grid->first, rows > page ? rows - page : 0);
}

static int needed_width(const struct grid *grid, size_t index, size_t position)
{
	const struct column *column = column_at(grid, index);
	struct value value = table_cell(grid->table, column, position);

	if (column->unit != UNIT_TEXT || value.state != KNOWN)
		return (int)strlen(cell_format(value, column->unit).text);
	return (int)MIN(text_width(value.text), column->is_key ? (size_t)COLS / 2 : MAX_TEXT_WIDTH);
}

bool grid_place(struct grid *grid, int y, int height)
{
	struct table *table = grid->table;
	bool widened = false;

	grid->y = y;
	grid->height = height;
	follow_cursor(grid);
	table->shown_from = grid->first;
	table->shown_to = MIN(grid->first + grid_page_size(grid), table->order.len);

	for (size_t i = 0; i < column_count(grid); i++) {
		if (!grid->columns[i].visible || takes_the_rest(grid, i))
			continue;
		for (size_t position = table->shown_from; position < table->shown_to; position++) {
			int width = needed_width(grid, i, position);

			widened |= width > grid->columns[i].width;
			grid->columns[i].width = MAX(grid->columns[i].width, width);
		}
	}
	return widened;
}

/* Texts are aligned left and may be cut. Numbers are aligned right, and are whole or absent. */
static void draw_field(struct pen *pen, const struct grid *grid, size_t index, const char *text,
		       enum style style, enum style padding)
{
	int end = takes_the_rest(grid, index) ? pen->end : pen->x + grid->columns[index].width;
	struct pen field = { pen->y, pen->x, MIN(end, pen->end) };

	if (column_at(grid, index)->unit == UNIT_TEXT) {
		pen_text(&field, style, text);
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

	for (size_t i = 0; i < column_count(grid); i++) {
		bool sorted = i == grid->table->sort_column;
		enum style style = sorted && focused ? STYLE_HEADING_SORTED : usual;
		AUTO_FREE char *marked = NULL;

		if (!grid->columns[i].visible)
			continue;
		if (sorted && takes_the_rest(grid, i))
			marked = xasprintf("%s%s", column_at(grid, i)->title,
					   sort_arrow(grid->table));
		draw_field(&pen, grid, i, marked ?: column_at(grid, i)->title, style,
			   marked ? usual : style);
		pen_text(&pen, style, sorted ? sort_arrow(grid->table) : " ");
		pen_pad(&pen, usual, pen.x + grid->gap - 1);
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

/* A percentage gets a meter too, where there is room for both. */
static void draw_picture(struct pen *pen, const struct grid *grid, size_t position)
{
	const struct column *column = grid->pictured;
	uint32_t slot = table_slot(grid->table, position);
	int meter = column->unit == UNIT_PERCENT && grid->picture_width > 2 * NARROWEST_PICTURE ?
			    grid->picture_width / 2 :
			    0;

	graph_draw_meter(pen, table_cell(grid->table, column, position), meter,
			 table_cell_alarms(grid->table, column, position));
	pen->x += meter > 0;
	if (slot < grid->trails.len &&
	    grid->trails.at[slot].serial == table_row(grid->table, position)->serial)
		graph_draw_trail(pen, &grid->trails.at[slot],
				 grid->picture_width - meter - (meter > 0),
				 graph_least_top(column->unit));
}

static void draw_row(struct pen pen, const struct grid *grid, size_t position, bool has_cursor)
{
	enum style padding = has_cursor ? STYLE_CURSOR : STYLE_PLAIN;

	for (size_t i = 0; i < column_count(grid); i++) {
		const struct column *column = column_at(grid, i);
		AUTO_BUFFER struct buffer branch = { 0 };
		struct value value;
		struct cell cell;

		if (!grid->columns[i].visible)
			continue;
		value = table_cell(grid->table, column, position);
		if (value.state == KNOWN && tree_names_rows_in(grid->table, column)) {
			tree_draw_branch(&branch, &grid->table->order.at[position],
					 terminal_has_unicode());
			buffer_puts(&branch, value.text);
			value.text = branch.data;
		}
		if (column->unit != UNIT_TEXT || value.state != KNOWN)
			cell = cell_format(value, column->unit);
		draw_field(&pen, grid, i,
			   column->unit == UNIT_TEXT && value.state == KNOWN ? value.text :
									       cell.text,
			   has_cursor ? STYLE_CURSOR : style_of(grid, column, position, value),
			   padding);
		pen_text(&pen, has_cursor ? STYLE_CURSOR : STYLE_QUIET,
			 value.state == KNOWN && (value.marks & MARK_OLD) ? "*" : " ");
		pen_pad(&pen, padding, pen.x + grid->gap - 1);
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

static bool cursor_is_on(const struct grid *grid, size_t position)
{
	return position == grid->cursor && grid_has_selection(grid);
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

void grid_draw(const struct grid *grid, bool focused)
{
	const struct table *table = grid->table;

	if (grid->height < 1)
		return;
	if (grid->is_heat_map) {
		heat_map_draw(table, grid->pictured, grid->y, grid->height);
		return;
	}
	for (int block = 0; block < grid->blocks; block++)
		draw_titles(pen_for(grid, block, 0), grid, focused);
	draw_overflow(grid, focused);
	for (size_t position = table->shown_from; position < table->shown_to; position++) {
		int place = (int)(position - table->shown_from), lines = grid->height - 1;

		draw_row(pen_for(grid, place / lines, 1 + place % lines), grid, position,
			 focused && cursor_is_on(grid, position));
	}
}

void grid_move_cursor(struct grid *grid, long rows)
{
	long last = (long)grid->table->order.len - 1, page = (long)grid_page_size(grid);
	long first = (long)grid->first, cursor = (long)grid->cursor;

	if (last < 0)
		return;
	/* The first key only brings the cursor into view. */
	if (!grid->cursor_serial || cursor >= first + page)
		cursor = first - (rows == 1);
	cursor = MAX(MIN(cursor + rows, last), 0);
	if (labs(rows) > 1)
		first += rows;
	first = MAX(MIN(first, cursor), cursor + 1 - page);
	grid->first = MAX(MIN(first, last + 1 - page), 0);
	grid->cursor = cursor;
	grid->cursor_serial = table_row(grid->table, cursor)->serial;
}

void grid_scroll_sideways(struct grid *grid, int direction)
{
	if (direction > 0 ? grid->has_more_columns : grid->skipped_columns > 0)
		grid->skipped_columns += direction;
}

void grid_select(struct grid *grid, size_t position)
{
	size_t page = grid_page_size(grid);

	grid->cursor = position;
	grid->cursor_serial = table_row(grid->table, position)->serial;
	if (position < grid->first || position >= grid->first + page)
		grid->first = position - MIN(position, page / 2);
}

bool grid_has_selection(const struct grid *grid)
{
	return grid->cursor < grid->table->order.len &&
	       table_row(grid->table, grid->cursor)->serial == grid->cursor_serial;
}

static int block_at(const struct grid *grid, int x)
{
	return MIN(x / grid->block_width, grid->blocks - 1);
}

size_t grid_column_at(const struct grid *grid, int x)
{
	x -= block_at(grid, x) * grid->block_width;
	for (size_t i = 0; i < column_count(grid); i++) {
		x -= grid->columns[i].visible ? grid->columns[i].width + grid->gap : 0;
		if (grid->columns[i].visible && (x < 0 || takes_the_rest(grid, i)))
			return i;
	}
	return NO_INDEX;
}

size_t grid_position_at(const struct grid *grid, int y, int x)
{
	size_t position =
		grid->first + (size_t)block_at(grid, x) * (grid->height - 1) + (y - grid->y - 1);

	return y > grid->y && position < MIN(grid->table->shown_to, grid->table->order.len) ?
		       position :
		       NO_INDEX;
}

void grid_forget_cursor(struct grid *grid)
{
	grid->first = grid->cursor = grid->cursor_serial = 0;
}
