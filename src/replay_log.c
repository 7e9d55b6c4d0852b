#include "replay_log.h"

#include "base/clock.h"
#include "engine/timeline.h"

#include <signal.h>

struct range {
	struct logger *logger;
	uint64_t to_ns; /* in whole milliseconds, as logs have their times */
	bool has_intervals;
	bool measures; /* something that was asked for, in this interval or an earlier one */
};

static bool step(struct engine *engine)
{
	struct timeline *timeline = engine->timeline;
	enum refresh refresh;
	bool found = timeline->ops->advance(timeline, &refresh);

	if (found)
		engine_refresh(engine, refresh);
	vec_for_each(trouble, &timeline->troubles)
		complain("%s", *trouble);
	strings_free(&timeline->troubles);
	return found;
}

static enum progress next_interval(void *context, struct error *error)
{
	struct range *range = context;
	struct logger *logger = range->logger;
	struct engine *engine = logger->engine;

	while (step(engine) && engine->snapshot.wall_time_ns < range->to_ns + NS_PER_MS) {
		if (engine->refresh == REFRESH_BASELINE ||
		    engine->snapshot.wall_time_ns < engine->timeline->start_ns) {
			logger->start_ns = engine->snapshot.time_ns;
			continue;
		}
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
	AUTO_FREE char *first = timeline_format_time(timeline->first_ns),
		       *last = timeline_format_time(timeline->last_ns);

	error_set(error, "%s; the recording runs from %s to %s", what, first, last);
	return STATUS_FAILED;
}

int replay_log_run(struct logger *logger, const struct options *options, struct error *error)
{
	struct timeline *timeline = logger->engine->timeline;
	struct range range = { logger, UINT64_MAX - NS_PER_MS };

	if (options->to &&
	    !timeline_parse_time(timeline, options->to, MAX(timeline->start_ns, timeline->first_ns),
				 timeline->last_ns, &range.to_ns, error)) {
		error_set(error, "--to: %s", error->message);
		return STATUS_USAGE;
	}
	signal(SIGPIPE, SIG_IGN);
	logger_watch(logger);
	if (options->from &&
	    !timeline->ops->seek(timeline, timeline->start_ns, LAND_FROM, TIMELINE_LEAD))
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
