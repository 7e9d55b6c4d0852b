#include "ui/pane_bar.h"

#include "engine/timeline.h"
#include "ui/terminal.h"

#define MIN_SCREEN_LINES_FOR_STATUS 8
#define GAP "  "

struct layout {
	bool is_short; /* it uses the panes' short names */
	size_t first; /* the leftmost tab that leaves the current one in view */
	bool has_status_line;
};

static char *label_of(const struct state *state, size_t tab, bool is_short)
{
	const struct pane *pane = state->tabs.at[tab].choice.pane;
	const char *name = is_short && pane->short_name ? pane->short_name : pane->name;
	char key = panes_key_for(state->panes, pane);

	if (tab == state->current)
		return xasprintf("[%s]", pane->name);
	return key ? xasprintf("%c:%s", key, name) : xstrdup(name);
}

/* With the space after it. */
static int tab_width(const struct state *state, size_t tab, bool is_short)
{
	AUTO_FREE char *label = label_of(state, tab, is_short);

	return (int)text_width(label) + 1;
}

static int total_width(const struct state *state, bool is_short)
{
	int width = -1;

	for (size_t tab = 0; tab < state->tabs.len; tab++)
		width += tab_width(state, tab, is_short);
	return width;
}

/* What hides rows comes first, since a long line is cut. */
static char *status_of(const struct state *state)
{
	const struct tab *tab = state_tab(state);
	const struct formula *by_flag = tab->choice.options.filter;
	struct buffer status = { 0 };

	if (tab->filter)
		buffer_printf(&status, GAP "filter: %s", tab->filter);
	if (tab->filter && state->grids.len > 1)
		buffer_printf(&status, " (%s)", table_label(state_filtered_table(state)));
	if (tab->user)
		buffer_printf(&status, GAP "user: %s", tab->user);
	buffer_puts(&status, tab->choice.options.only_ran ? GAP "idle hidden" : "");
	if (state->hides_kernel_threads && state_task_table(state))
		buffer_puts(&status, GAP "kernel threads hidden");
	if (state->tags.len)
		buffer_printf(&status, GAP "%zu tagged", state->tags.len);
	if (tab->subject)
		buffer_printf(&status, GAP "of %s", tab->subject);
	if (state->view->selected.group)
		buffer_printf(&status, GAP "group: %s", state->view->selected.group);
	buffer_puts(&status, state->engine->recorder ? GAP "recording" : "");
	if (state->engine->timeline)
		buffer_printf(&status, GAP "replay: %s", state->engine->timeline->machine);
	if (by_flag)
		buffer_printf(&status, GAP "--filter %s", by_flag->text);
	return buffer_take(&status);
}

static struct layout lay_out(const struct state *state)
{
	AUTO_FREE char *status = status_of(state);
	int beside = (int)text_width(status), room;
	struct layout layout = { .first = state->current };

	layout.has_status_line = beside && LINES >= MIN_SCREEN_LINES_FOR_STATUS &&
				 total_width(state, true) + beside > COLS;
	room = layout.has_status_line ? COLS : COLS - beside;
	layout.is_short = total_width(state, false) > room;
	room -= tab_width(state, state->current, layout.is_short) - 1;
	while (layout.first && tab_width(state, layout.first - 1, layout.is_short) <= room)
		room -= tab_width(state, --layout.first, layout.is_short);
	return layout;
}

int pane_bar_height(const struct state *state)
{
	return 1 + lay_out(state).has_status_line;
}

size_t pane_bar_tab_at(const struct state *state, int x)
{
	struct layout layout = lay_out(state);

	for (size_t tab = layout.first; tab < state->tabs.len; tab++) {
		x -= tab_width(state, tab, layout.is_short);
		if (x < 0)
			return tab;
	}
	return NO_INDEX;
}

static void draw_tab(struct pen *pen, const struct state *state, size_t tab, bool is_short)
{
	AUTO_FREE char *label = label_of(state, tab, is_short);
	bool has_key = tab != state->current &&
		       panes_key_for(state->panes, state->tabs.at[tab].choice.pane);

	if (has_key)
		pen_text(pen, STYLE_STRONG, (char[]){ *label, '\0' });
	pen_text(pen, tab == state->current ? STYLE_CURSOR : STYLE_PLAIN, label + has_key);
	pen->x++;
}

/* At the right, over whatever is there. */
static void draw_at_right(int y, int least_x, enum style style, const char *text)
{
	struct pen pen = { y, MAX(COLS - (int)text_width(text), least_x), COLS };

	pen_text(&pen, style, text);
}

void pane_bar_draw(const struct state *state, int y)
{
	AUTO_FREE char *status = status_of(state);
	struct layout layout = lay_out(state);
	struct pen pen = pen_at_line(y);

	for (size_t tab = layout.first; tab < state->tabs.len; tab++)
		draw_tab(&pen, state, tab, layout.is_short);
	if (layout.has_status_line)
		pen_text(&(struct pen){ y + 1, 0, COLS }, STYLE_STRONG, status + strlen(GAP));
	else
		draw_at_right(y, tab_width(state, state->current, false), STYLE_STRONG, status);
}
