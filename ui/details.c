#include "ui/details.h"

#include "ui/dialog.h"
#include "ui/facts.h"
#include "ui/findings.h"
#include "ui/histogram.h"
#include "ui/playback.h"
#include "ui/profile_view.h"
#include "view/notes.h"

#define ROOMY_LINES 30
#define USUAL_NOTES 2
#define MAX_NAMES_IN_NOTE (COLS < 100 ? 2 : 6)
/* So many threads or processes come before the histogram, on a short screen. */
#define FIRST_PARTS 5

struct details {
	struct dialog dialog;
	struct facts facts;
	struct histogram histogram;
	struct view
		*parts; /* a process's or a CPU's threads, or a group's processes; may be NULL */
	struct grid grid; /* of those */
};

static void details_record(struct dialog *dialog)
{
	struct details *details = (struct details *)dialog;

	if (!facts_have_row(&details->facts))
		return;
	facts_record(&details->facts);
	histogram_record(&details->histogram, details->facts.view->main, 0);
}

static void details_forget(struct dialog *dialog)
{
	struct details *details = (struct details *)dialog;

	facts_forget(&details->facts);
	vec_free(&details->histogram.counts);
	details->histogram.seconds = 0;
}

static int lines_kept_for_parts(const struct details *details)
{
	return details->parts ? 1 + (int)MIN(details->parts->main->order.len, FIRST_PARTS) : 0;
}

/* Returns the next free line. */
static int draw_notes(const struct details *details, int y)
{
	AUTO_REASONS reasons notes = { 0 };

	table_explain_in_full(details->facts.view->main, &notes);
	if (details->parts)
		table_explain_in_full(details->parts->main, &notes);
	for (size_t i = 0; i < notes.len && y < LINES - 1; i++) {
		AUTO_FREE char *note = reason_describe(&notes.at[i], MAX_NAMES_IN_NOTE);
		const char *names = note + strlen(notes.at[i].text);
		struct pen pen = { y, 0, MAX(COLS - (int)text_width(names), COLS / 2) };

		if (i >= USUAL_NOTES && y >= LINES - 1 - lines_kept_for_parts(details))
			break;
		/* A note has one line here, and a long reason leaves room for what it is about. */
		pen_text(&pen, STYLE_NOTE, notes.at[i].text);
		pen.end = COLS;
		pen_text(&pen, STYLE_NOTE, names);
		y++;
	}
	/* The first takes the line that is otherwise left blank. */
	return y + (!notes.len && LINES >= ROOMY_LINES);
}

static void draw_parts(struct grid *grid, int y)
{
	do
		grid_fit_width(grid, false);
	while (grid_place(grid, y, MAX(LINES - 1 - y, 0)));
	grid_draw(grid, true, &(chosen_tasks){ 0 });
}

static bool has_processes(const struct details *details)
{
	return details->parts && details->parts->main->within.name;
}

/* A profile can be of a group too, but any other pane that needs a subject needs a process. */
static bool can_open(const struct details *details, const struct pane *pane)
{
	return pane->display == DISPLAY_CALL_TREE || !pane_needs_subject(pane) || !details->parts ||
	       row_kind_is_task(details->facts.view->main->kind);
}

static void draw_keys(const struct details *details, const struct state *state)
{
	enum row_kind kind = details->facts.view->main->kind;
	bool has_tasks = !state->engine->timeline && (row_kind_is_task(kind) || details->parts);
	AUTO_BUFFER struct buffer keys = { 0 };

	buffer_puts(&keys, " Esc back");
	if (details->parts)
		buffer_puts(&keys, has_processes(details) ?
					   "   Up Down processes   Enter their own table" :
					   "   Up Down threads");
	vec_for_each(binding, &state->panes->keys) {
		const struct pane *pane = panes_opened_by_key(state->panes, binding->key);

		if (has_tasks && pane && binding->hint && pane_needs_subject(pane) &&
		    can_open(details, pane) && keys.len + strlen(binding->hint) + 5 <= (size_t)COLS)
			buffer_printf(&keys, "   %c %s", binding->key, binding->hint);
	}
	dialog_draw_footer(state->message ?: keys.data);
}

static void details_draw(struct dialog *dialog, struct state *state)
{
	struct details *details = (struct details *)dialog;
	int end = LINES - 1 - lines_kept_for_parts(details), y;
	struct pen pen = pen_at_line(0);

	if (!facts_have_row(&details->facts)) {
		pen_text(&pen, STYLE_NOTE,
			 "This row has gone, or had nothing to show in the last interval.");
	} else {
		y = facts_draw_properties(&details->facts) + (LINES >= ROOMY_LINES);
		y = facts_draw_measures(
			&details->facts, y,
			end - y -
				MAX(USUAL_NOTES, histogram_least_lines(details->facts.view->main)));
		y = draw_notes(details, y);
		y = histogram_draw(&details->histogram, details->facts.view->main, y, end - y);
		if (details->parts)
			draw_parts(&details->grid, y);
	}
	draw_keys(details, state);
}

/* A pane that needs a subject is of the thread or the process with the cursor, or else of the row.
 */
static bool open_pane(struct details *details, struct state *state, const struct pane *pane)
{
	const struct table *own = details->facts.view->main;
	struct grid *page = state_grid(state);

	if (pane->display == DISPLAY_CALL_TREE) {
		if (details->parts && grid_has_selection(&details->grid))
			profile_view_open(state, pane, details->parts->main, details->grid.cursor);
		else
			profile_view_open(state, pane, own, 0);
		return true;
	}
	for (size_t position = 0; position < page->table->order.len; position++) {
		if (table_row(page->table, position)->serial != own->only_serial)
			continue;
		grid_select(page, position);
		state_open_pane(state, pane);
		return false;
	}
	return true;
}

static bool details_take_key(struct dialog *dialog, struct state *state, int key)
{
	struct details *details = (struct details *)dialog;
	const struct pane *pane = panes_opened_by_key(state->panes, key);
	long rows = key == KEY_UP || key == KEY_DOWN ? 1 : (long)grid_page_size(&details->grid);

	if (key_is_enter(key) && has_processes(details))
		state_open_group(state, (struct group_ref){ details->parts->main->within.kind,
							    details->parts->main->within.name });
	if (key == KEY_ESCAPE || key == 'q' || key_is_enter(key))
		return false;
	if (details->parts &&
	    (key == KEY_DOWN || key == KEY_NPAGE || key == KEY_UP || key == KEY_PPAGE))
		grid_move_cursor(&details->grid, key == KEY_UP || key == KEY_PPAGE ? -rows : rows);
	else if (pane && !can_open(details, pane))
		state_set_message(state, "that key is for one process");
	else if (pane && facts_have_row(&details->facts))
		return open_pane(details, state, pane);
	else if ((key == '[' || key == ']') && state->engine->timeline)
		playback_step(state, key == ']' ? 1 : -1);
	else
		return !dialog_pass_on(state, key);
	return true;
}

static void details_release(struct dialog *dialog, struct state *state)
{
	struct details *details = (struct details *)dialog;

	grid_free(&details->grid);
	view_free(details->parts);
	facts_free(&details->facts);
	vec_free(&details->histogram.counts);
}

/* NULL unless the row is a CPU, a live process, or a group of processes. */
static struct view *view_parts(const struct state *state, const struct table *table,
			       size_t position)
{
	const struct row *row = table_row(table, position);
	AUTO_FREE char *of_row =
		xasprintf(table->kind == ROWS_CPU ? "last_cpu == %d" : "pid == %d", (int)row->id);
	const struct formula filter = { of_row, { .source = "details" } };
	struct view_options options = { ROWS_NONE, .for_screen = true };
	AUTO_ERROR struct error ignored = { 0 };
	const struct column *key;

	if (table->kind == ROWS_CPU) {
		options.filter = &filter;
		return view_new(state->engine, panes_lookup(state->panes, "details_cpu_threads"),
				&options, &ignored);
	}
	if (!row_kind_is_made_of(table->kind, ROWS_PROCESS) || row->ended)
		return NULL;
	key = columns_find_exactly(&table->columns, row_kinds[table->kind].keys[0]);
	if (table->kind == ROWS_PROCESS)
		options.filter = &filter;
	else if (key && key->unit == UNIT_TEXT && table_cell(table, key, position).state == KNOWN)
		options.within =
			(struct group_ref){ table->kind, table_cell(table, key, position).text };
	else
		return NULL;
	return view_new(
		state->engine,
		panes_lookup(state->panes, options.filter ? "details_threads" : "details_members"),
		&options, &ignored);
}

void details_open(struct state *state, int unused)
{
	static const struct dialog_ops ops = {
		true,		details_draw,  details_take_key, details_release,
		details_record, details_forget
	};
	const struct grid *grid = state_grid(state);
	size_t position = grid_has_selection(grid) ? grid->cursor : grid->first;
	AUTO_ERROR struct error error = { 0 };
	struct details *details;

	if (position >= grid->table->order.len) {
		state_set_message(state, "this table has no row to open");
		return;
	}
	if (grid->table->kind == ROWS_FINDING) {
		findings_open_details(state, table_row(grid->table, position));
		return;
	}
	details = dialog_open(state, sizeof(*details), &ops);
	if (!facts_init(&details->facts, state->panes, grid->table, position, &error)) {
		state_set_message(state, "%s", error.message);
		dialog_close(state);
		return;
	}
	details->parts = view_parts(state, grid->table, position);
	if (details->parts) {
		grid_init(&details->grid, details->parts->main, details->parts->pane);
		view_watch(details->parts);
	}
	state->needs_baseline = true;
	state->paused = false;
}
