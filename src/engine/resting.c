#include "engine/resting.h"

/* A count must cover its row's interval, so counters rest only if their rows do. */
static bool rows_can_rest(const struct row_set *set)
{
	bool has_lister = false;

	vec_for_each(column, &set->columns) {
		if ((*column)->source->ops->can_rest)
			has_lister = true;
		else if (event_is_of_interval((*column)->event))
			return false;
	}
	return has_lister;
}

/* The sum would be divided by the interval of its own row, which does not rest. */
static bool counts_are_summed(const struct plan *plan, enum row_kind kind)
{
	vec_for_each(step, &plan->steps) {
		if (step->origin == kind && step->kind != kind && event_is_of_interval(step->event))
			return true;
	}
	return false;
}

void resting_apply(const struct plan *plan, const struct plan *awake, struct snapshot *snapshot)
{
	row_kinds_for_each(kind) {
		struct row_set *set = &snapshot->sets[kind];

		set->rows.rest = !plan_has_kinds(awake, BIT(kind)) && rows_can_rest(set) &&
				 !counts_are_summed(plan, kind);
		vec_for_each(column, &set->columns)
			(*column)->rests =
				!event_is_of_interval((*column)->event) &&
				!plan_find(awake, (struct need){ (*column)->event, kind });
	}
	/* A source that is read for one kind of row reads its others too. */
	array_for_each(set, snapshot->sets) {
		vec_for_each(column, &set->columns)
			set->rows.rest &= !(*column)->source->ops->can_rest ||
					  source_rests((*column)->source, snapshot);
	}
}

bool source_rests(const struct source *source, const struct snapshot *snapshot)
{
	bool has_columns = false;

	for (size_t kind = 0; source->ops->can_rest && kind < ROW_KINDS; kind++) {
		if (!row_set_has_columns(&snapshot->sets[kind], source))
			continue;
		if (!snapshot->sets[kind].rows.rest)
			return false;
		has_columns = true;
	}
	return has_columns;
}
