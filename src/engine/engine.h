/*
 * Ties the stages together: watchers -> plan -> sources -> snapshot -> frame -> watchers.
 *
 * A refresh is engine_prepare, engine_read and engine_absorb. The screen runs engine_read on
 * another thread, the reader. Meanwhile the first may use anything that is not the reader's.
 */
#pragma once

#include "engine/frame_update.h"
#include "engine/histories.h"
#include "engine/recorder.h"
#include "engine/timeline.h"
#include "metrics/catalogue.h"

/* Something that the engine keeps up to date, as a table is. Only `plan` is required. */
struct watcher {
	/* Adds the events that it needs. */
	void (*plan)(const struct watcher *watcher, struct plan *plan);
	/* Adds its visible rows, and lowers max_age_ns if it uses the others' levels. */
	void (*request)(const struct watcher *watcher, struct request *request);
	/* The frame has new values. */
	void (*update)(struct watcher *watcher);
	bool rests; /* see resting.h; engine_rest sets it */
};

/* Makes the rows of the derived kinds, as the rules do. */
struct analyser {
	/* The rest of the frame has new values, and no watcher has seen them yet. */
	void (*update)(struct analyser *analyser);
	void (*forget)(struct analyser *analyser); /* as in engine_forget */
};

typedef VEC(struct watcher *) watchers;

struct engine {
	struct events events;
	struct catalogue catalogue;
	struct target target;
	bool compiles_frugally; /* has_event() denies the events that hook a hot path */
	bool is_for_screen; /* so rows out of view may be old, and slow reads are not waited for */

	struct frame frame;
	struct links links;
	struct histories histories;
	bool frame_is_interval; /* rather than a baseline */
	bool has_intervals; /* since the start or the last jump in time */
	watchers watchers;
	bool watchers_changed, rests_changed;
	struct analyser *analyser; /* may be NULL */
	const char *why_no_analyser; /* NULL unless none may be made */
	watchers recorded_tables; /* their events are read, for the recorder alone */
	struct recorder *recorder; /* may be NULL */
	struct timeline *timeline; /* NULL unless this is a replay */

	/* The reader's. */
	struct plan plan;
	struct request request;
	struct snapshot snapshot;
	enum refresh refresh;
	bool plan_changed; /* since the frame last took a sample */
	struct error recorder_error; /* of the latest sample */
};

/* Sources are then added to its events, and metrics to its catalogue. */
void engine_init(struct engine *engine);
void engine_free(struct engine *engine);

/* Keeps it up to date from the next sample on, until it is unwatched. */
void engine_watch(struct engine *engine, struct watcher *watcher);
void engine_unwatch(struct engine *engine, const struct watcher *watcher);
/* For a watcher's `plan`. */
void engine_plan_query(const struct engine *engine, struct plan *plan, const struct query *query);
/* Says whether it can do without the next sample, and those after it. */
void engine_rest(struct engine *engine, struct watcher *watcher, bool rests);

/* Whether a row has come into view whose levels are old, so that REFRESH_VISIBLE is due. */
bool engine_shows_old_rows(const struct engine *engine);
void engine_prepare(struct engine *engine, enum refresh refresh);
void engine_read(struct engine *engine);
void engine_absorb(struct engine *engine);
/* All three. */
void engine_refresh(struct engine *engine, enum refresh refresh);

/* Gives the functions over time an interval. Only one that is sampled in parts needs this call. */
void engine_remember(struct engine *engine, const struct frame *frame);
/* Before a jump in time: makes the functions over time and the graphs start again. */
void engine_forget(struct engine *engine);

/* In a replay: goes on to the next sample. False at the end. */
bool engine_step(struct engine *engine);
/*
 * Seeks far enough ahead of an interval that it, and `extra` intervals before it, have the values
 * that they would have in a replay from the beginning. Returns as the timeline's `seek` does.
 */
int64_t engine_seek(struct engine *engine, int64_t place, enum landing landing, size_t extra);

enum target_state {
	TARGET_LIVES, /* or there is no -p */
	TARGET_ENDED, /* but their rows are left, with their last counts */
	TARGET_GONE,
};

#define TARGET_ENDED_NOTE "the processes named with -p have ended"

bool engine_is_zombie(const struct engine *engine, uint32_t process_slot);
enum target_state engine_target_state(const struct engine *engine);
