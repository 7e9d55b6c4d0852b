#include "engine/engine.h"

#include "base/clock.h"
#include "engine/resting.h"

/* How long the screen waits for slow files before it shows old values. */
#define SCREEN_WAIT_NS (100 * NS_PER_MS)

void engine_init(struct engine *engine)
{
	*engine = (struct engine){
		.snapshot.target = &engine->target,
		.request.group_hints = &engine->plan.group_hints,
		.watchers_changed = true,
	};
	events_init(&engine->events);
}

void engine_free(struct engine *engine)
{
	if (engine->recorder)
		engine->recorder->ops->free(engine->recorder);
	error_clear(&engine->recorder_error);
	vec_free(&engine->watchers);
	vec_free(&engine->recorded_tables);
	histories_free(&engine->histories);
	links_free(&engine->links);
	frame_free(&engine->frame);
	snapshot_free(&engine->snapshot);
	request_free(&engine->request);
	plan_free(&engine->plan);
	events_free(&engine->events);
	catalogue_free(&engine->catalogue);
	target_free(&engine->target);
}

void engine_watch(struct engine *engine, struct watcher *watcher)
{
	vec_push(&engine->watchers, watcher);
	engine->watchers_changed = true;
}

void engine_unwatch(struct engine *engine, const struct watcher *watcher)
{
	for (size_t i = engine->watchers.len; i-- > 0;) {
		if (engine->watchers.at[i] == watcher) {
			vec_swap_remove(&engine->watchers, i);
			engine->watchers_changed = true;
		}
	}
}

void engine_plan_query(const struct engine *engine, struct plan *plan, const struct query *query)
{
	/* It is unknown whatever its other events say, so they need no counters. */
	if (query->program->missing.len)
		return;
	vec_for_each(need, &query->needs)
		plan_add(plan, *need, &engine->events, &engine->target);
}

void engine_rest(struct engine *engine, struct watcher *watcher, bool rests)
{
	engine->rests_changed |= watcher->rests != rests;
	watcher->rests = rests;
}

static struct need need_named(const struct engine *engine, const char *event, enum row_kind kind)
{
	return (struct need){ events_find_builtin(&engine->events, event), kind };
}

/* So that a replay can group the rows that it has. For tasks that costs, and panes decide. */
static void plan_groupings(struct engine *engine)
{
	row_kinds_for_each(kind) {
		enum row_kind parts = row_kinds[kind].parts;

		if (row_kind_is(kind, KIND_GROUP) && !row_kind_is_task(parts) &&
		    plan_has_kinds(&engine->plan, BIT(parts)))
			plan_add(&engine->plan, need_named(engine, row_kinds[kind].by, parts),
				 &engine->events, &engine->target);
	}
}

static void replan(struct engine *engine)
{
	const struct target *target = &engine->target;

	plan_free(&engine->plan);
	vec_for_each(watcher, &engine->watchers)
		(*watcher)->plan(*watcher, &engine->plan);
	vec_for_each(watcher, &engine->recorded_tables)
		(*watcher)->plan(*watcher, &engine->plan);
	/* These tell when chosen processes have ended, and which tasks are on the CPUs of -C. */
	if (target->pids.len || engine->plan.subject.pid)
		plan_add(&engine->plan, need_named(engine, "zombies", ROWS_PROCESS),
			 &engine->events, target);
	if (target->cpus && plan_has_kinds(&engine->plan, ON_TASKS))
		plan_add(&engine->plan, need_named(engine, row_kinds[ROWS_CPU].by, ROWS_THREAD),
			 &engine->events, target);
	if (engine->recorder)
		plan_groupings(engine);

	plan_apply(&engine->plan, &engine->snapshot);
	if (engine->recorder)
		engine->recorder->ops->replan(engine->recorder, &engine->snapshot);
	engine->watchers_changed = false;
	engine->plan_changed = engine->rests_changed = true;
}

static void settle_rests(struct engine *engine)
{
	struct plan awake = { 0 };
	bool any_rests = false;

	vec_for_each(watcher, &engine->watchers)
		any_rests |= (*watcher)->rests;
	for (size_t i = 0; any_rests && i < engine->watchers.len; i++) {
		if (!engine->watchers.at[i]->rests)
			engine->watchers.at[i]->plan(engine->watchers.at[i], &awake);
	}
	resting_apply(&engine->plan, any_rests ? &awake : &engine->plan, &engine->snapshot);
	plan_free(&awake);
	engine->rests_changed = false;
}

static void ask_watchers(const struct engine *engine, struct request *request)
{
	vec_for_each(watcher, &engine->watchers) {
		if ((*watcher)->request && !(*watcher)->rests)
			(*watcher)->request(*watcher, request);
	}
}

static bool has_old_reading(const struct row_set *set, size_t slot)
{
	vec_for_each(column, &set->columns) {
		if (!(*column)->rests && slot < (*column)->readings.len &&
		    ((*column)->readings.at[slot].marks & MARK_OLD))
			return true;
	}
	return false;
}

bool engine_shows_old_rows(const struct engine *engine)
{
	struct request now = { 0 };
	bool found = false;

	ask_watchers(engine, &now);
	row_kinds_for_each(kind) {
		for (size_t slot = 0; !found && slot < now.visible[kind].len; slot++)
			found = now.visible[kind].at[slot] &&
				!request_shows(&engine->request, kind, slot) &&
				has_old_reading(&engine->snapshot.sets[kind], slot);
	}
	request_free(&now);
	return found;
}

void engine_prepare(struct engine *engine, enum refresh refresh)
{
	/* A recording needs every row, not only those in view. */
	bool accepts_old = engine->is_for_screen && !engine->recorder;
	struct request *request = &engine->request;

	engine->refresh = refresh;
	if (refresh != REFRESH_VISIBLE) {
		if (engine->watchers_changed)
			replan(engine);
		if (engine->rests_changed)
			settle_rests(engine);
		request->max_age_ns =
			accepts_old && !engine->plan.sums_drifting_levels ? NO_LIMIT : 0;
		request->max_wait_ns = accepts_old ? SCREEN_WAIT_NS : NO_LIMIT;
		request->is_baseline = refresh == REFRESH_BASELINE;
		request->continues_interval = refresh == REFRESH_NEXT_PART;
		subject_share(&request->subject, engine->plan.subject);
		array_for_each(visible, request->visible)
			visible->len = 0;
		request->tree_watchers = !accepts_old;
		idmap_free(&request->folds);
	}
	ask_watchers(engine, request);
}

static void call(source_fn *function, struct source *source, struct engine *engine)
{
	if (function)
		function(source, &engine->snapshot, &engine->request);
}

static void take_sample(struct engine *engine)
{
	vec_for_each(source, &engine->events.sources)
		call(engine->plan_changed ? (*source)->ops->replan : NULL, *source, engine);

	snapshot_begin(&engine->snapshot, &engine->request);
	for (enum phase phase = 0; phase < PHASES; phase++) {
		vec_for_each(source, &engine->events.sources) {
			if ((*source)->ops->read[phase] &&
			    !source_rests(*source, &engine->snapshot))
				call((*source)->ops->read[phase], *source, engine);
		}
	}
	snapshot_end(&engine->snapshot);

	error_clear(&engine->recorder_error);
	if (engine->recorder)
		engine->recorder->ops->take(engine->recorder, &engine->snapshot, engine->refresh,
					    &engine->recorder_error);
}

void engine_read(struct engine *engine)
{
	if (engine->refresh == REFRESH_VISIBLE) {
		vec_for_each(source, &engine->events.sources)
			call((*source)->ops->refresh_visible, *source, engine);
	} else if (engine->timeline) {
		engine->timeline->restore(engine->timeline, &engine->snapshot);
	} else {
		take_sample(engine);
	}
}

/* A baseline's counts are of too short a time. Its length still separates two intervals. */
static void remember_baseline(struct engine *engine)
{
	size_t count = engine->frame.inputs.len;
	inputs levels = { xcalloc(count, sizeof(void *)), count, count };

	vec_for_each(series, &engine->frame.series) {
		struct need need = (*series)->need;

		if (!event_is_of_interval(need.event) ||
		    (event_is_duration(need.event) && engine->has_intervals))
			levels.at[need_id(need)] = &(*series)->values;
	}
	histories_remember(&engine->histories, &engine->frame, &levels);
	vec_free(&levels);
}

void engine_remember(struct engine *engine, const struct frame *frame)
{
	if (engine->frame_is_interval)
		histories_remember(&engine->histories, frame, &frame->inputs);
	else
		remember_baseline(engine);
}

/* The sample just taken has freed what only the old plan needed, such as a profile's tables. */
static void drop_old_plan(struct engine *engine)
{
	frame_drop_unplanned(&engine->frame, &engine->plan);
	engine->plan_changed = false;
	heap_trim();
}

static void advance(struct engine *engine)
{
	enum refresh refresh = engine->refresh;

	if (refresh == REFRESH_SAMPLE || (refresh == REFRESH_BASELINE && engine->has_intervals))
		engine_remember(engine, &engine->frame);
	if (engine->plan_changed)
		drop_old_plan(engine);
	frame_advance(&engine->frame, &engine->links, &engine->snapshot, &engine->plan);
	engine->frame_is_interval = refresh != REFRESH_BASELINE;
	engine->has_intervals |= engine->frame_is_interval;
	if (refresh == REFRESH_SAMPLE)
		histories_add_to_graphs(&engine->histories, &engine->frame);
}

void engine_absorb(struct engine *engine)
{
	if (engine->refresh == REFRESH_VISIBLE)
		frame_refresh_levels(&engine->frame, &engine->links, &engine->snapshot,
				     &engine->plan, &engine->request);
	else
		advance(engine);
	if (engine->analyser && engine->refresh != REFRESH_VISIBLE)
		engine->analyser->update(engine->analyser);
	vec_for_each(watcher, &engine->watchers) {
		if ((*watcher)->update)
			(*watcher)->update(*watcher);
	}
}

void engine_refresh(struct engine *engine, enum refresh refresh)
{
	engine_prepare(engine, refresh);
	engine_read(engine);
	engine_absorb(engine);
}

void engine_forget(struct engine *engine)
{
	histories_forget(&engine->histories);
	engine->has_intervals = false;
	if (engine->analyser)
		engine->analyser->forget(engine->analyser);
}

bool engine_step(struct engine *engine)
{
	enum refresh refresh;

	if (!engine->timeline->ops->advance(engine->timeline, &refresh))
		return false;
	/* The past reaches no further back than a jump, damage or the start of a run. */
	if (refresh == REFRESH_BASELINE)
		engine_forget(engine);
	engine_refresh(engine, refresh);
	return true;
}

int64_t engine_seek(struct engine *engine, int64_t place, enum landing landing, size_t extra)
{
	/* The earliest interval needs a sample to begin at. */
	return engine->timeline->ops->seek(engine->timeline, place, landing,
					   histories_reach(&engine->histories) + extra + 1);
}

bool engine_is_zombie(const struct engine *engine, uint32_t process_slot)
{
	return value_is_true(frame_value(
		&engine->frame, need_named(engine, "zombies", ROWS_PROCESS), process_slot));
}

enum target_state engine_target_state(const struct engine *engine)
{
	const struct rows *processes = &engine->snapshot.sets[ROWS_PROCESS].rows;
	/* Call paths have their last counts even when no process is left. */
	enum target_state state = rows_next(&engine->snapshot.sets[ROWS_STACK].rows, NULL) ?
					  TARGET_ENDED :
					  TARGET_GONE;

	if (!engine->target.pids.len)
		return TARGET_LIVES;
	rows_for_each(process, processes) {
		if (process->selected && !process->ended &&
		    !engine_is_zombie(engine, row_slot(processes, process)))
			return TARGET_LIVES;
		state = process->selected ? TARGET_ENDED : state;
	}
	return state;
}
