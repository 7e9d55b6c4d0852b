/* Which of a table's columns and rows are in view, and where. */
#include "ui/grid.h"

#include "view/notes.h"

/* A text in the last column takes what is left, and the others make at least this much room. */
#define LAST_TEXT_WIDTH 15
/* Any other text is cut to this before a column is hidden for it. */
#define MAX_TEXT_WIDTH 15
#define LONG_TEXT_WIDTH 32
#define PID_WIDTH 5
#define WIDEST_PICTURE 41
#define BAR_WIDTH (COLS < 100 ? 16 : 25)
#define TREND_WIDTH (COLS < 140 ? 6 : 12)

bool grid_takes_the_rest(const struct grid *grid, size_t index)
{
	for (size_t later = index + 1; later < grid_column_count(grid); later++) {
		if (column_is_shown(grid_column(grid, later)))
			return false;
	}
	return grid_column(grid, index)->unit == UNIT_TEXT;
}

static bool can_be_pictured(const struct table *table, const struct column *column)
{
	return row_kind_is(table->kind, KIND_IN_ORDER) && !column->is_property &&
	       column_is_shown(column) && !column_is_picture(column);
}

void grid_init(struct grid *grid, struct table *table, const struct pane *pane)
{
	*grid = (struct grid){ .table = table,
			       .blocks = 1,
			       .is_minor = pane && pane->minor,
			       .empty = pane ? pane->empty : NULL };
	grid->columns = xcalloc(table->columns.len, sizeof(*grid->columns));
	for (size_t i = 0; i < table->columns.len; i++) {
		const struct column *column = grid_column(grid, i);
		int usual = grid_takes_the_rest(grid, i) ? LAST_TEXT_WIDTH :
							   cell_usual_width(column->unit);

		if (column->is_key && column->unit == UNIT_ID && row_kind_is_task(table->kind))
			usual = PID_WIDTH;
		if (column->event && (column->event->spec->flags & EVENT_LONG_TEXT))
			usual = LONG_TEXT_WIDTH;
		if (column->is_graph)
			usual = TREND_WIDTH;
		if (column->bar_of)
			usual = BAR_WIDTH;
		if (column->is_graph || (!grid->pictured && can_be_pictured(table, column)))
			grid->pictured = column;
		grid->columns[i].least_width = MAX(usual, (int)text_width(column->title));
	}
	if (grid->pictured)
		grid->past = histories_graph(
			&table->engine->histories,
			&table->columns.at[grid->pictured - table->columns.at].query,
			grid->pictured->scale);
	if (grid->pictured && grid->pictured->unit == UNIT_PERCENT &&
	    row_kind_is_made_of(table->kind, ROWS_CPU))
		heat_map_init(&grid->heat_map, table);
}

void grid_free(struct grid *grid)
{
	heat_map_free(&grid->heat_map);
	free(grid->columns);
	vec_free(&grid->cells);
}

/* Each column has a gap after it, where the mark of an old value goes. */
static int visible_width(const struct grid *grid)
{
	int width = 0;

	for (size_t i = 0; i < grid_column_count(grid); i++)
		width += grid->columns[i].visible ? grid->columns[i].width + grid->gap : 0;
	return width;
}

/* Those that lack values give way first; then by the pane's ranking; then from the right. */
static int compare_for_hiding(const void *first, const void *second, void *context)
{
	const struct grid *grid = context;
	size_t a = *(const size_t *)first, b = *(const size_t *)second;
	unsigned int rank_a = grid_column(grid, a)->drop_rank,
		     rank_b = grid_column(grid, b)->drop_rank;

	if (grid->skipped_columns || (!rank_a && !rank_b))
		return COMPARE(b, a);
	if (grid->columns[a].is_lacking != grid->columns[b].is_lacking)
		return grid->columns[a].is_lacking ? -1 : 1;
	return COMPARE(rank_a ?: UINT_MAX, rank_b ?: UINT_MAX) ?: COMPARE(a, b);
}

static void hide_columns(struct grid *grid, int excess)
{
	AUTO_FREE size_t *order = xcalloc(grid_column_count(grid), sizeof(*order));
	size_t count = 0;

	for (size_t i = 0; i < grid_column_count(grid); i++) {
		if (grid->columns[i].visible && !grid_column(grid, i)->is_key &&
		    !grid_takes_the_rest(grid, i) && i != grid->table->sort_column)
			order[count++] = i;
	}
	qsort_r(order, count, sizeof(*order), compare_for_hiding, grid);
	for (size_t i = 0; i < count && excess > 0; i++) {
		grid->columns[order[i]].visible = false;
		grid->table->columns.at[order[i]].is_out_of_view = true;
		grid->has_more_columns = true;
		excess -= grid->columns[order[i]].width + grid->gap;
	}
}

static int spare_width(const struct grid *grid)
{
	return COLS - (visible_width(grid) - grid->gap);
}

/* Long texts share what is spare, of which a text that ends the line keeps half. */
static void widen_texts(struct grid *grid)
{
	int spare = spare_width(grid);

	for (size_t i = 0; i < grid_column_count(grid); i++) {
		if (grid->columns[i].visible && grid_takes_the_rest(grid, i))
			spare /= 2;
	}
	for (bool widened = true; widened;) {
		widened = false;
		for (size_t i = 0; i < grid_column_count(grid) && spare > 0; i++) {
			struct grid_column *column = &grid->columns[i];

			if (column->visible && column->width < column->full_width) {
				column->width++;
				spare--;
				widened = true;
			}
		}
	}
}

/* The first step sideways brings back the dropped columns; each later one skips a column. */
static void choose_columns(struct grid *grid)
{
	size_t to_skip = grid->skipped_columns ? grid->skipped_columns - 1 : 0;

	for (size_t i = 0; i < grid_column_count(grid); i++) {
		struct column *column = &grid->table->columns.at[i];
		bool is_sorted = i == grid->table->sort_column;
		bool is_shown =
			column_is_shown(column) && (!grid->columns[i].is_empty || is_sorted);
		bool skipped =
			to_skip && !column->is_key && is_shown && !grid_takes_the_rest(grid, i);

		grid->columns[i].visible = is_shown && !skipped;
		/* The sort's arrow follows the title. */
		grid->columns[i].width = MAX(grid->columns[i].least_width,
					     (int)text_width(column->title) + is_sorted);
		column->is_out_of_view = skipped;
		to_skip -= skipped;
	}
	grid->has_more_columns = false;
	grid->gap = 2;
	if (spare_width(grid) < 0)
		grid->gap = 1;
	if (spare_width(grid) < 0)
		hide_columns(grid, -spare_width(grid));
	widen_texts(grid);
}

/* As few blocks as keep CPUs to a fifth of the screen, which leaves the most room for pictures. */
static int count_blocks(const struct grid *grid, size_t *lines)
{
	size_t rows = MAX(grid->table->order.len, 1),
	       most = MAX((COLS + BLOCK_GAP) / grid->block_width, 1);
	size_t blocks = row_kind_is_made_of(grid->table->kind, ROWS_CPU) ?
				MIN(howmany(rows, (size_t)MAX(LINES / 5, 1)), most) :
				1;

	*lines = howmany(rows, blocks);
	return (int)blocks;
}

int grid_fit_width(struct grid *grid, bool may_be_heat_map)
{
	size_t lines;
	int spare, map_height = INT_MAX;

	choose_columns(grid);
	grid->block_width = visible_width(grid) - grid->gap + BLOCK_GAP;
	grid->blocks = count_blocks(grid, &lines);
	spare = (COLS + BLOCK_GAP) / grid->blocks - grid->block_width - grid->gap;
	grid->picture_width =
		grid->pictured && !grid->pictured->is_graph && spare >= NARROWEST_PICTURE ?
			MIN(spare, WIDEST_PICTURE) :
			0;
	grid->block_width += grid->picture_width ? grid->picture_width + grid->gap : 0;

	if (may_be_heat_map && grid->heat_map.cpus && lines > (size_t)MAX(LINES / 5, 2))
		map_height = heat_map_arrange(&grid->heat_map);
	grid->is_heat_map = (size_t)map_height <= lines;
	return grid->is_heat_map ? map_height : 1 + (int)MIN(lines, (size_t)LINES);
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

static bool is_text(const struct column *column, struct value value)
{
	return column->unit == UNIT_TEXT && value.state == KNOWN;
}

static void evaluate_cells(struct grid *grid)
{
	const struct table *table = grid->table;

	vec_grow(&grid->cells, (table->shown_to - table->shown_from) * grid_column_count(grid));
	for (size_t i = 0; i < grid_column_count(grid); i++) {
		const struct column *column = grid_column(grid, i);

		for (size_t position = table->shown_from; position < table->shown_to; position++) {
			struct grid_cell *cell = grid_cell(grid, i, position);

			cell->value = table_cell(table, column, position);
			if (grid->columns[i].visible && !is_text(column, cell->value))
				cell->formatted = cell_format(cell->value, column->unit);
		}
	}
}

const char *grid_cell_text(const struct grid *grid, size_t index, size_t position,
			   struct buffer *storage)
{
	const struct column *column = grid_column(grid, index);
	const struct grid_cell *cell = grid_cell(grid, index, position);

	if (!is_text(column, cell->value))
		return cell->formatted.text;
	return table_cell_to_show(grid->table, column, position, terminal_has_unicode(), storage)
		.text;
}

/* Returns whether the column now asks for more room. */
static bool fit_cell(struct grid *grid, size_t index, size_t position)
{
	const struct column *column = grid_column(grid, index);
	struct grid_column *room = &grid->columns[index], before = *room;
	AUTO_BUFFER struct buffer name = { 0 };
	int most_of_key =
		row_kind_is_made_of(grid->table->kind, ROWS_PROCESS) ? COLS / 3 : COLS / 2;
	int full = (int)text_width(grid_cell_text(grid, index, position, &name));
	int least = is_text(column, grid_cell(grid, index, position)->value) ?
			    MIN(full, column->is_key ? most_of_key : MAX_TEXT_WIDTH) :
			    full;

	room->full_width = MAX(room->full_width, full);
	room->least_width = MAX(room->least_width, least);
	return room->full_width > before.full_width || room->least_width > before.least_width;
}

static bool lacks_values(const struct grid *grid, size_t index)
{
	const struct table *table = grid->table;
	size_t lacking = 0, known = 0;

	for (size_t position = table->shown_from; position < table->shown_to; position++) {
		enum value_state state = grid_cell(grid, index, position)->value.state;

		lacking += value_state_is_lasting_failure(state);
		known += state == KNOWN || state == UNKNOWN_YET;
	}
	return lacking > known;
}

/* A column stays marked, so that scrolling does not shuffle them. Returns whether one is new. */
static bool mark_unknown_columns(struct grid *grid)
{
	const struct table *table = grid->table;
	bool changed = false;

	for (size_t i = 0; i < grid_column_count(grid); i++) {
		const struct column *column = grid_column(grid, i);
		struct grid_column *marks = &grid->columns[i], before = *marks;

		if (!column->drop_rank || column->is_key)
			continue;
		marks->is_lacking = marks->is_lacking || lacks_values(grid, i);
		marks->is_empty = marks->is_lacking &&
				  query_has_failed(&column->query, table->frame) &&
				  !table_has_failed(table);
		changed |= marks->is_lacking != before.is_lacking ||
			   marks->is_empty != before.is_empty;
	}
	return changed;
}

bool grid_place(struct grid *grid, int y, int height)
{
	struct table *table = grid->table;
	bool changed = table_prefer_known_sort(table);

	grid->y = y;
	grid->height = height;
	follow_cursor(grid);
	table->shown_from = grid->first;
	table->shown_to = MIN(grid->first + grid_page_size(grid), table->order.len);

	evaluate_cells(grid);
	changed |= mark_unknown_columns(grid);
	for (size_t i = 0; i < grid_column_count(grid); i++) {
		if (!grid->columns[i].visible || grid_takes_the_rest(grid, i) ||
		    column_is_picture(grid_column(grid, i)))
			continue;
		for (size_t position = table->shown_from; position < table->shown_to; position++)
			changed |= fit_cell(grid, i, position);
	}
	return changed;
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

bool grid_scroll_sideways(struct grid *grid, int direction)
{
	bool can = direction > 0 ? grid->has_more_columns : grid->skipped_columns > 0;

	grid->skipped_columns += can ? direction : 0;
	return can;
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
	for (size_t i = 0; i < grid_column_count(grid); i++) {
		x -= grid->columns[i].visible ? grid->columns[i].width + grid->gap : 0;
		if (grid->columns[i].visible && (x < 0 || grid_takes_the_rest(grid, i)))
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
