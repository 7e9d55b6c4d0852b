#include "ui/page.h"

#include "ui/dialog.h"
#include "ui/findings.h"
#include "ui/footer.h"
#include "ui/header.h"
#include "ui/pane_bar.h"
#include "ui/summary.h"
#include "ui/terminal.h"
#include "ui/timeline.h"

/* On a short screen the tables come first. */
#define MIN_LINES_BELOW_HEADER 8
#define MIN_LINES_FOR_BARS 4
/* With more than this, the first minor table keeps a line even if the others are short of some. */
#define MIN_LINES_FOR_STRIP 12
/* A minor table gives way until the others have their titles and this many rows: 14 of 24. */
#define ROWS_BEFORE_MINOR_TABLES (LINES * 3 / 5)

static int header_lines(const struct state *state)
{
	return LINES >= state->header.line_count + MIN_LINES_BELOW_HEADER ?
		       state->header.line_count :
		       0;
}

/* The header and the worst finding are above it, if there is room. */
static int tabs_line(const struct state *state)
{
	return header_lines(state) +
	       (LINES >= MIN_LINES_BELOW_HEADER ? findings_line_count(state) : 0);
}

static int summary_lines(const struct state *state)
{
	int height = summary_height(&state->view->summary);

	return LINES >= state->header.line_count + height + MIN_LINES_BELOW_HEADER ? height : 0;
}

int page_bottom(const struct state *state)
{
	return LINES - 1 - (state->engine->timeline && LINES > MIN_LINES_FOR_BARS);
}

/* Hands out lines in turn. The focused table gets as many as the others together. */
static void share_lines(const struct state *state, const int *wanted, int *heights, int lines)
{
	size_t count = state->grids.len;

	for (bool given = true; given;) {
		given = false;
		for (size_t turn = 0; turn < count; turn++) {
			size_t i = (state->focus + turn) % count;
			int share = turn == 0 ? MAX((int)count - 1, 1) : 1;

			/* Titles with no row under them would be a waste. */
			if (!heights[i])
				share = turn == 0 || lines >= 2 ? MAX(share, 2) : 0;
			share = MIN(MIN(share, lines), wanted[i] - heights[i]);
			heights[i] += share;
			lines -= share;
			given |= share > 0;
		}
	}
}

static bool gives_way(const struct state *state, size_t index)
{
	const struct grid *grid = &state->grids.at[index];

	return grid->is_minor && index != state->focus &&
	       !(state->lists_every_cpu && grid->heat_map.cpus);
}

/* Each is whole, or one line, or absent. Returns how many lines they take. */
static int settle_minor_tables(struct state *state, int *wanted, int *heights, int lines)
{
	int spare = lines, waiting = 0, taken = 0;

	for (size_t i = 0; i < state->grids.len; i++) {
		if (!gives_way(state, i))
			spare -= MIN(wanted[i], 1 + ROWS_BEFORE_MINOR_TABLES);
		else
			waiting += state->grids.at[i].table->order.len > 0;
	}
	for (size_t i = 0; i < state->grids.len; i++) {
		struct grid *grid = &state->grids.at[i];
		bool has_rows = grid->table->order.len;

		grid->is_strip = false;
		if (!gives_way(state, i))
			continue;
		waiting -= has_rows;
		grid->is_strip = wanted[i] > spare - taken - waiting;
		if (!has_rows || grid->is_strip)
			wanted[i] = has_rows &&
				    (spare > taken || (!taken && lines > MIN_LINES_FOR_STRIP));
		taken += heights[i] = wanted[i];
	}
	return taken;
}

/* Returns whether they must be placed again, since their columns have changed. */
static bool place_grids(struct state *state, int top, int bottom)
{
	AUTO_FREE int *wanted = xcalloc(state->grids.len, sizeof(*wanted));
	AUTO_FREE int *heights = xcalloc(state->grids.len, sizeof(*heights));
	int lines = bottom - top;
	bool changed = false;

	for (size_t i = 0; i < state->grids.len; i++) {
		struct grid *grid = &state->grids.at[i];

		wanted[i] = grid_fit_width(grid, i != state->focus && !state->lists_every_cpu);
	}
	lines -= settle_minor_tables(state, wanted, heights, lines);
	share_lines(state, wanted, heights, lines);
	for (size_t i = 0; i < state->grids.len; i++) {
		changed |= grid_place(&state->grids.at[i], top, heights[i]);
		top += heights[i];
	}
	return changed;
}

static int tables_line(const struct state *state)
{
	return tabs_line(state) + (LINES >= MIN_LINES_FOR_BARS ? pane_bar_height(state) : 0) +
	       summary_lines(state);
}

/* The line after the last that a table can have. */
static int tables_end(const struct state *state)
{
	return page_bottom(state) + (LINES < MIN_LINES_FOR_BARS);
}

/* The finding in focus is told in full, but leaves the tables some lines. */
static int preview_lines(const struct state *state)
{
	return MIN(findings_draw_preview(state, 0, 0),
		   (tables_end(state) - tables_line(state)) * 3 / 5);
}

void page_arrange(struct state *state)
{
	AUTO_REASONS reasons current = { 0 };
	int bottom;

	state_select_wanted(state);
	/* A key that was meant for them must not reach the row that tagging left the cursor on. */
	if (tags_drop_ended(&state->tags, state_task_table(state) ?: state->view->main)) {
		vec_for_each(grid, &state->grids)
			grid_forget_cursor(grid);
	}
	while (place_grids(state, tables_line(state), tables_end(state) - preview_lines(state)))
		;
	if (dialog_covers_page(state))
		return;
	state_add_notes(state, NOTES_OF_SCREEN, &current);
	page_notes_update(&state->notes, &current);
	/* Notes come and go, so they take the last rows, and no table jumps. */
	bottom = tables_end(state) - (int)state->notes.lines.len;
	vec_for_each(grid, &state->grids) {
		if (grid->y + grid->height > bottom)
			grid_place(grid, grid->y, MAX(bottom - grid->y, 0));
	}
}

size_t page_tab_at(const struct state *state, int y, int x)
{
	return y == tabs_line(state) && LINES >= MIN_LINES_FOR_BARS ? pane_bar_tab_at(state, x) :
								      NO_INDEX;
}

static void draw_pane(const struct state *state)
{
	const struct grid *last = vec_last(&state->grids);

	if (header_lines(state))
		header_draw(&state->header);
	if (tabs_line(state) > header_lines(state))
		findings_draw_line(state, header_lines(state));
	if (LINES >= MIN_LINES_FOR_BARS) {
		pane_bar_draw(state, tabs_line(state));
		footer_draw(state);
	}
	if (summary_lines(state))
		summary_draw(&state->view->summary, tables_line(state) - summary_lines(state));
	for (size_t i = 0; i < state->grids.len; i++)
		grid_draw(&state->grids.at[i], i == state->focus, &state->tags);
	findings_draw_preview(state, last->y + last->height,
			      page_bottom(state) - (int)state->notes.lines.len);
	page_notes_draw(&state->notes, page_bottom(state));
	if (page_bottom(state) < LINES - 1)
		timeline_draw(state, page_bottom(state));
}

void page_draw(struct state *state)
{
	erase();
	if (!dialog_covers_page(state))
		draw_pane(state);
	dialog_draw(state);
	refresh();
}
