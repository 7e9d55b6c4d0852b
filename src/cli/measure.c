#include "cli/measure.h"

#include "base/clock.h"
#include "base/signals.h"

#include <signal.h>

#define NEVER UINT64_MAX

/* Samples come every tenth of the time so far, within these bounds. */
#define SHORTEST_GAP_NS (10 * NS_PER_MS)
#define LONGEST_GAP_NS (100 * NS_PER_MS)
/* They may take this share of a CPU, and save up a little of it for a burst. */
#define CPU_SHARE 0.01
#define SAVINGS_NS (20.0 * NS_PER_MS)

struct run {
	struct logger *logger;
	struct engine *engine;
	struct summary *summary;
	struct command *command;
	struct error *error;
	bool failed;

	uint64_t interval_ns;
	size_t count;
	struct accumulator window; /* the samples since the last interval that was logged */
	uint64_t tick_at, sample_at;

	double savings_ns; /* of CPU time; negative while in debt */
	uint64_t saved_until_ns, cpu_used_ns;
};

void measure_add_summary(struct logger *logger, struct summary *summary, struct repeats *repeats)
{
	const logged_tables *list = &logger->report.tables;
	bool is_one_row = list->len == 1 && list->at[0].table->kind == ROWS_SYSTEM;

	summary_init(summary, logger->engine, is_one_row ? list->at[0].table : NULL, repeats);
	logger->keeps_notes_back = repeats && repeats->runs;
	logger->report.summary = summary->table;
}

static void plan_next_sample(struct run *run)
{
	uint64_t now = now_ns(), cpu_used = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	uint64_t gap =
		MIN(MAX((now - run->logger->start_ns) / 10, SHORTEST_GAP_NS), LONGEST_GAP_NS);

	run->savings_ns =
		fmin(run->savings_ns + (double)(now - run->saved_until_ns) * CPU_SHARE, SAVINGS_NS);
	run->savings_ns -= (double)(cpu_used - run->cpu_used_ns);
	run->saved_until_ns = now;
	run->cpu_used_ns = cpu_used;
	if (run->savings_ns < 0)
		gap = MAX(gap, (uint64_t)(-run->savings_ns / CPU_SHARE));
	run->sample_at = summary_needs_samples(run->summary) ? now + gap : NEVER;
}

static void end_interval(struct run *run, const struct frame *frame)
{
	summary_add_levels(run->summary, frame, true);
	engine_remember(run->engine, frame);
}

static void sample(struct run *run, bool with_levels)
{
	const struct frame *frame = &run->engine->frame;

	/* A summary of other rows than the system's has only the exit status. */
	engine_refresh(run->engine, !run->summary->of		  ? REFRESH_SAMPLE :
				    run->window.frame.interval_ns ? REFRESH_NEXT_PART :
								    REFRESH_FIRST_PART);
	accumulator_add(&run->window, frame, LEVELS_LATEST);
	summary_add_sample(run->summary, frame, with_levels);
	/* With no intervals, each sample is one to the functions over time. */
	if (run->summary->of && with_levels && !run->interval_ns)
		end_interval(run, frame);
	plan_next_sample(run);
}

static void write_interval(struct run *run)
{
	struct logger *logger = run->logger;
	struct table *table = run->summary->of ? logger->report.tables.at[0].table : NULL;

	if (table) {
		table->frame = &run->window.frame;
		table_update(table);
	}
	if (!run->failed && logger_wants_interval(logger, run->count) &&
	    engine_target_state(run->engine) != TARGET_GONE)
		run->failed = !logger_write_interval(logger, run->error);
	if (table) {
		end_interval(run, table->frame);
		table->frame = &run->engine->frame;
	}
	accumulator_free(&run->window);
}

/* A signal that would have ended evtop goes to the command, and the report follows its end. */
static void handle(struct run *run, struct received_signal arrival)
{
	if (arrival.signal == SIGHUP && run->logger->destination.path)
		run->failed = run->failed ||
			      destination_open(&run->logger->destination, run->error) != OPENED;
	else if (!arrival.from_terminal && arrival.signal != SIGCHLD && arrival.signal != SIGPIPE &&
		 arrival.signal != SIGXFSZ)
		kill(run->command->pid, arrival.signal);
}

static void follow_command(struct run *run, int signals)
{
	run->tick_at = run->interval_ns ? run->logger->start_ns + run->interval_ns : NEVER;
	plan_next_sample(run);
	for (;;) {
		struct received_signal arrival =
			signals_wait(signals, MIN(run->tick_at, run->sample_at));
		bool is_tick = now_ns() >= run->tick_at;

		/* The terminal signals all processes at once, and this one may be first. */
		if (arrival.from_terminal && arrival.signal != SIGCHLD && run->summary->repeats)
			run->summary->repeats->ended_by = arrival.signal;
		if (command_has_ended(run->command))
			return;
		if (arrival.signal) {
			handle(run, arrival);
			continue;
		}
		sample(run, true);
		if (is_tick) {
			write_interval(run);
			run->tick_at = next_tick(run->tick_at, run->interval_ns,
						 run->engine->frame.time_ns);
		}
	}
}

static void report_end(struct run *run)
{
	bool is_measured = run->engine->target.command;
	uint64_t ended_ns = now_ns();

	/* Its waits can be read only until it is reaped, and its exact CPU time only afterwards. */
	if (is_measured && run->summary->of)
		sample(run, false);
	command_finish(run->command);
	sample(run, !is_measured);
	if (engine_target_state(run->engine) != TARGET_LIVES)
		complain(TARGET_ENDED_NOTE);
	if (run->interval_ns || !run->summary->of)
		write_interval(run);
	/* Only counters have been added up; the last interval's percentiles are not the run's. */
	if (run->interval_ns)
		accumulator_drop_statistics(&run->summary->run);

	summary_finish(run->summary,
		       (is_measured ? ended_ns : run->engine->frame.time_ns) -
			       run->logger->start_ns,
		       run->command->status,
		       is_measured ? (uint64_t)run->command->children.reaped.ru_maxrss * 1024 : 0);
	if (run->summary->repeats)
		logger_explain_summary(run->logger);
	else if (!run->failed && !run->logger->destination.reader_left)
		run->failed = !logger_write_summary(run->logger, run->error);
}

bool measure_run(struct logger *logger, struct summary *summary, struct command *command,
		 uint64_t interval_ns, size_t count, struct error *error)
{
	const int watched[] = { SIGCHLD, SIGINT,  SIGQUIT, SIGTERM, SIGHUP,
				SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ, 0 };
	AUTO_CLOSE int signals = signals_open(watched, error);
	struct run run = { logger,	   logger->engine,
			   summary,	   command,
			   error,	   .interval_ns = interval_ns,
			   .count = count, .savings_ns = SAVINGS_NS };

	if (signals < 0 || !logger_take_baseline(logger, error))
		return false;
	/* Before its exec, the command's memory is only a copy of evtop's. */
	if (summary->of && !run.engine->target.command)
		engine_remember(run.engine, &run.engine->frame);
	if (run.engine->target.command)
		command_adopt_orphans();
	if (!command_start(command, error))
		return true;

	run.saved_until_ns = now_ns();
	run.cpu_used_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	follow_command(&run, signals);
	report_end(&run);
	accumulator_free(&run.window);
	return !run.failed;
}

bool measure_report_repeats(struct logger *logger, struct summary *summary, struct error *error)
{
	summary_finish_repeats(summary);
	logger->end_wall_ns = clock_ns(CLOCK_REALTIME);
	logger->report.runs = summary->repeats->runs;
	return logger_write_summary(logger, error);
}
