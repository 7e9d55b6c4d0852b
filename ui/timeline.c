#include "ui/timeline.h"

#include "base/clock.h"
#include "engine/wall_time.h"

#define STATUS_WIDTH ((int)sizeof("playing 2026-12-25 11:00:00 "))

static int bar_width(void)
{
	return MAX(COLS - STATUS_WIDTH - 2 * (int)sizeof("11:00:00"), 0);
}

static int bar_start(void)
{
	return STATUS_WIDTH + (int)sizeof("11:00:00");
}

/* Columns count from the bar's start, and the middle of each is a whole number. */
static int64_t place_of_column(const struct timeline *timeline, double column)
{
	double share = fmin(fmax(column / MAX(bar_width() - 1, 1), 0), 1);

	return timeline->first.place + llround(share * (double)timeline_length(timeline));
}

int64_t timeline_place_at(const struct timeline *timeline, int x)
{
	return place_of_column(timeline, x - bar_start());
}

/* A recording of several days has dates at its ends, and a shorter one times. */
static void draw_end(struct pen *pen, const struct timeline *timeline, uint64_t wall_ns)
{
	AUTO_FREE char *time = wall_time_format(wall_ns);
	char *clock = strchr(time, ' ');
	double span_ns = fabs((double)timeline->last.wall_ns - (double)timeline->first.wall_ns);

	*clock++ = '\0';
	pen_whole(pen, STYLE_LABEL, span_ns > 86400 * NS_PER_SECOND ? time + 2 : clock);
}

static void draw_column(struct pen *pen, const struct state *state, int column)
{
	const struct timeline *timeline = state->engine->timeline;
	struct scanned_part part =
		replay_scan_part(state->scan, place_of_column(timeline, column - 0.5),
				 place_of_column(timeline, column + 0.5));

	if (part.has_finding)
		pen_text(pen, part.worst == SEVERITY_CRITICAL ? STYLE_ALARM : STYLE_NOTE, "!");
	else if (part.busy_pct.state == KNOWN)
		graph_draw_level(pen, part.busy_pct.number / 100);
	else
		pen_text(pen, STYLE_QUIET, terminal_has_unicode() ? "─" : "-");
}

void timeline_draw(const struct state *state, int y)
{
	const struct timeline *timeline = state->engine->timeline;
	AUTO_FREE char *time =
		wall_time_format(state->engine->frame.wall_time_ns ?: timeline->first.wall_ns);
	double share = (double)MAX(timeline->place - timeline->first.place, 0) /
		       (double)MAX(timeline_length(timeline), 1);
	int width = bar_width(), place = (int)lround(fmin(share, 1) * (width - 1));
	struct pen pen = pen_at_line(y);

	pen_text(&pen, STYLE_NOTE, state->playing ? "playing " : "paused  ");
	pen_whole(&pen, STYLE_STRONG, time);
	if (width < 2)
		return;
	pen.x = STATUS_WIDTH;
	draw_end(&pen, timeline, timeline->first.wall_ns);
	pen.x = bar_start();
	for (int column = 0; column < width; column++) {
		if (column == place)
			pen_text(&pen, STYLE_STRONG, terminal_has_unicode() ? "●" : "O");
		else
			draw_column(&pen, state, column);
	}
	pen.x++;
	draw_end(&pen, timeline, timeline->last.wall_ns);
}
