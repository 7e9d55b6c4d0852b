#include "ui/footer.h"

#include "ui/findings.h"
#include "ui/profile_view.h"
#include "ui/terminal.h"
#include "ui/vim_keys.h"

/* So many of a pane's own keys come before those that every pane has. */
#define LEADING_HINTS 2

static void draw_hint(struct pen *pen, const char *key, const char *action, bool applies)
{
	if (!applies || (int)(strlen(key) + 1 + text_width(action)) > pen_room(pen))
		return;
	pen_text(pen, STYLE_STRONG, key);
	pen->x++;
	pen_text(pen, STYLE_LABEL, action);
	pen->x += 2;
}

static void draw_letter_hint(struct pen *pen, const struct state *state, char key,
			     const char *action, bool applies)
{
	draw_hint(pen, (char[]){ vim_key_for(state->settings, key), '\0' }, action, applies);
}

static bool is_worth_a_hint(const struct state *state, const struct key_binding *binding)
{
	const struct table *table = state_grid(state)->table;

	if (binding->open.text && table->kind == ROWS_STACK)
		return panes_lookup(state->panes, binding->open.text) ==
		       profile_view_pane_for(state->panes, table);
	if (binding->open.text && table->kind == ROWS_FINDING &&
	    !findings_can_open(state, panes_lookup(state->panes, binding->open.text)))
		return false;
	if (binding->open.text && state->engine->timeline &&
	    pane_needs_subject(panes_lookup(state->panes, binding->open.text)))
		return false;
	return columns_find_any(&table->columns,
				binding->hint_beside.len ? &binding->hint_beside : &binding->sort);
}

static void draw_defined_hints(struct pen *pen, const struct state *state, bool leading)
{
	/* A finding's advice may name any of them. */
	size_t leaders = state_grid(state)->table->kind == ROWS_FINDING ? SIZE_MAX : LEADING_HINTS;
	size_t count = 0;

	vec_for_each(binding, &state->panes->keys) {
		if (binding->hint && is_worth_a_hint(state, binding))
			draw_letter_hint(pen, state, binding->key, binding->hint,
					 (count++ < leaders) == leading);
	}
}

static const char *action_of_escape(const struct state *state)
{
	const struct tab *tab = state_tab(state);

	if (tab->filter || tab->user)
		return "clear filter";
	if (state->tags.len)
		return "untag";
	return tab->opened_from != NO_INDEX ? "back" : NULL;
}

/* The most useful come first, since those that do not fit are left out. */
static void draw_hints(struct pen *pen, const struct state *state)
{
	const struct grid *grid = state_grid(state);
	enum row_kind kind = grid->table->kind;
	bool is_replay = state->engine->timeline, can_act = !is_replay && row_kind_is_task(kind);

	draw_hint(pen, "q", "quit", true);
	draw_letter_hint(pen, state, 'h', state->notes.others ? "help+notes" : "help", true);
	draw_hint(pen, "Esc", action_of_escape(state) ?: "", action_of_escape(state));
	draw_letter_hint(pen, state, 'k', "signal", can_act && state->tags.len);
	draw_hint(pen, "!", "findings", findings_line_count(state) && kind != ROWS_FINDING);
	draw_hint(pen, "[ ]", "step", is_replay);
	draw_hint(pen, "Z", state->playing ? "pause" : "play", is_replay);
	draw_letter_hint(pen, state, 'j', "jump", is_replay);
	draw_hint(pen, "n", "next",
		  is_replay && (state->engine->analyser || state->condition.table));
	draw_hint(pen, "g", "group", state->view->selected.group);
	draw_hint(pen, "Enter", "details", true);
	draw_hint(pen, "Space", "fold", grid->table->tree);
	draw_defined_hints(pen, state, true);
	draw_hint(pen, "F4", "filter", true);
	draw_hint(pen, "F6", "sort", true);
	draw_hint(pen, "w", "next table", state->grids.len > 1 && !row_kind_is_task(kind));
	draw_hint(pen, "Right", "more columns", grid->has_more_columns);
	draw_letter_hint(pen, state, 'k', "signal", can_act && !state->tags.len);
	draw_defined_hints(pen, state, false);
	draw_hint(pen, "/", "search", true);
	draw_hint(pen, "e", "events", true);
	draw_hint(pen, "t", "tree", row_kinds[kind].tree_name);
	draw_hint(pen, "y", "group by", row_kind_is(kind, KIND_TASK | KIND_GROUP));
	draw_hint(pen, "H", "threads", row_kind_is_task(kind));
	draw_hint(pen, "c", "command", row_kind_is_task(kind));
}

void footer_draw(const struct state *state)
{
	const char *halt = state->paused ? " PAUSED" : state->reading_is_slow ? " reading..." : "";
	struct pen pen = { LINES - 1, 0, MAX(COLS - (int)strlen(halt), 0) };

	if (state->message)
		pen_first_line(&pen, state->message_is_news ? STYLE_STRONG : STYLE_ALARM,
			       state->message);
	else
		draw_hints(&pen, state);
	pen_text(&(struct pen){ pen.y, pen.end, COLS }, STYLE_ALARM, halt);
}
