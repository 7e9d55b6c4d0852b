#include "ui/playback.h"

#include "base/clock.h"
#include "engine/wall_time.h"
#include "rules/rules.h"
#include "ui/prompt.h"
#include "ui/timeline.h"

#define LEAPS 20
/* A search draws, and looks for a key, this often. */
#define SEARCH_SLICE_NS (20 * NS_PER_MS)
#define SCAN_REDRAW_NS (200 * NS_PER_MS)

static bool advance(struct state *state)
{
	struct timeline *timeline = state->engine->timeline;
	bool found = engine_step(state->engine);

	if (timeline->warnings.len)
		state_set_message(state, "%s", *vec_last(&timeline->warnings));
	strings_free(&timeline->warnings);
	if (found && state->engine->refresh == REFRESH_SAMPLE)
		dialog_record(state);
	else if (found)
		engine_forget(state->engine);
	dialog_forget(state);
	return found;
}

/* Goes on to the next interval that is at a place or later. */
static bool advance_to(struct state *state, int64_t place)
{
	while (advance(state)) {
		if (state->engine->refresh == REFRESH_SAMPLE &&
		    state->engine->timeline->place >= place)
			return true;
	}
	return false;
}

static int64_t seek(struct state *state, int64_t place, enum landing landing)
{
	return engine_seek(state->engine, place, landing, SPARKLINE_LENGTH - 1);
}

/* An interval that is damaged leads to a later one, so the one before it is tried next. */
static bool jump_before(struct state *state, int64_t limit)
{
	for (int64_t place = limit; (place = seek(state, place, LAND_BEFORE)) != PLACE_NONE;) {
		if (advance_to(state, place) && state->engine->timeline->place < limit)
			return true;
	}
	return false;
}

static void jump_near(struct state *state, int64_t place)
{
	place = seek(state, place, LAND_FROM);
	if (place == PLACE_NONE || !advance_to(state, place))
		jump_before(state, PLACE_END);
}

static bool is_replay(struct state *state)
{
	if (!state->engine->timeline)
		state_set_message(state,
				  "this key moves through a recording; see --record and --replay");
	state->playing = false;
	return state->engine->timeline;
}

void playback_step(struct state *state, int intervals)
{
	if (is_replay(state) &&
	    !(intervals > 0 ? advance_to(state, 0) :
			      jump_before(state, state->engine->timeline->place)))
		state_set_message(state, "the recording %s here",
				  intervals > 0 ? "ends" : "begins");
}

void playback_leap(struct state *state, int direction)
{
	const struct timeline *timeline = state->engine->timeline;
	int64_t leap;

	if (!is_replay(state))
		return;
	leap = timeline_length(timeline) / LEAPS;
	if (direction > 0)
		jump_near(state, timeline->place + leap + 1);
	else if (!jump_before(state, timeline->place - leap))
		jump_near(state, 0);
}

static void go_to_next_finding(struct state *state)
{
	bool is_done = replay_scan_is_done(state->scan);
	int64_t place = replay_scan_next_finding(state->scan, state->engine->timeline->place);

	state->seeks_finding = place == PLACE_NONE && !is_done;
	if (place != PLACE_NONE) {
		string_replace(&state->message, NULL);
		jump_near(state, place);
	} else if (is_done && replay_scan_lacks_end(state->scan, state->engine->timeline)) {
		state_set_message(state, "none in what had been recorded when this replay began");
	} else {
		state_set_message(state, is_done ? "no finding begins after this" :
						   "looking for the next finding; any key stops");
	}
}

void playback_next(struct state *state, int unused)
{
	if (!is_replay(state))
		return;
	if (state->condition.table) {
		state->condition.from = state->engine->timeline->place;
		state->condition.has_failed = !state->condition.table->order.len;
		state->condition.is_sought = true;
	} else if (rules_of(state->engine)) {
		go_to_next_finding(state);
	} else {
		state_set_message(state, "%s", state->engine->why_no_analyser);
	}
}

/* A condition that holds already must first cease to. */
static void seek_condition(struct state *state)
{
	struct sought_condition *condition = &state->condition;

	state_set_message(state, "looking for the condition; any key stops");
	for (uint64_t until = now_ns() + SEARCH_SLICE_NS; now_ns() < until;) {
		bool has_next = advance_to(state, 0);

		if (has_next && !(condition->has_failed && condition->table->order.len)) {
			condition->has_failed |= !condition->table->order.len;
			continue;
		}
		condition->is_sought = false;
		if (!has_next)
			jump_near(state, condition->from);
		state_set_message(
			state,
			has_next ? "it begins to hold here for a %s row; n finds the next time" :
				   "it does not begin to hold for any %s row after this",
			row_kind_name(condition->table->kind));
		return;
	}
}

/* It is about the rows of the table in focus, or else the machine. */
static bool accept_condition(struct state *state, const char *text, struct error *error)
{
	const enum row_kind kinds[] = { state_grid(state)->table->kind, ROWS_SYSTEM };
	const struct formula formula = { (char *)text, { .source = "the condition" } };

	array_for_each(kind, kinds) {
		struct table *table = table_new(state->engine, "condition", *kind, &(columns){ 0 });

		if (table_add_filter(table, &formula, error)) {
			error_clear(error);
			state->condition.table = table;
			table_watch(table);
			jump_near(state, state->engine->timeline->place);
			playback_next(state, 0);
			return true;
		}
		table_free(table);
	}
	return false;
}

static bool accept_time(struct state *state, const struct prompt *prompt, struct error *error)
{
	struct timeline *timeline = state->engine->timeline;
	struct instant now = { state->engine->frame.wall_time_ns, timeline->place }, wanted;

	table_free(state->condition.table);
	state->condition.table = NULL;
	if (!prompt->text.len)
		return true;
	if (filter_is_expression(prompt_text(prompt)))
		return accept_condition(state, prompt_text(prompt), error);
	if (!wall_time_parse(timeline, prompt_text(prompt), (struct time_bases){ now, now },
			     &wanted, error))
		return false;
	jump_near(state, timeline_find(timeline, wanted));
	return true;
}

void playback_ask_time(struct state *state, int unused)
{
	static const struct question question = { accept_time, .completes_names = true };

	if (is_replay(state))
		prompt_open(
			state, &question,
			"Jump to (03:15, 2026-12-25 03:15:20, +5m, -90s, cpu_pct > 90): ", NULL);
}

uint64_t playback_act(struct state *state, bool *has_moved)
{
	const struct timeline *timeline = state->engine->timeline;

	*has_moved = state->needs_baseline || (state->playing && now_ns() >= state->play_at);
	if (state->needs_baseline) {
		jump_near(state,
			  timeline->place == PLACE_NONE ? timeline->start.place : timeline->place);
	} else if (*has_moved) {
		/* At the end it goes on looking, since the file may still be growing. */
		advance_to(state, 0);
		state->play_at = now_ns() + state->interval_ns;
	}
	state->needs_baseline = false;
	/* The timeline fills in as the scan goes, and is drawn once more when that is done. */
	*has_moved |= state->condition.is_sought || state->scan_was_running;
	state->scan_was_running = !replay_scan_is_done(state->scan);
	if (state->seeks_finding)
		go_to_next_finding(state);
	if (state->condition.is_sought)
		seek_condition(state);
	if (state->condition.is_sought)
		return 0;
	return MIN(state->playing ? state->play_at : UINT64_MAX,
		   state->scan_was_running ? now_ns() + SCAN_REDRAW_NS : UINT64_MAX);
}

void playback_point(struct state *state, int x)
{
	jump_near(state, timeline_place_at(state->engine->timeline, x));
}
