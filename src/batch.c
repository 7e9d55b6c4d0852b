#include "batch.h"

#include "base/clock.h"
#include "base/signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

/* Each reason for unknown values is given once. */
static void give_notes(struct batch *batch)
{
	size_t given = batch->notes_given.len;

	vec_for_each(view, &batch->report.views) {
		if ((*view)->notice)
			strings_add_once(&batch->notes_given, (*view)->notice);
		vec_for_each(table, &(*view)->tables)
			table_add_notes(*table, false, &batch->notes_given);
	}
	for (; given < batch->notes_given.len; given++)
		complain("%s", batch->notes_given.at[given]);
}

static bool measures_something(const struct batch *batch)
{
	vec_for_each(view, &batch->report.views) {
		vec_for_each(table, &(*view)->tables) {
			if (!table_has_failed(*table))
				return true;
		}
	}
	return false;
}

/* Returns false if a signal came first. */
static bool sleep_until(uint64_t deadline_ns, int signals)
{
	do {
		struct timespec timeout = time_until(deadline_ns);

		if (ppoll(&(struct pollfd){ signals, POLLIN }, 1, &timeout, NULL) > 0 &&
		    signals_take(signals))
			return false;
	} while (now_ns() < deadline_ns);
	return true;
}

bool batch_run(struct batch *batch, struct error *error)
{
	AUTO_CLOSE int signals = signals_open((int[]){ SIGINT, SIGTERM, SIGPIPE, 0 }, error);
	AUTO_BUFFER struct buffer out = { 0 };
	struct engine *engine = batch->engine;
	struct report *report = &batch->report;
	uint64_t deadline;

	if (signals < 0)
		return false;
	vec_for_each(view, &report->views)
		view_watch(*view);
	engine_sample(engine);
	if (engine->snapshot.started_counters)
		engine_sample(engine);
	give_notes(batch);
	if (!measures_something(batch))
		return batch->notes_given.len ?
			       false :
			       fail(error, "nothing that was asked for can be measured here");

	deadline = engine->snapshot.time_ns;
	for (; !batch->count || report->number < batch->count; report->number++) {
		int failure;

		deadline = next_tick(deadline, batch->interval_ns, engine->snapshot.time_ns);
		if (!sleep_until(deadline, signals))
			break;
		engine_sample(engine);
		if (engine_target_is_gone(engine)) {
			complain("the processes named with -p have ended");
			break;
		}
		give_notes(batch);
		report_set_time(report, engine->frame.wall_time_ns);
		buffer_truncate(&out, 0);
		batch->format->write(&out, report);
		failure = buffer_write(&out, STDOUT_FILENO);
		if (failure)
			return failure == EPIPE ||
			       fail(error, "cannot write the log: %s", strerror(failure));
	}
	return true;
}

void batch_free(struct batch *batch)
{
	report_free(&batch->report);
	strings_free(&batch->notes_given);
}
