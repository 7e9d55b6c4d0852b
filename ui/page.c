#include "ui/page.h"

#include "engine/timeline.h"
#include "ui/dialog.h"
#include "ui/findings.h"
#include "ui/header.h"
#include "ui/profile_view.h"
#include "ui/summary.h"
#include "ui/terminal.h"
#include "ui/timeline.h"

/* On a short screen the tables come first. */
#define MIN_LINES_BELOW_HEADER 8
#define MIN_LINES_FOR_NOTES 12
#define MIN_LINES_FOR_BARS 4
#define MAX_NOTE_LINES 2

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

static int note_lines(const strings *notes)
{
	return LINES >= MIN_LINES_FOR_NOTES ? (int)MIN(notes->len, MAX_NOTE_LINES) : 0;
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

static bool place_grids(struct state *state, int top, int bottom)
{
	AUTO_FREE int *wanted = xcalloc(state->grids.len, sizeof(*wanted));
	AUTO_FREE int *heights = xcalloc(state->grids.len, sizeof(*heights));
	bool widened = false;

	for (size_t i = 0; i < state->grids.len; i++)
		wanted[i] = grid_fit_width(&state->grids.at[i],
					   i != state->focus && !state->lists_every_cpu);
	share_lines(state, wanted, heights, bottom - top);
	for (size_t i = 0; i < state->grids.len; i++) {
		widened |= grid_place(&state->grids.at[i], top, heights[i]);
		top += heights[i];
	}
	return widened;
}

void page_arrange(struct state *state)
{
	AUTO_STRINGS strings notes = { 0 };
	int bars = LINES >= MIN_LINES_FOR_BARS;
	int bottom = page_bottom(state) + 1 - bars;

	state_select_wanted(state);
	state_add_notes(state, &notes);
	while (place_grids(state, tabs_line(state) + bars + summary_lines(state),
			   bottom - note_lines(&notes)))
		;
	/* Reasons that come and go take the last rows, so that no table jumps. */
	state_explain_shown(state, &notes);
	bottom -= note_lines(&notes);
	vec_for_each(grid, &state->grids) {
		if (grid->y + grid->height > bottom)
			grid_place(grid, grid->y, MAX(bottom - grid->y, 0));
	}
}

static int tab_width(const struct state *state, size_t tab)
{
	return (int)text_width(state->tabs.at[tab].choice.pane->name) + 2;
}

static void write_status(struct buffer *status, const struct state *state)
{
	if (state->engine->timeline)
		buffer_printf(status, "  replay: %s", state->engine->timeline->machine);
	buffer_puts(status, state->engine->recorder ? "  recording" : "");
	if (state_tab(state)->subject)
		buffer_printf(status, "  of %s", state_tab(state)->subject);
	if (state_tab(state)->filter)
		buffer_printf(status, "  filter: %s", state_tab(state)->filter);
	if (state_tab(state)->user)
		buffer_printf(status, "  user: %s", state_tab(state)->user);
	if (state->view->selected.group)
		buffer_printf(status, "  group: %s", state->view->selected.group);
	buffer_puts(status, state_options(state).only_ran ? "  idle hidden" : "");
	buffer_puts(status, state->paused	   ? "  PAUSED" :
			    state->reading_is_slow ? "  reading..." :
						     "");
}

/* The tabs give way to the status, all but the current one. */
static int room_for_tabs(const struct state *state)
{
	AUTO_BUFFER struct buffer status = { 0 };

	write_status(&status, state);
	return MIN(COLS, MAX(COLS - (int)text_width(buffer_text(&status)),
			     state->paused ? 0 : tab_width(state, state->current)));
}

/* The leftmost that leaves the current one in view. */
static size_t first_tab(const struct state *state)
{
	size_t first = state->current;

	for (int room = room_for_tabs(state) - tab_width(state, first);
	     first && tab_width(state, first - 1) <= room;)
		room -= tab_width(state, --first);
	return first;
}

size_t page_tab_at(const struct state *state, int y, int x)
{
	if (y != tabs_line(state) || LINES < MIN_LINES_FOR_BARS || x >= room_for_tabs(state))
		return NO_INDEX;
	for (size_t tab = first_tab(state); tab < state->tabs.len; tab++) {
		x -= tab_width(state, tab);
		if (x < 0)
			return tab;
	}
	return NO_INDEX;
}

static void draw_tabs(const struct state *state)
{
	struct pen pen = { tabs_line(state), 0, room_for_tabs(state) };
	AUTO_BUFFER struct buffer status = { 0 };

	for (size_t tab = first_tab(state); tab < state->tabs.len; tab++) {
		AUTO_FREE char *name = xasprintf(tab == state->current ? "[%s]" : " %s ",
						 state->tabs.at[tab].choice.pane->name);

		pen_text(&pen, tab == state->current ? STYLE_CURSOR : STYLE_PLAIN, name);
	}
	write_status(&status, state);
	pen = (struct pen){ pen.y, pen.end, COLS };
	pen_text(&pen, STYLE_STRONG, buffer_text(&status));
}

static void draw_hint(struct pen *pen, const char *key, const char *action, bool applies)
{
	if (!applies || (int)(strlen(key) + 1 + text_width(action)) > pen_room(pen))
		return;
	pen_text(pen, STYLE_STRONG, key);
	pen->x++;
	pen_text(pen, STYLE_LABEL, action);
	pen->x += 2;
}

static bool is_worth_a_hint(const struct state *state, const struct key_binding *binding)
{
	const struct table *table = state->view->main;

	if (binding->open.text && table->kind == ROWS_STACK)
		return panes_lookup(state->panes, binding->open.text) ==
		       profile_view_pane_for(state->panes, table);
	if (binding->open.text && state->engine->timeline &&
	    pane_needs_subject(panes_lookup(state->panes, binding->open.text)))
		return false;
	return columns_find_any(&table->columns,
				binding->hint_beside.len ? &binding->hint_beside : &binding->sort);
}

/* The most useful come first, since those that do not fit are left out. */
static void draw_footer(const struct state *state)
{
	bool is_replay = state->engine->timeline;
	enum row_kind kind = state->view->main->kind;
	struct pen pen = pen_at_line(LINES - 1);

	if (state->message) {
		pen_first_line(&pen, STYLE_ALARM, state->message);
		return;
	}
	draw_hint(&pen, "q", "quit", true);
	draw_hint(&pen, "h", "help", true);
	draw_hint(&pen, "Esc", "back", state_tab(state)->opened_from != NO_INDEX);
	draw_hint(&pen, "!", "findings", findings_line_count(state) && kind != ROWS_FINDING);
	draw_hint(&pen, "[ ]", "step", is_replay);
	draw_hint(&pen, "Z", state->playing ? "pause" : "play", is_replay);
	draw_hint(&pen, "j", "jump", is_replay);
	draw_hint(&pen, "n", "next",
		  is_replay && (state->engine->analyser || state->condition.table));
	draw_hint(&pen, "Tab", "pane", true);
	draw_hint(&pen, "g", "group", state->view->selected.group);
	draw_hint(&pen, "Right", "more columns", state_grid(state)->has_more_columns);
	draw_hint(&pen, "Enter", "details", true);
	draw_hint(&pen, "Space", "fold", state_grid(state)->table->tree);
	vec_for_each(binding, &state->panes->keys)
		draw_hint(&pen, (char[]){ binding->key, 0 }, binding->hint,
			  binding->hint && is_worth_a_hint(state, binding));
	draw_hint(&pen, "/", "search", true);
	draw_hint(&pen, "\\", "filter", true);
	draw_hint(&pen, "e", "events", true);
	draw_hint(&pen, "t", "tree", row_kinds[kind].tree_name);
	draw_hint(&pen, "y", "group by", row_kind_is(kind, KIND_TASK | KIND_GROUP));
	draw_hint(&pen, "w", "table", state->grids.len > 1);
	draw_hint(&pen, "< >", "sort", true);
	draw_hint(&pen, "k", "signal", !is_replay && row_kind_is_task(kind));
	draw_hint(&pen, "H", "threads", row_kind_is_task(kind));
	draw_hint(&pen, "c", "command", row_kind_is_task(kind));
}

/* The help has all of a note that is cut here, and those that have no line. */
static void draw_notes(const struct state *state)
{
	AUTO_STRINGS strings notes = { 0 };

	state_add_notes(state, &notes);
	state_explain_shown(state, &notes);
	for (int i = 0; i < note_lines(&notes); i++) {
		const char *more = " (h)";
		struct pen pen = pen_at_line(page_bottom(state) - note_lines(&notes) + i);
		bool fits = text_width(notes.at[i]) <= (size_t)COLS &&
			    (i + 1 < MAX_NOTE_LINES || notes.len == MAX_NOTE_LINES);

		pen.end -= fits ? 0 : (int)strlen(more);
		pen_text(&pen, STYLE_NOTE, notes.at[i]);
		pen.end = COLS;
		pen_text(&pen, STYLE_NOTE, fits ? "" : more);
	}
}

static void draw_pane(const struct state *state)
{
	if (header_lines(state))
		header_draw(&state->header);
	if (tabs_line(state) > header_lines(state))
		findings_draw_line(state, header_lines(state));
	if (LINES >= MIN_LINES_FOR_BARS) {
		draw_tabs(state);
		draw_footer(state);
	}
	if (summary_lines(state))
		summary_draw(&state->view->summary, tabs_line(state) + 1);
	for (size_t i = 0; i < state->grids.len; i++)
		grid_draw(&state->grids.at[i], i == state->focus);
	draw_notes(state);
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
