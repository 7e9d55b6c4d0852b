#include "ui/profile_view.h"

#include "ui/call_list.h"
#include "ui/flame_graph.h"
#include "ui/playback.h"
#include "ui/profile_subject.h"
#include "ui/prompt.h"
#include "ui/summary.h"

#define WHEEL_LINES 3

/* What is being sampled. */
struct sampled {
	const struct pane *pane;
	char *event; /* in place of the pane's figures; may be NULL */
	column_specs event_columns;
	struct pane of_figures;
	struct view *view;
	bool takes_any_target;
	struct call_sums sums;
};

struct profile_view {
	struct dialog dialog;
	struct profile_subject subject;
	struct sampled *sampled;
	struct call_list list;
	struct flame_graph flames;
	bool has_ended;
};

static void sampled_free(struct sampled *sampled)
{
	if (!sampled)
		return;
	call_sums_free(&sampled->sums);
	view_free(sampled->view);
	column_specs_free(&sampled->event_columns);
	free(sampled->event);
	free(sampled);
}

static bool add_figure(struct call_sums *sums, const char *name, const char *label,
		       struct error *error)
{
	const struct column *column = columns_find(&sums->table->columns, name);

	if (!column || column->is_property)
		return fail(error,
			    "a call tree adds its figures up, so each must name one number, which "
			    "%s does not",
			    name);
	sums->figures[sums->figure_count++] = (struct call_column){ column, label };
	return true;
}

static bool add_figures(struct sampled *sampled, struct error *error)
{
	const struct figures *figures = &sampled->pane->figures;

	sampled->sums.table = sampled->view->main;
	if (sampled->event)
		return add_figure(&sampled->sums, sampled->event, "COUNT", error);
	for (size_t i = 0; i < figures->columns.len; i++) {
		if (!add_figure(&sampled->sums, figures->columns.at[i].name.text,
				figures->labels.at[i].text, error))
			return false;
	}
	return true;
}

/* A kind of profile that needs a process takes all of its threads. */
static bool fit_subject(struct sampled *sampled, struct subject subject,
			const struct target *target, struct error *error)
{
	struct table *table = sampled->view->main;

	sampled->takes_any_target = columns_suit_any_target(&table->columns, ROWS_STACK);
	subject.tid = sampled->takes_any_target ? subject.tid : 0;
	table->subject = subject;
	return sampled->takes_any_target || subject.pid || (!subject.name && target->pids.len) ||
	       fail(error, "first choose a process, with the arrow keys or /");
}

/* NULL if it cannot be done. */
static struct sampled *sampled_new(struct engine *engine, const struct pane *pane,
				   const char *event, struct subject subject, struct error *error)
{
	const struct view_options options = { .for_screen = true, .subject.pid = getpid() };
	struct sampled *sampled = NEW(struct sampled);

	*sampled = (struct sampled){ pane, xstrdup(event), .of_figures = pane_of_figures(pane) };
	if (event) {
		column_specs_add(&sampled->event_columns, COLUMN_EVENT, event,
				 (struct origin){ .source = "the event" });
		sampled->of_figures.columns = sampled->event_columns;
		sampled->of_figures.name =
			sampled->event; /* so that the pane's summary is left out */
	}
	sampled->view = view_new(engine, &sampled->of_figures, &options, error);
	if (sampled->view && add_figures(sampled, error) &&
	    fit_subject(sampled, subject, &engine->target, error))
		return sampled;
	sampled_free(sampled);
	return NULL;
}

/* Begins afresh. If that fails, what was being sampled goes on. */
static bool sample(struct profile_view *profile, struct state *state, const struct pane *pane,
		   const char *event, struct error *error)
{
	struct sampled *sampled =
		sampled_new(state->engine, pane, event, profile->subject.subject, error);

	if (!sampled)
		return false;
	sampled_free(profile->sampled);
	profile->sampled = sampled;
	profile->flames.zoom = ROOT_CALL;
	sampled->sums.hides_idle = state_options(state).only_ran;
	call_sums_forget(&sampled->sums);
	view_watch(sampled->view);
	state->needs_baseline = true;
	state->paused = false;
	return true;
}

static void profile_view_record(struct dialog *dialog)
{
	struct profile_view *profile = (struct profile_view *)dialog;
	struct call_sums *sums = &profile->sampled->sums;
	double seconds = sums->seconds;

	call_sums_take_interval(sums);
	sums->seconds = profile->has_ended ? seconds : sums->seconds;
	profile->has_ended = profile_subject_has_ended(&profile->subject, sums->table->engine);
}

static void profile_view_forget(struct dialog *dialog)
{
	call_sums_forget(&((struct profile_view *)dialog)->sampled->sums);
}

static void draw_title(const struct profile_view *profile)
{
	const struct sampled *sampled = profile->sampled;
	const struct call_sums *sums = &sampled->sums;
	const struct call *whole = &sums->tree.calls.at[ROOT_CALL];
	AUTO_FREE char *whose = profile_subject_describe(&profile->subject, sums->table->engine,
							 !sampled->takes_any_target);
	AUTO_FREE char *title =
		xasprintf("%s %s by %s in %s", call_sums_figure(sums, whole, 0).text,
			  sampled->event	       ?:
				  sampled->pane->title ?:
							 "used",
			  whose, cell_format(value_of(sums->seconds), UNIT_SECONDS).text);
	const char *ended = profile->has_ended ? "  It has ended." : "";
	struct pen pen = { 0, 0, COLS - (int)strlen(ended) };

	pen_text(&pen, STYLE_STRONG, call_size(whole) > 0 ? title : whose);
	pen.end = COLS;
	pen_text(&pen, STYLE_ALARM, ended);
}

/* These two return the line next to those that they take. */

static int draw_heading(const struct profile_view *profile)
{
	const struct sampled *sampled = profile->sampled;
	AUTO_STRINGS strings lines = { 0 };
	int y = 1;

	draw_title(profile);
	text_wrap(
		&lines,
		sampled->event ?
			"This is estimated from samples, which can land a few instructions late." :
		sampled->pane->description ?:
					     "",
		COLS);
	vec_for_each(line, &lines)
		pen_text(&(struct pen){ y++, 0, COLS }, STYLE_LABEL, *line);
	summary_draw(&sampled->view->summary, y);
	return y + summary_height(&sampled->view->summary);
}

static int draw_notes(const struct profile_view *profile, const struct state *state)
{
	const struct sampled *sampled = profile->sampled;
	const struct call_sums *sums = &sampled->sums;
	AUTO_STRINGS strings notes = { 0 }, lines = { 0 };
	int y = LINES - 1;

	query_add_notes(&sums->figures->column->query, sums->table->frame, &notes);
	if (!notes.len && !sampled->event && !profile->has_ended && sampled->pane->empty &&
	    call_size(sums->tree.calls.at) <= 0 && !(sums->hides_idle && sums->has_idle))
		strings_add(&notes, sampled->pane->empty);
	if (sums->hides_idle && sums->has_idle)
		strings_add(
			&notes,
			"idle waits are hidden: timers, polls, conditions, signals and terminals");
	if (sums->tree.search)
		vec_push(&notes, xasprintf("%s%% is in or below a call that has '%s' in its name",
					   call_sums_share(sums, sums->tree.matched).text,
					   sums->tree.search));
	if (state->message && !profile->has_ended)
		strings_add(&notes, state->message);
	vec_for_each(note, &notes)
		text_wrap(&lines, *note, COLS);
	for (size_t i = lines.len; i-- > 0;)
		pen_text(&(struct pen){ --y, 0, COLS }, STYLE_NOTE, lines.at[i]);
	return y;
}

/* The most useful come first, since the line is cut between two of them. */
static void draw_keys(const struct profile_view *profile, const struct state *state)
{
	const struct call_sums *sums = &profile->sampled->sums;
	const char *const keys[] = {
		"Esc back",
		state->shows_flames ? "f list" : "f flame graph",
		state->shows_flames ? "Enter - zoom" : "Space fold",
		sums->tree.search ? "n next" : "/ search",
		!sums->has_idle	 ? NULL :
		sums->hides_idle ? "i show idle" :
				   "i hide idle",
		sums->tree.by_function ? "t top-down" : "t by function",
		profile->sampled->takes_any_target && !sums->has_idle ? "e event" : NULL,
		state->paused ? "Z go on" : "Z pause",
	};
	AUTO_BUFFER struct buffer line = { 0 };

	array_for_each(key, keys) {
		if (*key && line.len + strlen(*key) < (size_t)COLS)
			buffer_printf(&line, " %s  ", *key);
	}
	dialog_draw_footer(text_trim(line.data ?: (char[]){ "" }));
}

static void profile_view_draw(struct dialog *dialog, struct state *state)
{
	struct profile_view *profile = (struct profile_view *)dialog;
	int top = draw_heading(profile), end = draw_notes(profile, state);

	if (state->shows_flames)
		flame_graph_draw(&profile->flames, &profile->sampled->sums, top, end);
	else
		call_list_draw(&profile->list, &profile->sampled->sums, top, end);
	draw_keys(profile, state);
}

/* It is under the prompt that asks. */
static struct profile_view *asker(const struct state *state)
{
	return (struct profile_view *)state->dialog->below;
}

static void search_changed(struct state *state, const struct prompt *prompt)
{
	call_tree_search(&asker(state)->sampled->sums.tree, prompt_text(prompt));
}

static bool search_accepted(struct state *state, const struct prompt *prompt, struct error *error)
{
	search_changed(state, prompt);
	call_tree_next_match(&asker(state)->sampled->sums.tree);
	return true;
}

static void search_cancelled(struct state *state)
{
	call_tree_search(&asker(state)->sampled->sums.tree, NULL);
}

static bool event_accepted(struct state *state, const struct prompt *prompt, struct error *error)
{
	AUTO_FREE char *typed = xstrdup(prompt_text(prompt));
	const char *event = text_trim(typed);

	return sample(asker(state), state, asker(state)->sampled->pane, *event ? event : NULL,
		      error);
}

static bool take_moving_key(struct profile_view *profile, const struct state *state, int key)
{
	if (state->shows_flames)
		return flame_graph_take_key(&profile->flames, &profile->sampled->sums.tree, key);
	return call_list_take_key(&profile->list, &profile->sampled->sums.tree, key);
}

/* A key that opens another kind of profile does so for the same subject. False to close. */
static bool take_other_key(struct profile_view *profile, struct state *state, int key)
{
	const struct pane *pane = panes_opened_by_key(state->panes, key);
	AUTO_ERROR struct error error = { 0 };

	if (!pane || pane->display != DISPLAY_CALL_TREE)
		return take_moving_key(profile, state, key) || !dialog_pass_on(state, key);
	if (!sample(profile, state, pane, NULL, &error))
		state_set_message(state, "%s", error.message);
	return true;
}

/* Each Esc undoes one thing, and the last closes it. */
static bool undo(struct profile_view *profile, const struct state *state)
{
	if (profile->sampled->sums.tree.search)
		call_tree_search(&profile->sampled->sums.tree, NULL);
	else if (state->shows_flames && profile->flames.zoom != ROOT_CALL)
		flame_graph_take_key(&profile->flames, &profile->sampled->sums.tree, KEY_HOME);
	else
		return false;
	return true;
}

static bool profile_view_take_key(struct dialog *dialog, struct state *state, int key)
{
	static const struct question search = { search_accepted, search_changed, search_cancelled },
				     event = { event_accepted, .completes_names = true };
	struct profile_view *profile = (struct profile_view *)dialog;
	struct call_sums *sums = &profile->sampled->sums;

	switch (key) {
	case 'f':
		state->shows_flames = !state->shows_flames;
		break;
	case 't':
		profile->flames.zoom = ROOT_CALL;
		call_sums_turn_over(sums);
		break;
	case 'i':
		call_sums_toggle_idle(sums);
		break;
	case '/':
		prompt_open(state, &search, "Search: ", NULL);
		break;
	case 'n':
	case KEY_F(3):
		call_tree_next_match(&sums->tree);
		break;
	case 'e':
		prompt_open(state, &event,
			    "Event to sample, such as cache-misses: ", profile->sampled->event);
		break;
	case 'Z':
		state_toggle_pause(state);
		break;
	case '[':
	case ']':
		playback_step(state, key == ']' ? 1 : -1);
		break;
	case KEY_ESCAPE:
		return undo(profile, state);
	case 'q':
		/* If evtop was started for this profile, there is nothing to go back to. */
		if (!dialog->below && state->view->main->kind == ROWS_STACK)
			ungetch(key);
		return false;
	default:
		return take_other_key(profile, state, key);
	}
	return true;
}

static void profile_view_take_click(struct dialog *dialog, struct state *state, const MEVENT *click)
{
	struct profile_view *profile = (struct profile_view *)dialog;
	struct call_tree *tree = &profile->sampled->sums.tree;

	for (int i = 0; !(click->bstate & BUTTON1_PRESSED) && i < WHEEL_LINES; i++)
		take_moving_key(profile, state,
				click->bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN);
	if ((click->bstate & BUTTON1_PRESSED) && state->shows_flames)
		flame_graph_click(&profile->flames, tree, click->y, click->x);
	else if (click->bstate & BUTTON1_PRESSED)
		call_list_click(&profile->list, tree, click->y);
}

static void profile_view_release(struct dialog *dialog, struct state *state)
{
	struct profile_view *profile = (struct profile_view *)dialog;
	bool was_sampling = profile->sampled;

	sampled_free(profile->sampled);
	call_list_free(&profile->list);
	flame_graph_free(&profile->flames);
	profile_subject_free(&profile->subject);
	/* Sampling and probes end with the next read, so that is made at once. */
	if (was_sampling && !state->engine->timeline) {
		state->needs_baseline = true;
		state->paused = false;
	}
}

/* The perf event that a table of call paths was given with -e, or NULL. */
static const char *event_of(const struct table *table)
{
	const struct column *column =
		table->kind == ROWS_STACK ? columns_last_perf_event(&table->columns) : NULL;

	return column ? column->name : NULL;
}

static struct profile_view *open_dialog(struct state *state)
{
	static const struct dialog_ops ops = { true,
					       profile_view_draw,
					       profile_view_take_key,
					       profile_view_release,
					       profile_view_record,
					       profile_view_forget,
					       .take_click = profile_view_take_click };

	return dialog_open(state, sizeof(struct profile_view), &ops);
}

static void give_up(struct state *state, const struct error *error)
{
	state_set_message(state, "%s", error->message);
	dialog_close(state);
}

void profile_view_open_for_process(struct state *state, const struct pane *pane, pid_t pid,
				   const char *name)
{
	struct profile_view *profile = open_dialog(state);
	AUTO_ERROR struct error error = { 0 };

	profile->subject = (struct profile_subject){ .subject.pid = pid, .name = xstrdup(name) };
	if (!pid) {
		profile->subject.subject.kind = ROWS_COMM;
		label_set(&profile->subject.subject.name, name);
	}
	if (!sample(profile, state, pane, NULL, &error))
		give_up(state, &error);
}

void profile_view_open(struct state *state, const struct pane *pane, const struct table *table,
		       size_t position)
{
	bool is_of_paths = table->kind == ROWS_STACK;
	AUTO_ERROR struct error error = { 0 };
	struct profile_view *profile;

	if (state->engine->timeline && !is_of_paths) {
		state_set_message(state, "this is a recording, so there is no process to act on");
		return;
	}
	profile = open_dialog(state);
	/* Every row of such a table is of one process. */
	if (position == NO_INDEX && table->subject.pid && table->order.len)
		position = 0;
	if ((!is_of_paths && position != NO_INDEX &&
	     !profile_subject_of_row(&profile->subject, table, position, &error)) ||
	    !sample(profile, state, pane,
		    pane == profile_view_pane_for(state->panes, table) ? event_of(table) : NULL,
		    &error))
		give_up(state, &error);
}

const struct pane *profile_view_pane_for(const struct panes *panes, const struct table *table)
{
	const struct pane *first = NULL;

	vec_for_each(pane, &panes->panes) {
		if ((*pane)->display != DISPLAY_CALL_TREE)
			continue;
		first = first ?: *pane;
		vec_for_each(figure, &(*pane)->figures.columns) {
			if (columns_find_exactly(&table->columns, figure->name.text))
				return *pane;
		}
	}
	return first;
}

void profile_view_open_for_table(struct state *state)
{
	const struct table *table = state_grid(state)->table;
	const struct pane *pane =
		table->kind == ROWS_STACK ? profile_view_pane_for(state->panes, table) : NULL;

	if (pane)
		profile_view_open(state, pane, table, NO_INDEX);
}
