#include "engine/plan.h"

#include "engine/origin.h"

const struct step *plan_find(const struct plan *plan, struct need need)
{
	uint32_t index = idmap_get(&plan->step_by_need, need_id(need));

	return index == NO_INDEX ? NULL : &plan->steps.at[index];
}

static const char *exact_total_of(struct need need, const struct target *target)
{
	if (need.kind == ROWS_CGROUP_TREE ||
	    (need.kind == ROWS_SYSTEM && target->cgroups.len && target_is_whole_cgroups(target)))
		return need.event->spec->of_cgroup;
	return need.kind == ROWS_PROCESS ? need.event->spec->of_all_threads : NULL;
}

static bool needs_grouping(const struct step *step, const struct target *target)
{
	const struct row_kind_spec *kind = &row_kinds[step->kind];

	/* Even the length of a group's interval needs its rows. */
	if (kind->flags & KIND_GROUP)
		return true;
	/* Its parts tell which rows -p chooses, and its source makes statistics from theirs. */
	if ((kind->flags & KIND_NESTED) &&
	    (!target_is_whole_cgroups(target) || step->event->spec->type == EVENT_STATISTIC))
		return true;
	return kind->by && step->origin == kind->parts;
}

static void add_step(struct plan *plan, struct need need, bool everyone,
		     const struct events *events, const struct target *target)
{
	const struct row_kind_spec *kind = &row_kinds[need.kind];
	const struct event_spec *spec = need.event->spec;
	uint32_t index = idmap_get(&plan->step_by_need, need_id(need));
	struct step step = {
		.event = need.event,
		.kind = need.kind,
		.origin = event_origin(need.event, need.kind, target),
		.everyone = everyone,
	};
	bool sums_everyone = !sums_only_target(need.kind, target) && need.kind != ROWS_PROCESS &&
			     step.origin != kind->parent;

	if (needs_grouping(&step, target)) {
		step.by = events_find_builtin(events, kind->by);
		add_step(plan, (struct need){ step.by, kind->parts }, sums_everyone, events,
			 target);
	}
	if (exact_total_of(need, target)) {
		step.exact = events_find_builtin(events, exact_total_of(need, target));
		add_step(plan, (struct need){ step.exact, need.kind }, everyone, events, target);
	}
	if (spec->made_from && step.origin == need.kind)
		add_step(plan,
			 (struct need){ events_find_builtin(events, spec->made_from), need.kind },
			 everyone, events, target);
	for (const struct ingredient *other = spec->of_everyone; other && other->name; other++)
		add_step(plan,
			 (struct need){ events_find_builtin(events, other->name), other->kind },
			 true, events, target);
	/* A target's statistic is made by its source, from what it has of each process. */
	if (spec->type == EVENT_STATISTIC && need.kind == ROWS_SYSTEM && target_is_tasks(target))
		add_step(plan, (struct need){ need.event, ROWS_PROCESS }, false, events, target);
	if (step.origin != step.kind) {
		add_step(plan, (struct need){ need.event, step.origin }, everyone || sums_everyone,
			 events, target);
		plan->sums_drifting_levels |= step.origin == ROWS_PROCESS &&
					      step.origin != kind->parent &&
					      spec->type == EVENT_LEVEL && event_drifts(spec);
	}

	if (index != NO_INDEX) {
		plan->steps.at[index].everyone |= everyone;
		return;
	}
	idmap_put(&plan->step_by_need, need_id(need), plan->steps.len);
	vec_push(&plan->steps, step);
}

void plan_add(struct plan *plan, struct need need, const struct events *events,
	      const struct target *target)
{
	add_step(plan, need, false, events, target);
}

/* Follows a need back to where a source measures it. */
static enum row_kind measured_kind(const struct plan *plan, struct need need)
{
	const struct step *step;

	while ((step = plan_find(plan, need)) && step->origin != need.kind)
		need.kind = step->origin;
	return need.kind;
}

void plan_group(struct plan *plan, const needs *together, bool explicit)
{
	row_kinds_for_each(kind) {
		struct group_hint hint = { .kind = kind, .explicit = explicit };

		vec_for_each(need, together) {
			if ((need->event->spec->flags & EVENT_MULTIPLEXED) &&
			    measured_kind(plan, *need) == kind)
				vec_push(&hint.events, need->event);
		}
		if (hint.events.len > 1)
			vec_push(&plan->group_hints, hint);
		else
			vec_free(&hint.events);
	}
}

bool plan_has_kinds(const struct plan *plan, unsigned int kinds)
{
	vec_for_each(step, &plan->steps) {
		if (kinds & BIT(step->kind))
			return true;
	}
	return false;
}

static void drop_unplanned_columns(const struct plan *plan, struct row_set *set, enum row_kind kind)
{
	size_t kept = 0;

	vec_for_each(column, &set->columns) {
		if (plan_find(plan, (struct need){ (*column)->event, kind }))
			set->columns.at[kept++] = *column;
		else
			raw_column_free(*column);
	}
	set->columns.len = kept;
}

static void add_planned_column(struct row_set *set, const struct step *step)
{
	struct raw_column *column = row_set_find_column(set, step->event);

	if (!column) {
		column = raw_column_new(step->event, step->kind, &set->rows);
		vec_push(&set->columns, column);
		set->expanded = true;
	}
	set->expanded |= step->everyone && !column->everyone;
	/* Readings that are left alone from now on would be no baseline later. */
	for (uint32_t slot = 0; column->everyone && !step->everyone && slot < column->readings.len;
	     slot++) {
		if (!set->rows.slots.at[slot].selected)
			raw_column_set_unknown(column, slot, UNKNOWN_YET);
	}
	column->everyone = step->everyone;
}

void plan_apply(const struct plan *plan, struct snapshot *snapshot)
{
	unsigned int wanted = snapshot->target->command ? ON_PROCESS : 0, everyone = 0;

	row_kinds_for_each(kind)
		drop_unplanned_columns(plan, &snapshot->sets[kind], kind);
	vec_for_each(step, &plan->steps) {
		bool is_measured = step->origin == step->kind && step->event->on[step->kind].source;
		unsigned int kinds = BIT(step->kind) | BIT(row_kinds[step->kind].parent);

		if (is_measured)
			add_planned_column(&snapshot->sets[step->kind], step);
		else if (row_kind_is(step->kind, KIND_GROUP | KIND_DERIVED))
			continue;
		wanted |= kinds;
		everyone |= step->everyone ? kinds : 0;
	}
	row_kinds_for_each(kind) {
		struct row_set *set = &snapshot->sets[kind];
		int extent_before = set->wanted + set->everyone;

		set->wanted = wanted & BIT(kind);
		set->everyone = everyone & BIT(kind);
		set->expanded |= set->wanted + set->everyone > extent_before;
		rows_mark_all_changed(&set->rows);
	}
}

void plan_free(struct plan *plan)
{
	vec_for_each(hint, &plan->group_hints)
		vec_free(&hint->events);
	vec_free(&plan->group_hints);
	vec_free(&plan->steps);
	idmap_free(&plan->step_by_need);
	*plan = (struct plan){ 0 };
}
