#include "batch.h"

#include "base/clock.h"
#include "base/signals.h"

#include <signal.h>

enum waking {
	AT_TICK,
	TOLD_TO_STOP,
	FAILED
};

/* SIGHUP is logrotate's word that the file has been moved. */
static enum waking sleep_until(struct logger *logger, uint64_t deadline_ns, int signals,
			       struct error *error)
{
	for (;;) {
		int signal = signals_wait(signals, deadline_ns).signal;

		if (signal != SIGHUP)
			return signal ? TOLD_TO_STOP : AT_TICK;
		if (destination_open(&logger->destination, error) != OPENED)
			return FAILED;
	}
}

bool batch_run(struct logger *logger, uint64_t interval_ns, size_t count, struct error *error)
{
	/* With SIGPIPE and SIGXFSZ blocked, the write itself reports the trouble. */
	const int watched[] = {
		SIGINT, SIGTERM, SIGPIPE, SIGXFSZ, logger->destination.path ? SIGHUP : 0, 0
	};
	AUTO_CLOSE int signals = signals_open(watched, error);
	struct engine *engine = logger->engine;
	uint64_t deadline;

	if (signals < 0 || !logger_take_baseline(logger, error))
		return false;
	deadline = logger->start_ns;
	while ((!count || logger->report.number < count) && !logger->destination.reader_left) {
		enum target_state target;
		enum waking waking;

		deadline = next_tick(deadline, interval_ns, engine->snapshot.time_ns);
		waking = sleep_until(logger, deadline, signals, error);
		if (waking != AT_TICK)
			return waking == TOLD_TO_STOP;
		engine_refresh(engine, REFRESH_SAMPLE);
		if (engine->witness_error.message)
			return fail(error, "%s", engine->witness_error.message);
		target = engine_target_state(engine);
		if (target != TARGET_GONE && !logger_write_interval(logger, error))
			return false;
		if (target != TARGET_LIVES) {
			complain(TARGET_ENDED_NOTE);
			break;
		}
	}
	return true;
}
