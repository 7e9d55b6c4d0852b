/* One table on the screen: which of its columns and rows are in view, and their drawing. */
#pragma once

#include "ui/graph.h"
#include "ui/heat_map.h"
#include "ui/tags.h"
#include "view/cell.h"
#include "view/panes.h"

#define BLOCK_GAP 4
#define NARROWEST_PICTURE 10

struct grid_column {
	/* These two grow to fit what has been shown, so that columns do not jitter. */
	int least_width; /* for which other columns give way */
	int full_width; /* that a long text takes if there is room to spare */
	int width;
	bool visible;
	bool is_lacking; /* most rows in view had no value, and never will; it gives way first */
	bool is_empty; /* no row can have one, so it gives way even where there is room */
};

/* Of a row in view. Fitting and drawing share it, so that it is evaluated only once. */
struct grid_cell {
	struct value value;
	struct cell formatted; /* unless the value is a text, or the column is not visible */
};

/* Where a grid was, for another of the same rows. */
struct grid_position {
	size_t first, cursor;
	uint32_t cursor_serial;
};

struct grid {
	struct table *table;
	struct grid_column *columns;
	VEC(struct grid_cell) cells; /* row by row, as of the last grid_place */
	size_t skipped_columns; /* by scrolling sideways */
	bool has_more_columns; /* than are visible */

	size_t first; /* the position of the first row in view */
	size_t cursor; /* a position */
	uint32_t cursor_serial; /* of the row that the cursor follows; 0 until it is moved */

	int y, height; /* with the line of titles */
	/* Narrow tables flow into blocks side by side. */
	int blocks, block_width;
	int gap; /* between columns */

	/* The graph column; or with few rows, the first measure, which gets a picture beside it. */
	const struct column *pictured; /* may be NULL */
	const struct past *past; /* of that column */
	int picture_width; /* 0 if there is no room */
	struct heat_map heat_map; /* zeroed if the table cannot be one */
	bool is_heat_map;

	/* From its pane. */
	bool is_minor;
	const char *empty; /* may be NULL */
	bool is_strip; /* it is minor, and has one line at most */
};

static inline const struct column *grid_column(const struct grid *grid, size_t index)
{
	return &grid->table->columns.at[index];
}

static inline size_t grid_column_count(const struct grid *grid)
{
	return grid->table->columns.len;
}

static inline struct grid_cell *grid_cell(const struct grid *grid, size_t index, size_t position)
{
	size_t line = position - grid->table->shown_from;

	return &grid->cells.at[line * grid_column_count(grid) + index];
}

/* What a cell says. That may live in `storage`. */
const char *grid_cell_text(const struct grid *grid, size_t index, size_t position,
			   struct buffer *storage);

/* Whether a column is a text that ends the line, and so may be as long as it likes. */
bool grid_takes_the_rest(const struct grid *grid, size_t index);

/* `pane` defines the table, and may be NULL. */
void grid_init(struct grid *grid, struct table *table, const struct pane *pane);
void grid_free(struct grid *grid);

/* Fits the columns to the screen's width, and returns the height that would show every row. */
int grid_fit_width(struct grid *grid, bool may_be_heat_map);
/* Settles which rows are in view. Returns true if the columns must be fitted again. */
bool grid_place(struct grid *grid, int y, int height);
void grid_draw(const struct grid *grid, bool focused, const chosen_tasks *tagged);

size_t grid_page_size(const struct grid *grid);
void grid_move_cursor(struct grid *grid, long rows);
/* Returns false if there is nothing more that way. */
bool grid_scroll_sideways(struct grid *grid, int direction);
/* Moves the cursor to a position, and brings that into view. */
void grid_select(struct grid *grid, size_t position);
/* Whether the cursor is on the row that the user put it on. That row may have gone. */
bool grid_has_selection(const struct grid *grid);
/* What is at a place on the screen, or NO_INDEX. */
size_t grid_column_at(const struct grid *grid, int x);
size_t grid_position_at(const struct grid *grid, int y, int x);
void grid_forget_cursor(struct grid *grid);
