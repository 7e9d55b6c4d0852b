#include "rules/tracker.h"

#include "base/clock.h"

/* No rule rests in its first seconds, when somebody is waiting for the verdict. */
#define START_NS (10 * NS_PER_SECOND)
/* A change of plan makes every row be read again, so a stage is left only after so long. */
#define STAGE_LINGER_NS (30 * NS_PER_SECOND)
/* Three ticks of a second can add up to a little under three seconds. */
#define JITTER_NS (50 * NS_PER_MS)
/* Counters are known from their second sample on. */
#define SAMPLES_TO_KNOW 2
/* Findings beyond a rule's `top` are described too, in case those before them are explained. */
#define SPARE_FINDINGS 8
#define MAX_NAMED_OTHERS 3

static const struct frame *frame_of(const struct tracker *tracker)
{
	return &tracker->tracking->engine->frame;
}

/* A group's rows are made afresh when the plan changes, and can then have fewer slots. */
static const struct row *row_in(const struct tracker *tracker, uint32_t slot)
{
	static const struct row none;
	const struct rows *rows = &frame_of(tracker)->rows[tracker->rule->rows];

	return slot < rows->slots.len ? &rows->slots.at[slot] : &none;
}

static void tracker_plan(const struct watcher *watcher, struct plan *plan)
{
	struct tracker *tracker = container_of(watcher, struct tracker, watcher);
	const struct engine *engine = tracker->tracking->engine;
	queries list = { 0 };

	for (enum rule_stage stage = 0; stage <= tracker->stage; stage++)
		compiled_rule_list(&tracker->compiled, stage, &list);
	vec_for_each(query, &list)
		engine_plan_query(engine, plan, *query);
	vec_free(&list);
}

static size_t described_count(const struct tracker *tracker)
{
	return MIN(tracker->findings.len, tracker->rule->top + SPARE_FINDINGS);
}

static void tracker_request(const struct watcher *watcher, struct request *request)
{
	const struct tracker *tracker = container_of(watcher, struct tracker, watcher);
	enum row_kind kind = tracker->rule->rows;

	request->tree_watchers += row_kind_is(kind, KIND_NESTED) && tracker->stage >= STAGE_WHEN;
	for (size_t i = 0; i < described_count(tracker); i++)
		request_show(request, kind, tracker->findings.at[i]->slot);
}

static void share_histories(struct tracker *tracker, enum rule_stage stage)
{
	queries list = { 0 };

	compiled_rule_list(&tracker->compiled, stage, &list);
	vec_for_each(query, &list)
		histories_share(&tracker->tracking->engine->histories, *query);
	vec_free(&list);
}

static void enter_stage(struct tracker *tracker, enum rule_stage stage)
{
	struct engine *engine = tracker->tracking->engine;
	AUTO_ERROR struct error ignored = { 0 };

	if (stage == tracker->stage)
		return;
	tracker->stage = stage;
	tracker->samples_with_details = 0;
	engine->watchers_changed = true;
	compiled_rule_drop_details(&tracker->compiled);
	/* The rule has been checked. */
	if (stage == STAGE_DETAILS &&
	    !compiled_rule_add_details(&tracker->compiled, engine, tracker->rule, &ignored))
		compiled_rule_drop_details(&tracker->compiled);
	share_histories(tracker, STAGE_DETAILS);
}

static bool is_recent(const struct tracker *tracker, uint64_t time_ns, uint64_t limit_ns)
{
	return time_ns && frame_of(tracker)->time_ns - time_ns <= limit_ns;
}

/* A rule with no `for` must be able to describe the very first interval in which it holds. */
static enum rule_stage stage_needed(const struct tracker *tracker)
{
	if (tracker->findings.len ? tracker->held_ns != 0 :
				    is_recent(tracker, tracker->held_ns, STAGE_LINGER_NS))
		return STAGE_DETAILS;
	if (tracker->compiled.watch.program && !tracker->tracking->is_thorough &&
	    !is_recent(tracker, tracker->watched_ns, MAX(tracker->rule->keep_ns, STAGE_LINGER_NS)))
		return STAGE_WATCH;
	return tracker->rule->for_ns ? STAGE_WHEN : STAGE_DETAILS;
}

bool tracker_init(struct tracker *tracker, struct error *error)
{
	struct engine *engine = tracker->tracking->engine;

	tracker->watcher = (struct watcher){ tracker_plan, tracker_request };
	if (!compiled_rule_init(&tracker->compiled, engine, tracker->rule, error))
		return false;
	share_histories(tracker, STAGE_WATCH);
	share_histories(tracker, STAGE_WHEN);
	enter_stage(tracker, stage_needed(tracker));
	engine_watch(engine, &tracker->watcher);
	/* The first screen does not wait for what is costly. */
	engine_rest(engine, &tracker->watcher,
		    tracker->rule->every_ns && !tracker->tracking->is_thorough);
	return true;
}

void tracker_free(struct tracker *tracker)
{
	engine_unwatch(tracker->tracking->engine, &tracker->watcher);
	compiled_rule_free(&tracker->compiled);
	vec_for_each(finding, &tracker->findings)
		finding_free(*finding);
	vec_free(&tracker->findings);
	idmap_free(&tracker->index_by_slot);
}

static struct finding *finding_for(struct tracker *tracker, const struct row *row, uint32_t slot)
{
	const struct frame *frame = frame_of(tracker);
	uint32_t index = idmap_get(&tracker->index_by_slot, slot);
	struct finding *finding;

	if (index != NO_INDEX && tracker->findings.at[index]->serial == row->serial)
		return tracker->findings.at[index];
	finding = NEW(struct finding);
	*finding = (struct finding){
		tracker->rule,
		tracker->index,
		++tracker->tracking->last_number,
		row->id,
		slot,
		row->serial,
		.first_ns = frame->time_ns - frame->interval_ns,
		.first_wall_ns = frame->wall_time_ns - frame->interval_ns,
		.began_earlier = tracker->tracking->samples <= SAMPLES_TO_KNOW + 1,
	};
	idmap_put(&tracker->index_by_slot, slot, tracker->findings.len);
	vec_push(&tracker->findings, finding);
	return finding;
}

/* Returns whether the verdict must wait for another sample. */
static bool try_row(struct tracker *tracker, uint32_t slot)
{
	const struct frame *frame = frame_of(tracker);
	const struct row *row = row_in(tracker, slot);
	struct value verdict = row->serial ? query_evaluate(&tracker->compiled.when, frame, slot) :
					     value_of(false);
	struct finding *finding = value_is_true(verdict) ? finding_for(tracker, row, slot) : NULL;

	if (finding && !finding->holds) {
		finding->holds = true;
		finding->last_ns = frame->time_ns;
		finding->samples++;
	}
	return verdict.state == UNKNOWN_YET;
}

/* The same for any row. Where it can, it passes over those that have not changed. */
static bool try_rows(struct tracker *tracker)
{
	const struct rows *rows = &frame_of(tracker)->rows[tracker->rule->rows];
	size_t sample = tracker->tracking->samples;
	bool must_wait = false;

	if (sample > 1 && tracker->tried_sample == sample - 1 &&
	    tracker->compiled.when.is_constant_when_idle) {
		for (size_t i = 0; i < tracker->findings.len; i++)
			try_row(tracker, tracker->findings.at[i]->slot);
		vec_for_each(slot, &rows->changed)
			must_wait |= try_row(tracker, *slot);
	} else {
		for (uint32_t slot = 0; slot < rows->slots.len; slot++)
			must_wait |= try_row(tracker, slot);
	}
	tracker->tried_sample = sample;
	return must_wait;
}

static bool is_over(const struct tracker *tracker, const struct finding *finding)
{
	return !finding->holds &&
	       (!finding->has_begun || row_in(tracker, finding->slot)->serial != finding->serial ||
		!is_recent(tracker, finding->last_ns, tracker->rule->keep_ns));
}

static void end_findings(struct tracker *tracker, bool ends_all)
{
	size_t kept = 0;

	idmap_free(&tracker->index_by_slot);
	vec_for_each(each, &tracker->findings) {
		struct finding *finding = *each;

		if (!ends_all && !is_over(tracker, finding)) {
			idmap_put(&tracker->index_by_slot, finding->slot, kept);
			tracker->findings.at[kept++] = finding;
		} else if (finding->is_shown || finding->shown_ns > tracker->rule->keep_ns) {
			finding->has_ended = true;
			suspects_free(&finding->suspects);
			vec_push(&tracker->tracking->ended, finding);
		} else {
			finding_free(finding);
		}
	}
	tracker->findings.len = kept;
}

static void replace(char **slot, char *text)
{
	free(*slot);
	*slot = text;
}

static void describe(struct tracker *tracker, struct finding *finding)
{
	const struct compiled_rule *compiled = &tracker->compiled;
	const struct frame *frame = frame_of(tracker);

	replace(&finding->subject, sentence_write(&compiled->subject, frame, finding->slot));
	replace(&finding->text, sentence_write(&compiled->say, frame, finding->slot));
	replace(&finding->figures, sentence_write(&compiled->figures, frame, finding->slot));
	blame_update(&compiled->blame, frame, finding->slot, &finding->suspects, &finding->culprit);
}

/* Whether the sample after this one is the first of a new period of `every`. */
static bool is_due_next(const struct tracker *tracker)
{
	const struct frame *frame = frame_of(tracker);
	uint64_t every = tracker->rule->every_ns;
	uint64_t elapsed = frame->time_ns - tracker->tracking->start_ns + frame->interval_ns / 2;

	return !every || elapsed < START_NS ||
	       elapsed / every != (elapsed + frame->interval_ns) / every;
}

void tracker_update(struct tracker *tracker)
{
	const struct frame *frame = frame_of(tracker);
	const struct query *watch = &tracker->compiled.watch;
	const struct rule *rule = tracker->rule;
	bool must_wait = false, knows_details;

	if (tracker->watcher.rests)
		return;
	if (watch->program && value_is_true(query_evaluate(watch, frame, 0)))
		tracker->watched_ns = frame->time_ns;
	vec_for_each(finding, &tracker->findings)
		(*finding)->holds = false;
	if (!watch->program || is_recent(tracker, tracker->watched_ns, rule->keep_ns))
		must_wait = tracker->stage == STAGE_WATCH || try_rows(tracker);
	tracker->is_up_late = must_wait && !tracker->is_up_late;
	end_findings(tracker, false);

	tracker->samples_with_details += tracker->stage == STAGE_DETAILS;
	knows_details = !rule->for_ns || tracker->samples_with_details >= SAMPLES_TO_KNOW;
	for (size_t i = 0; i < tracker->findings.len; i++) {
		struct finding *finding = tracker->findings.at[i];
		bool has_lasted = finding->last_ns - finding->first_ns + JITTER_NS >= rule->for_ns;

		if (!finding->holds)
			continue;
		/* What holds for one sample only is not worth a change of plan. */
		if (has_lasted || finding->samples > 1 || tracker->tracking->is_thorough)
			tracker->held_ns = frame->time_ns;
		if (knows_details && i < described_count(tracker))
			describe(tracker, finding);
		finding->has_begun |= knows_details && has_lasted;
	}
}

/* As in "(also sdb, sdc and 4 more)". */
static void mention_others(struct finding *last, const strings *names, size_t unnamed)
{
	AUTO_FREE char *list = strings_join(names, ", ");

	if (names->len && unnamed)
		replace(&last->text,
			xasprintf("%s (also %s and %zu more)", last->text, list, unnamed));
	else if (names->len)
		replace(&last->text, xasprintf("%s (also %s)", last->text, list));
	else if (unnamed)
		replace(&last->text, xasprintf("%s (and %zu more)", last->text, unnamed));
}

static void choose_shown(struct tracker *tracker)
{
	AUTO_STRINGS strings others = { 0 };
	struct finding *last = NULL;
	size_t shown = 0, unnamed = 0;

	vec_for_each(each, &tracker->findings) {
		struct finding *finding = *each;
		bool counts = finding->has_begun && !finding->is_explained;

		/* One that is only kept makes way for none, and does not appear late. */
		finding->is_shown = counts && finding->text && shown < tracker->rule->top &&
				    (finding->holds || finding->is_shown);
		shown += finding->is_shown;
		finding->shown_ns += finding->is_shown ? frame_of(tracker)->interval_ns : 0;
		last = finding->is_shown ? finding : last;
		if (finding->is_shown || !counts || !finding->holds || !last)
			continue;
		if (finding->subject && others.len < MAX_NAMED_OTHERS &&
		    strcmp(finding->subject, last->subject) != 0 &&
		    !strings_contain(&others, finding->subject))
			strings_add(&others, finding->subject);
		else
			unnamed++;
	}
	if (last && last->holds)
		mention_others(last, &others, unnamed);
}

void tracker_settle(struct tracker *tracker)
{
	bool rests = !tracker->tracking->is_thorough && !tracker->findings.len &&
		     !tracker->is_up_late && !is_due_next(tracker);

	choose_shown(tracker);
	if (!tracker->findings.len && !is_recent(tracker, tracker->held_ns, STAGE_LINGER_NS))
		tracker->held_ns = 0;
	enter_stage(tracker, stage_needed(tracker));
	engine_rest(tracker->tracking->engine, &tracker->watcher, rests);
}

void tracker_forget(struct tracker *tracker)
{
	end_findings(tracker, true);
	tracker->watched_ns = tracker->held_ns = tracker->tried_sample = 0;
	tracker->samples_with_details = 0;
}

static void add_obstacle(const struct query *query, const struct frame *frame, strings *reasons)
{
	size_t before = reasons->len;

	if (!query->program)
		return;
	vec_for_each(need, &query->needs) {
		const struct series *series = frame_find(frame, *need);
		const char *reason = series->note ?: frame->rows[need->kind].incomplete;
		bool has_gaps = series->failure != KNOWN || frame->rows[need->kind].incomplete;

		vec_for_each(value, &series->values)
			has_gaps |= value_state_is_lasting_failure(value->state);
		if (has_gaps && series->failure != UNKNOWN_NO_LIMIT)
			strings_add_once(reasons,
					 reason ?:
						  value_state_reason(series->failure == KNOWN ?
									     UNKNOWN_DENIED :
									     series->failure));
	}
	if (query->program->missing.len && reasons->len == before)
		query_add_notes(query, frame, reasons);
}

void tracker_add_obstacles(struct tracker *tracker, strings *to_finding, strings *to_blame)
{
	const struct frame *frame = frame_of(tracker);

	add_obstacle(&tracker->compiled.watch, frame, to_finding);
	add_obstacle(&tracker->compiled.when, frame, to_finding);
	if (!tracker->findings.len)
		return;
	vec_for_each(figure, &tracker->compiled.say.figures) {
		if (value_state_is_failure(
			    column_evaluate(figure, frame, tracker->findings.at[0]->slot).state))
			add_obstacle(&figure->query, frame, to_finding);
	}
	if (tracker->findings.at[0]->culprit.name)
		return;
	add_obstacle(&tracker->compiled.blame.amount, frame, to_blame);
	add_obstacle(&tracker->compiled.blame.pid, frame, to_blame);
}
