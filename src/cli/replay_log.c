#include "cli/replay_log.h"

#include "base/clock.h"
#include "engine/wall_time.h"

#include <signal.h>

/*
 * If the clock was set back, a range can lie in several segments. The log begins at --from and goes
 * on to the end of the recording. Then it takes what the segments before that one have.
 */
struct range {
	struct logger *logger;
	uint64_t to_ns; /* in whole milliseconds, as logs have their times */
	int64_t first_place, end_place; /* of what is wanted next; samples before it are its past */
	size_t next_segment;
	bool has_intervals;
	bool measures; /* something that was asked for, in this interval or an earlier one */
};

static bool step(struct engine *engine)
{
	bool found = engine_step(engine);

	vec_for_each(warning, &engine->timeline->warnings)
		complain("%s", *warning);
	strings_free(&engine->timeline->warnings);
	return found;
}

static bool includes(const struct range *range, struct instant end)
{
	return end.wall_ns >= range->logger->engine->timeline->start.wall_ns &&
	       end.wall_ns < range->to_ns + NS_PER_MS && end.place < range->end_place;
}

static bool seek(struct range *range, int64_t place)
{
	range->first_place = engine_seek(range->logger->engine, place, LAND_FROM, 0);
	return range->first_place != PLACE_NONE;
}

static bool seek_later_segment(struct range *range, int64_t after)
{
	struct timeline *timeline = range->logger->engine->timeline;
	struct interval interval;

	timeline->ops->update_segments(timeline);
	while (range->next_segment < timeline->segments.len) {
		if (timeline->ops->find_in(timeline, &timeline->segments.at[range->next_segment++],
					   timeline->start.wall_ns, &interval) &&
		    interval.end.place > after && includes(range, interval.end))
			return seek(range, interval.end.place);
	}
	return false;
}

static bool wrap_around(struct range *range)
{
	int64_t start = range->logger->engine->timeline->start.place;

	if (start == PLACE_NONE || range->end_place == start)
		return false;
	range->end_place = start;
	range->next_segment = 0;
	return seek_later_segment(range, PLACE_NONE);
}

/* Goes on to the next sample that ends an interval in the range. */
static bool step_in_range(struct range *range)
{
	struct engine *engine = range->logger->engine;

	for (;;) {
		bool found = step(engine);
		struct instant end = { engine->frame.wall_time_ns, engine->timeline->place };

		if (found &&
		    (engine->refresh == REFRESH_BASELINE || end.place < range->first_place)) {
			range->logger->start_ns = engine->frame.time_ns;
		} else if (found && includes(range, end)) {
			return true;
		} else if (!(found && seek_later_segment(range, end.place)) &&
			   !wrap_around(range)) {
			return false;
		}
	}
}

static enum progress next_interval(void *context, struct error *error)
{
	struct range *range = context;
	struct logger *logger = range->logger;
	struct engine *engine = logger->engine;

	while (step_in_range(range)) {
		range->has_intervals = true;
		if (engine_target_state(engine) == TARGET_GONE)
			continue;
		logger_give_notes(logger);
		range->measures = range->measures || logger_can_measure(logger);
		if (range->measures)
			return PROGRESS_INTERVAL;
	}
	return PROGRESS_END;
}

static int refuse_range(const struct timeline *timeline, const char *what, struct error *error)
{
	AUTO_FREE char *first = wall_time_format(timeline->first.wall_ns),
		       *last = wall_time_format(timeline->last.wall_ns);

	error_set(error, "%s; the recording runs from %s to %s", what, first, last);
	return STATUS_FAILED;
}

int replay_log_run(struct logger *logger, const struct options *options, struct error *error)
{
	struct timeline *timeline = logger->engine->timeline;
	struct time_bases bases = { timeline->start, timeline->last, .ends_range = options->from };
	struct range range = { logger, .end_place = PLACE_END };
	struct instant to = { UINT64_MAX - NS_PER_MS };

	/* A range begins no earlier than its first interval does. */
	if (!options->from || (timeline->start.place == timeline->first.place &&
			       timeline->start.wall_ns < timeline->first.wall_ns))
		bases.after = timeline->first;
	if (options->to && !wall_time_parse(timeline, options->to, bases, &to, error)) {
		error_set(error, "--to: %s", error->message);
		return STATUS_USAGE;
	}
	range.to_ns = to.wall_ns;
	timeline->end_wall_ns = options->to ? to.wall_ns + NS_PER_MS : 0;
	signal(SIGPIPE, SIG_IGN);
	logger_watch(logger);
	if (options->from && !seek(&range, timeline->start.place))
		return refuse_range(timeline, "no interval ends after --from", error);
	if (!logger_run(logger, options->count, next_interval, &range, error))
		return STATUS_FAILED;
	if (range.measures)
		return STATUS_OK;
	return refuse_range(timeline,
			    range.has_intervals ? "none of what was asked for was recorded" :
						  "no interval is in that range",
			    error);
}
