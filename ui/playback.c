#include "ui/playback.h"

#include "base/clock.h"
#include "engine/timeline.h"
#include "ui/prompt.h"

#define LEAPS 20
#define STATUS_WIDTH ((int)sizeof("playing 2026-12-25 11:00:00 "))

static bool advance(struct state *state, enum refresh *refresh)
{
	struct timeline *timeline = state->engine->timeline;
	bool found = timeline->ops->advance(timeline, refresh);

	if (timeline->troubles.len)
		state_set_message(state, "%s", *vec_last(&timeline->troubles));
	strings_free(&timeline->troubles);
	if (!found)
		return false;
	engine_refresh(state->engine, *refresh);
	if (*refresh == REFRESH_SAMPLE)
		state_record(state);
	return true;
}

static bool next_interval(struct state *state)
{
	enum refresh refresh = REFRESH_BASELINE;

	while (refresh == REFRESH_BASELINE) {
		if (!advance(state, &refresh))
			return false;
	}
	return true;
}

static bool jump(struct state *state, uint64_t wall_ns, enum landing landing)
{
	struct engine *engine = state->engine;
	size_t steps =
		engine->timeline->ops->seek(engine->timeline, wall_ns, landing, TIMELINE_LEAD);
	enum refresh refresh = REFRESH_BASELINE;

	if (!steps)
		return false;
	state_forget(state);
	while (steps-- && advance(state, &refresh))
		;
	return refresh == REFRESH_SAMPLE || next_interval(state);
}

static void jump_near(struct state *state, uint64_t wall_ns)
{
	if (!jump(state, wall_ns, LAND_FROM))
		jump(state, UINT64_MAX, LAND_BEFORE);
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
	    !(intervals > 0 ? next_interval(state) :
			      jump(state, state->engine->frame.wall_time_ns, LAND_BEFORE)))
		state_set_message(state, "the recording %s here",
				  intervals > 0 ? "ends" : "begins");
}

void playback_leap(struct state *state, int direction)
{
	const struct timeline *timeline = state->engine->timeline;
	uint64_t now = state->engine->frame.wall_time_ns, leap;

	if (!is_replay(state))
		return;
	leap = (timeline->last_ns - timeline->first_ns) / LEAPS;
	if (direction > 0)
		jump_near(state, now + leap + 1);
	else if (!jump(state, now - MIN(leap, now), LAND_BEFORE))
		jump_near(state, 0);
}

static bool accept_time(struct state *state, const struct prompt *prompt, struct error *error)
{
	uint64_t now = state->engine->frame.wall_time_ns, wanted;

	if (!prompt->text.len)
		return true;
	if (!timeline_parse_time(state->engine->timeline, prompt_text(prompt), now, now, &wanted,
				 error))
		return false;
	jump_near(state, wanted);
	return true;
}

void playback_ask_time(struct state *state, int unused)
{
	static const struct question question = { accept_time };

	if (is_replay(state))
		prompt_open(state, &question,
			    "Jump to (03:15, 2026-12-25 03:15:20, +5m, -90s): ", NULL);
}

uint64_t playback_act(struct state *state, bool *has_moved)
{
	uint64_t shown = state->engine->frame.wall_time_ns;

	*has_moved = state->needs_baseline || (state->playing && now_ns() >= state->play_at);
	if (state->needs_baseline) {
		jump_near(state, shown ?: state->engine->timeline->start_ns);
	} else if (*has_moved) {
		/* At the end it goes on looking, since the file may still be growing. */
		next_interval(state);
		state->play_at = now_ns() + state->interval_ns;
	}
	state->needs_baseline = false;
	return state->playing ? state->play_at : UINT64_MAX;
}

static int bar_width(void)
{
	return MAX(COLS - STATUS_WIDTH - 2 * (int)sizeof("11:00:00"), 0);
}

static int bar_start(void)
{
	return STATUS_WIDTH + (int)sizeof("11:00:00");
}

void playback_point(struct state *state, int x)
{
	const struct timeline *timeline = state->engine->timeline;
	double share = (double)(x - bar_start()) / MAX(bar_width() - 1, 1);

	jump_near(state, timeline->first_ns +
				 (uint64_t)(fmin(fmax(share, 0), 1) *
					    (double)(timeline->last_ns - timeline->first_ns)));
}

/* A recording of several days has dates at its ends, and a shorter one times. */
static void draw_end(struct pen *pen, const struct timeline *timeline, uint64_t wall_ns)
{
	AUTO_FREE char *time = timeline_format_time(wall_ns);
	char *clock = strchr(time, ' ');

	*clock++ = '\0';
	pen_whole(pen, STYLE_LABEL,
		  timeline->last_ns - timeline->first_ns > 86400 * NS_PER_SECOND ? time + 2 :
										   clock);
}

void playback_draw(const struct state *state, int y)
{
	const struct timeline *timeline = state->engine->timeline;
	uint64_t shown = MAX(state->engine->frame.wall_time_ns, timeline->first_ns);
	AUTO_FREE char *time = timeline_format_time(shown);
	double share = (double)(shown - timeline->first_ns) /
		       fmax((double)(timeline->last_ns - timeline->first_ns), 1);
	int width = bar_width(), place = (int)lround(fmin(share, 1) * (width - 1));
	bool unicode = terminal_has_unicode();
	struct pen pen = pen_at_line(y);

	pen_text(&pen, STYLE_NOTE, state->playing ? "playing " : "paused  ");
	pen_whole(&pen, STYLE_STRONG, time);
	if (width < 2)
		return;
	pen.x = STATUS_WIDTH;
	draw_end(&pen, timeline, timeline->first_ns);
	pen.x = bar_start();
	for (int i = 0; i < width; i++)
		pen_text(&pen, i <= place ? STYLE_METER : STYLE_QUIET,
			 i == place ? (unicode ? "●" : "O") :
			 unicode    ? "─" :
				      "-");
	pen.x++;
	draw_end(&pen, timeline, timeline->last_ns);
}
