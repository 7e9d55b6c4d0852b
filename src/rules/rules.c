#include "rules/rules.h"

#include "base/clock.h"
#include "rules/action.h"
#include "rules/tracker.h"
#include "view/reasons.h"

#define RECENT_NS (3600 * NS_PER_SECOND)
#define MAX_RECENT 50
#define MAX_REMEMBERED 10000
/* What the slowest of the built-in rules take. */
#define ENOUGH_SECONDS 8
#define ENOUGH_INTERVALS 8

struct rules {
	struct analyser analyser;
	struct tracking tracking;
	enum rules_memory memory;
	const struct rule_list *list;
	VEC(struct tracker *) trackers; /* as in the list; NULL for a rule that is off */
	struct actions actions;
	findings ranked;
	bool has_looked_enough;
	size_t dropped; /* for want of room */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define trackers_for_each(item, rules)         \
	vec_for_each(item, &(rules)->trackers) \
		if (*item)
/* NOLINTEND(bugprone-macro-parentheses) */

const char *rules_obstacle(const struct engine *engine)
{
	return target_is_tasks(&engine->target) || engine->target.cpus ?
		       "rules look at the whole machine, so there are no findings with -p, -u, -G "
		       "or -C" :
		       NULL;
}

static bool have_one_culprit(const struct finding *a, const struct finding *b)
{
	return a->culprit.name && b->culprit.name &&
	       strcmp(a->culprit.name, b->culprit.name) == 0 &&
	       (!a->culprit.pid || !b->culprit.pid || a->culprit.pid == b->culprit.pid);
}

/* A finding with a culprit of its own has a cause of its own. */
static bool explains(const struct finding *cause, const struct finding *effect)
{
	return !effect->culprit.name || have_one_culprit(cause, effect) ||
	       (cause->subject && cause->rule->rows == effect->rule->rows &&
		cause->rule->rows != ROWS_SYSTEM && cause->serial == effect->serial);
}

static bool is_explained(const struct rules *rules, const struct finding *effect)
{
	vec_for_each(name, &effect->rule->unless) {
		uint32_t index = names_find_any_case(&rules->list->names, *name);
		const struct tracker *tracker =
			index == NO_INDEX ? NULL : rules->trackers.at[index];

		for (size_t i = 0; tracker && i < tracker->findings.len; i++) {
			const struct finding *cause = tracker->findings.at[i];

			/* Those beyond the first few are not described. */
			if (!cause->text)
				break;
			if (cause->has_begun && explains(cause, effect))
				return true;
		}
	}
	return false;
}

static void forget_first_ended(struct rules *rules, size_t count)
{
	findings *ended = &rules->tracking.ended;

	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		finding_free(ended->at[i]);
	ended->len -= count;
	memmove(ended->at, ended->at + count, ended->len * vec_item_size(ended));
}

static void limit_ended(struct rules *rules)
{
	const findings *ended = &rules->tracking.ended;
	size_t most = rules->memory == REMEMBER_ALL    ? MAX_REMEMBERED :
		      rules->memory == REMEMBER_RECENT ? MAX_RECENT :
							 0;
	size_t count = ended->len - MIN(ended->len, most);

	rules->dropped += rules->memory == REMEMBER_ALL ? count : 0;
	while (rules->memory == REMEMBER_RECENT && count < ended->len &&
	       rules->tracking.engine->frame.time_ns - ended->at[count]->last_ns > RECENT_NS)
		count++;
	forget_first_ended(rules, count);
}

static void sort_by_gravity(findings *list)
{
	if (list->len)
		qsort(list->at, list->len, vec_item_size(list), finding_compare);
}

/* Those that ended come last, and the latest of them first. */
static void rank(struct rules *rules, bool with_ended)
{
	const findings *ended = &rules->tracking.ended;

	rules->ranked.len = 0;
	trackers_for_each(tracker, rules) {
		vec_for_each(finding, &(*tracker)->findings) {
			if ((*finding)->is_shown)
				vec_push(&rules->ranked, *finding);
		}
	}
	sort_by_gravity(&rules->ranked);
	for (size_t i = with_ended ? ended->len : 0; i-- > 0;)
		vec_push(&rules->ranked, ended->at[i]);
}

static void take_interval(struct rules *rules)
{
	struct tracking *tracking = &rules->tracking;
	const struct frame *frame = &tracking->engine->frame;

	if (!tracking->samples++)
		tracking->start_ns = frame->time_ns - frame->interval_ns;
	rules->has_looked_enough |=
		tracking->samples >= ENOUGH_INTERVALS &&
		frame->time_ns - tracking->start_ns >= ENOUGH_SECONDS * NS_PER_SECOND;
	trackers_for_each(tracker, rules)
		tracker_update(*tracker);
	trackers_for_each(tracker, rules) {
		vec_for_each(finding, &(*tracker)->findings) {
			if ((*finding)->holds)
				(*finding)->is_explained = is_explained(rules, *finding);
		}
		tracker_settle(*tracker);
	}
}

/* A replay learns that its range has ended only from the sample after it. */
static bool is_past_range(const struct engine *engine)
{
	return engine->timeline && engine->timeline->end_wall_ns &&
	       engine->frame.wall_time_ns >= engine->timeline->end_wall_ns;
}

static void rules_update(struct analyser *analyser)
{
	struct rules *rules = container_of(analyser, struct rules, analyser);
	struct engine *engine = rules->tracking.engine;

	if (engine->refresh == REFRESH_SAMPLE && !is_past_range(engine))
		take_interval(rules);
	limit_ended(rules);
	rank(rules, rules->memory == REMEMBER_RECENT);
	findings_fill_frame(&rules->ranked, &engine->frame);
	actions_update(&rules->actions, &rules->ranked, &engine->frame);
}

static void rules_forget(struct analyser *analyser)
{
	struct rules *rules = container_of(analyser, struct rules, analyser);

	trackers_for_each(tracker, rules)
		tracker_forget(*tracker);
	rules->tracking.samples = 0;
	rules->ranked.len = 0;
	if (rules->memory != REMEMBER_ALL)
		forget_first_ended(rules, rules->tracking.ended.len);
}

struct rules *rules_new(struct engine *engine, const struct rule_list *list,
			enum rules_memory memory, struct error *error)
{
	struct rules *rules = NEW(struct rules);

	*rules = (struct rules){
		{ rules_update, rules_forget },
		{ engine, memory == REMEMBER_ALL || engine->recorder || engine->timeline },
		memory,
		list,
	};
	engine->analyser = &rules->analyser;
	vec_grow(&rules->trackers, list->all.len);
	for (size_t i = 0; i < list->all.len; i++) {
		if (!list->all.at[i]->is_enabled)
			continue;
		rules->trackers.at[i] = NEW(struct tracker);
		*rules->trackers.at[i] =
			(struct tracker){ .tracking = &rules->tracking, list->all.at[i], i };
		if (!tracker_init(rules->trackers.at[i], error)) {
			rules_free(rules);
			return NULL;
		}
		if (!engine->timeline)
			actions_add(&rules->actions, list->all.at[i]);
	}
	return rules;
}

void rules_free(struct rules *rules)
{
	if (!rules)
		return;
	rules->tracking.engine->analyser = NULL;
	trackers_for_each(tracker, rules) {
		tracker_free(*tracker);
		free(*tracker);
	}
	vec_free(&rules->trackers);
	forget_first_ended(rules, rules->tracking.ended.len);
	vec_free(&rules->tracking.ended);
	actions_free(&rules->actions);
	vec_free(&rules->ranked);
	free(rules);
}

struct rules *rules_of(const struct engine *engine)
{
	return engine->analyser ? container_of(engine->analyser, struct rules, analyser) : NULL;
}

const findings *rules_findings(const struct rules *rules)
{
	return &rules->ranked;
}

const struct finding *rules_find(const struct rules *rules, const struct row *row)
{
	vec_for_each(finding, &rules->ranked) {
		if ((*finding)->number == row->id)
			return *finding;
	}
	return NULL;
}

void rules_conclude(struct rules *rules, uint64_t from_wall_ns)
{
	findings *ranked = &rules->ranked;
	size_t kept = 0;

	rank(rules, true);
	sort_by_gravity(ranked);
	vec_for_each(finding, ranked) {
		if (finding_last_wall_ns(*finding) >= from_wall_ns)
			ranked->at[kept++] = *finding;
	}
	ranked->len = kept;
	findings_fill_frame(ranked, &rules->tracking.engine->frame);
}

bool rules_have_looked_enough(const struct rules *rules)
{
	return rules->has_looked_enough;
}

static bool is_undecided(const struct tracker *tracker)
{
	vec_for_each(finding, &tracker->findings) {
		if (!(*finding)->has_begun && !(*finding)->is_explained && (*finding)->samples > 1)
			return true;
	}
	return false;
}

void rules_add_obstacles(const struct rules *rules, strings *lines)
{
	AUTO_REASONS reasons unchecked = { 0 }, unblamed = { 0 }, undecided = { 0 };

	trackers_for_each(tracker, rules) {
		AUTO_STRINGS strings to_finding = { 0 }, to_blame = { 0 };

		tracker_add_obstacles(*tracker, &to_finding, &to_blame);
		if (to_finding.len)
			reasons_add(&unchecked, to_finding.at[0], NULL, (*tracker)->rule->name);
		if (is_undecided(*tracker))
			reasons_add(&undecided, "it held at the end, but not yet for long enough",
				    NULL, (*tracker)->rule->name);
		if (to_blame.len)
			reasons_add(&unblamed, to_blame.at[0], NULL, (*tracker)->rule->name);
	}
	reasons_write(&unchecked, "could not fully check ", lines);
	reasons_write(&unblamed, "could not look for the culprit of ", lines);
	reasons_write(&undecided, "left undecided ", lines);
	if (!rules->has_looked_enough)
		vec_push(lines, xasprintf("that was too short a look; the built-in rules need %d "
					  "intervals, and %d s",
					  ENOUGH_INTERVALS, ENOUGH_SECONDS));
	if (rules->dropped)
		vec_push(lines, xasprintf("the first %zu findings are left out, since the limit is "
					  "%d; use --from and --to",
					  rules->dropped, MAX_REMEMBERED));
}

void rules_take_warnings(const struct engine *engine, strings *warnings)
{
	struct rules *rules = rules_of(engine);

	if (!rules)
		return;
	vec_for_each(warning, &rules->actions.warnings)
		vec_push(warnings, *warning);
	rules->actions.warnings.len = 0;
}
