#include "ui/dialog.h"

#include "ui/terminal.h"

#include <limits.h>

#define MAX_TYPED 4096
#define DELETE 127

void *dialog_open(struct state *state, size_t size, const struct dialog_ops *ops)
{
	struct dialog *dialog = xcalloc(1, size);

	*dialog = (struct dialog){ ops, state->dialog };
	return state->dialog = dialog;
}

static void dispose(struct dialog *dialog, struct state *state)
{
	struct dialog **link = &state->dialog;

	while (*link != dialog)
		link = &(*link)->below;
	*link = dialog->below;
	if (dialog->ops->release)
		dialog->ops->release(dialog, state);
	free(dialog);
}

void dialog_close(struct state *state)
{
	if (state->dialog)
		dispose(state->dialog, state);
}

bool dialog_covers_page(const struct state *state)
{
	const struct dialog *dialog = state->dialog;

	while (dialog && !dialog->ops->covers_page)
		dialog = dialog->below;
	return dialog;
}

static void draw_with_those_below(struct dialog *dialog, struct state *state)
{
	if (dialog->below && !dialog->ops->covers_page)
		draw_with_those_below(dialog->below, state);
	dialog->ops->draw(dialog, state);
}

void dialog_draw(struct state *state)
{
	if (state->dialog)
		draw_with_those_below(state->dialog, state);
}

void dialog_record(struct state *state)
{
	for (struct dialog *dialog = state->dialog; dialog; dialog = dialog->below) {
		if (dialog->ops->record)
			dialog->ops->record(dialog);
	}
}

void dialog_forget(struct state *state)
{
	for (struct dialog *dialog = state->dialog; dialog; dialog = dialog->below) {
		if (dialog->ops->forget)
			dialog->ops->forget(dialog);
	}
}

/* One that closes may have opened another in its place. */
void dialog_take_key(struct state *state, int key)
{
	struct dialog *dialog = state->dialog;

	if (!dialog->ops->take_key(dialog, state, key))
		dispose(dialog, state);
}

bool dialog_pass_on(struct state *state, int key)
{
	const struct pane *pane = panes_opened_by_key(state->panes, key);
	bool leads_away = key == '\t' || key == KEY_BTAB || (pane && !pane_needs_subject(pane));

	if (leads_away)
		ungetch(key);
	else
		state_refuse_key(state, key);
	return leads_away;
}

bool key_is_enter(int key)
{
	return key == '\r' || key == '\n' || key == KEY_ENTER;
}

/* One byte past the limit is kept, to show that the text is too long. */
static bool edit_text(struct buffer *text, int key)
{
	const char *start = buffer_text(text);

	if (key == KEY_BACKSPACE || key == DELETE || key == CONTROL('H'))
		buffer_truncate(text, text_character_start(start, start + text->len - !!text->len) -
					      start);
	else if (key == CONTROL('U'))
		buffer_truncate(text, 0);
	else if (key < ' ' || key > UCHAR_MAX)
		return false;
	else if (text->len <= MAX_TYPED)
		buffer_putc(text, (char)key);
	return true;
}

int dialog_take_text(struct state *state, int key)
{
	struct dialog *dialog = state->dialog;
	int taken = 0;

	if (!dialog || !dialog->typed)
		return key;
	/* Input that never ends must not stop the screen. */
	while (edit_text(dialog->typed, key))
		key = ++taken < MAX_TYPED ? getch() : ERR;
	if (taken)
		dialog->ops->edited(dialog, state);
	return key;
}

bool dialog_check_length(const struct dialog *dialog, struct error *error)
{
	return dialog->typed->len <= MAX_TYPED ||
	       fail(error,
		    "the limit is %d bytes, and the rest was dropped; Ctrl-U clears the line",
		    MAX_TYPED);
}

bool key_move_in_list(size_t *position, size_t count, int key)
{
	size_t step = MAX(LINES - 4, 1);

	if (key == KEY_UP || key == KEY_DOWN)
		step = 1;
	else if (key == KEY_HOME || key == KEY_END)
		step = count;
	else if (key != KEY_PPAGE && key != KEY_NPAGE)
		return false;
	if (key == KEY_UP || key == KEY_PPAGE || key == KEY_HOME)
		*position -= MIN(step, *position);
	else
		*position = MIN(*position + step, count - !!count);
	return true;
}

void dialog_draw_footer(const char *text)
{
	struct pen pen = pen_at_line(LINES - 1);

	pen_text(&pen, STYLE_HEADING_FOCUSED, text);
	pen_pad(&pen, STYLE_HEADING_FOCUSED, COLS);
}
