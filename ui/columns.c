#include "ui/columns.h"

#include "ui/browser.h"
#include "ui/dialog.h"
#include "ui/edit.h"
#include "ui/terminal.h"

#define NAME_WIDTH 28

struct editor {
	struct dialog dialog;
	size_t cursor;
	struct error error;
};

static const char *describe(const struct state *state, const char *name)
{
	const struct table *table = state_grid(state)->table;
	const struct column *column = columns_find_exactly(&table->columns, name);

	if (column)
		return column->description ?: "";
	return pane_is_log_only(panes_lookup(state->panes, table->name), name) ? "Only in logs" :
										 "";
}

static void editor_draw(struct dialog *dialog, struct state *state)
{
	const struct editor *editor = (struct editor *)dialog;
	const struct table *table = state_grid(state)->table;
	size_t height = MAX(LINES - 3, 1), first = editor->cursor / height * height;
	AUTO_FREE char *title = xasprintf("Columns of %s", table->name);
	AUTO_STRINGS strings names = { 0 };
	struct pen pen = pen_at_line(0);

	pen_text(&pen, STYLE_STRONG, title);
	edit_list_columns(state, &names);
	for (size_t i = first; i < MIN(first + height, names.len); i++) {
		enum style style = i == editor->cursor ? STYLE_CURSOR : STYLE_PLAIN;

		pen = pen_at_line(1 + (int)(i - first));
		pen_text(&pen, style, names.at[i]);
		pen_pad(&pen, style, MAX(NAME_WIDTH, pen.x + 1));
		pen_text(&pen, style, describe(state, names.at[i]));
		pen_pad(&pen, style, COLS);
	}
	pen = pen_at_line(LINES - 2);
	pen_first_line(&pen, STYLE_ALARM, editor->error.message ?: state->message ?: "");
	dialog_draw_footer(" < > move it left, right   Delete or x remove   a add   Esc back");
}

static bool editor_take_key(struct dialog *dialog, struct state *state, int key)
{
	struct editor *editor = (struct editor *)dialog;
	size_t at = editor->cursor, to = at + (key == '>') - (key == '<');
	AUTO_STRINGS strings names = { 0 };

	error_clear(&editor->error);
	edit_list_columns(state, &names);
	if (key == 'a' || key == 'e')
		browser_open(state, 0);
	if (key == 'a' || key == 'e' || key == KEY_ESCAPE || key == 'q' || key == 'f' ||
	    key_is_enter(key))
		return false;

	if (to != at && to < names.len) {
		char *moved = names.at[at];

		names.at[at] = names.at[to];
		names.at[to] = moved;
		editor->cursor = edit_set_columns(state, &names, &editor->error) ? to : at;
	} else if ((key == KEY_DC || key == 'x') && at < names.len) {
		free(names.at[at]);
		memmove(&names.at[at], &names.at[at + 1], (--names.len - at) * sizeof(*names.at));
		if (edit_set_columns(state, &names, &editor->error))
			editor->cursor = MIN(at, names.len - 1);
	} else if (!key_move_in_list(&editor->cursor, names.len, key)) {
		state_refuse_key(state, key);
	}
	return true;
}

static void editor_release(struct dialog *dialog, struct state *state)
{
	error_clear(&((struct editor *)dialog)->error);
}

void columns_dialog_open(struct state *state, int unused)
{
	static const struct dialog_ops ops = { true, editor_draw, editor_take_key, editor_release };

	dialog_open(state, sizeof(struct editor), &ops);
}
