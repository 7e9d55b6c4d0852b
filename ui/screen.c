/*
 * The screen's loop. The sources are read on a thread of their own, so keys are
 * answered however long that takes; this thread sleeps in one ppoll.
 */
#include "ui/screen.h"

#include "base/clock.h"
#include "base/signals.h"
#include "base/worker.h"
#include "rules/rules.h"
#include "ui/dialog.h"
#include "ui/keys.h"
#include "ui/page.h"
#include "ui/playback.h"
#include "ui/profile_view.h"
#include "ui/terminal.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>

#define NEVER UINT64_MAX

/* The first rates come this soon after a baseline began, but are not of too short a time. */
#define FIRST_RATES_NS (200 * NS_PER_MS)
#define SHORTEST_FIRST_INTERVAL_NS (100 * NS_PER_MS)
/* Drawing waits this long for rows that have come into view to be read. */
#define VISIBLE_WAIT_NS (10 * NS_PER_MS)
#define SLOW_READ_NS NS_PER_SECOND
/* A baseline that takes longer than this read its tasks at too different times, and is repeated. */
#define SLOW_BASELINE_NS (20 * NS_PER_MS)
#define MAX_KEYS_PER_DRAWING 64

struct loop {
	struct state state;
	struct engine *engine;
	struct worker *reader;
	struct pollfd terminal;
	int signals;
	sigset_t while_waiting;
	size_t intervals_left; /* 0 for no end */

	uint64_t sample_at, draw_at;
	uint64_t read_began, baselines_began;
	int baselines_left;
	bool has_hangup; /* that has yet to be handled */
	struct error recording_error; /* the first */
};

static void read_sources(void *engine)
{
	engine_read(engine);
}

static void start_reading(struct loop *loop, enum refresh refresh)
{
	engine_prepare(loop->engine, refresh);
	loop->read_began = now_ns();
	worker_start(loop->reader);
}

static void schedule_next_sample(struct loop *loop)
{
	uint64_t sampled = loop->engine->frame.time_ns;

	if (loop->baselines_left) {
		bool poor = now_ns() - sampled > SLOW_BASELINE_NS ||
			    loop->engine->frame.is_poor_baseline;
		uint64_t first_at = MAX(loop->baselines_began + FIRST_RATES_NS,
					sampled + SHORTEST_FIRST_INTERVAL_NS);

		loop->baselines_left = poor ? loop->baselines_left - 1 : 0;
		loop->sample_at = loop->baselines_left ?
					  sampled :
					  MIN(first_at, sampled + loop->state.interval_ns);
		return;
	}
	loop->sample_at = next_tick(loop->sample_at, loop->state.interval_ns, sampled);
	loop->draw_at = 0;
	if (loop->intervals_left && --loop->intervals_left == 0)
		loop->state.quitting = true;
}

static void note_recording_error(struct loop *loop, const struct error *error)
{
	if (!error->message)
		return;
	state_set_message(&loop->state, "%s", error->message);
	if (!loop->recording_error.message)
		error_set(&loop->recording_error, "%s", error->message);
}

/* SIGHUP is logrotate's if the recording has been moved, and otherwise the terminal's. */
static void handle_hangup(struct loop *loop)
{
	struct recorder *recorder = loop->engine->recorder;
	AUTO_ERROR struct error error = { 0 };

	loop->has_hangup = false;
	if (recorder->ops->reopen(recorder, &error) == REOPEN_NEEDLESS)
		loop->state.quitting = true;
	note_recording_error(loop, &error);
}

static void warn_of_actions(struct loop *loop)
{
	AUTO_STRINGS strings warnings = { 0 };

	rules_take_warnings(loop->engine, &warnings);
	if (warnings.len)
		state_set_message(&loop->state, "%s", warnings.at[0]);
}

static void finish_reading(struct loop *loop)
{
	worker_finish(loop->reader);
	engine_absorb(loop->engine);
	if (loop->engine->refresh == REFRESH_SAMPLE)
		dialog_record(&loop->state);
	if (loop->engine->refresh != REFRESH_VISIBLE)
		schedule_next_sample(loop);
	if (loop->engine->refresh == REFRESH_VISIBLE || loop->state.reading_is_slow)
		loop->draw_at = 0;
	if (engine_target_state(loop->engine) != TARGET_LIVES)
		state_set_message(&loop->state, TARGET_ENDED_NOTE);
	warn_of_actions(loop);
	note_recording_error(loop, &loop->engine->recorder_error);
}

static bool reading_is_slow(const struct loop *loop)
{
	return worker_is_busy(loop->reader) && now_ns() - loop->read_began >= SLOW_READ_NS;
}

static bool should_read_visible(const struct loop *loop)
{
	return !worker_is_busy(loop->reader) && !loop->state.needs_baseline &&
	       !loop->state.paused && !loop->state.quitting && engine_shows_old_rows(loop->engine);
}

static void draw(struct loop *loop)
{
	page_arrange(&loop->state);
	if (should_read_visible(loop)) {
		start_reading(loop, REFRESH_VISIBLE);
		loop->draw_at = now_ns() + VISIBLE_WAIT_NS;
		return;
	}
	loop->state.reading_is_slow = reading_is_slow(loop);
	page_draw(&loop->state);
	/* A dialog settles which rows it shows only as it draws them. */
	if (loop->state.dialog && should_read_visible(loop))
		loop->draw_at = 0;
	else if (dialog_covers_page(&loop->state))
		loop->draw_at = NEVER;
	else
		loop->draw_at = loop->state.notes.change_at ?: NEVER;
}

/* Does what is due, and returns when something next will be. */
static uint64_t act(struct loop *loop)
{
	struct state *state = &loop->state;

	if (now_ns() >= loop->draw_at || reading_is_slow(loop) != loop->state.reading_is_slow)
		draw(loop);
	if (!worker_is_busy(loop->reader) && !state->paused && !state->quitting &&
	    (state->needs_baseline || now_ns() >= loop->sample_at)) {
		if (state->needs_baseline) {
			loop->baselines_left = 2;
			loop->baselines_began = now_ns();
		}
		state->needs_baseline = false;
		start_reading(loop, loop->baselines_left ? REFRESH_BASELINE : REFRESH_SAMPLE);
	}
	if (worker_is_busy(loop->reader))
		return MIN(loop->draw_at,
			   loop->state.reading_is_slow ? NEVER : loop->read_began + SLOW_READ_NS);
	return MIN(loop->draw_at, state->paused ? NEVER : loop->sample_at);
}

/* A recording is quick to read, so it needs no second thread. */
static uint64_t act_on_replay(struct loop *loop)
{
	bool has_moved;
	uint64_t next = playback_act(&loop->state, &has_moved);

	if (has_moved || now_ns() >= loop->draw_at)
		draw(loop);
	return MIN(next, loop->draw_at);
}

static void take_keys(struct loop *loop)
{
	int key;

	for (int taken = 0;
	     taken < MAX_KEYS_PER_DRAWING && !loop->state.quitting && (key = getch()) != ERR;
	     taken++) {
		keys_handle(&loop->state, key);
		page_arrange(&loop->state);
		loop->draw_at = 0;
	}
}

/* After a connection drops there may be no SIGHUP, only an end of input or an error. */
static bool terminal_is_gone(const struct pollfd *terminal)
{
	int waiting = 0;

	return (terminal->revents & (POLLHUP | POLLERR | POLLNVAL)) ||
	       ((terminal->revents & POLLIN) &&
		(ioctl(terminal->fd, FIONREAD, &waiting) != 0 || !waiting));
}

static void wait_for_events(struct loop *loop, uint64_t until)
{
	struct pollfd watched[] = {
		loop->terminal,
		{ loop->signals, POLLIN },
		{ worker_fd(loop->reader), POLLIN },
	};
	struct timespec timeout = time_until(until);
	int ready = ppoll(watched, ARRAY_SIZE(watched), until == NEVER ? NULL : &timeout,
			  &loop->while_waiting);
	int signal = watched[1].revents ? signals_take(loop->signals).signal : 0;

	if (terminal_is_gone(&watched[0]) || (signal && signal != SIGHUP))
		loop->state.quitting = true;
	loop->has_hangup |= signal == SIGHUP;
	/* ncurses handles resizing and Ctrl-Z in handlers that interrupt the wait. */
	if (ready < 0 || watched[0].revents)
		take_keys(loop);
	if (watched[2].revents)
		finish_reading(loop);
	if (loop->has_hangup && !worker_is_busy(loop->reader))
		handle_hangup(loop);
}

static void run(struct loop *loop)
{
	sigset_t handled_by_ncurses;

	sigemptyset(&handled_by_ncurses);
	sigaddset(&handled_by_ncurses, SIGWINCH);
	sigprocmask(SIG_BLOCK, &handled_by_ncurses, &loop->while_waiting);
	loop->engine->is_for_screen = true;
	profile_view_open_for_table(&loop->state);
	for (;;) {
		uint64_t until = loop->engine->timeline ? act_on_replay(loop) : act(loop);

		if (loop->state.quitting)
			break;
		wait_for_events(loop, until);
	}
	terminal_close();
}

static _Noreturn void exit_at_once(const struct error *error)
{
	if (error->message)
		complain("%s", error->message);
	_exit(error->message ? EXIT_FAILURE : EXIT_SUCCESS);
}

bool screen_run(struct engine *engine, const struct screen_settings *settings, struct error *error)
{
	AUTO_CLOSE int signals =
		signals_open((int[]){ SIGNAL_TO_END, engine->recorder ? SIGHUP : 0, 0 }, error);
	struct loop loop = {
		.engine = engine,
		.terminal = isatty(STDIN_FILENO) ? (struct pollfd){ STDIN_FILENO, POLLIN } :
						   (struct pollfd){ STDOUT_FILENO },
		.signals = signals,
		.intervals_left = settings->count,
	};
	bool started;

	signals_end_on((int[]){ SIGINT, SIGTERM, SIGQUIT, engine->recorder ? 0 : SIGHUP, 0 },
		       terminal_abandon);
	started = signals >= 0 && state_init(&loop.state, engine, settings, error) &&
		  (loop.reader = worker_new(read_sources, engine, error)) && terminal_open(error);
	if (settings->first_message)
		state_set_message(&loop.state, "%s", settings->first_message);
	if (started)
		run(&loop);
	/* A read that is stuck in the kernel must not keep the user waiting. */
	if (loop.reader && worker_is_busy(loop.reader) &&
	    poll(&(struct pollfd){ worker_fd(loop.reader), POLLIN }, 1, 500) <= 0)
		exit_at_once(&loop.recording_error);
	if (loop.reader && worker_is_busy(loop.reader)) {
		worker_finish(loop.reader);
		note_recording_error(&loop, &engine->recorder_error);
	}
	if (loop.reader)
		worker_free(loop.reader);
	while (loop.state.dialog)
		dialog_close(&loop.state);
	state_free(&loop.state);
	if (!loop.recording_error.message)
		return started;
	error_set(error, "%s", loop.recording_error.message);
	error_clear(&loop.recording_error);
	return false;
}
