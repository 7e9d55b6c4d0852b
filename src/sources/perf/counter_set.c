#include "sources/perf/counter_set.h"

#include <errno.h>
#include <sys/sysinfo.h>

bool row_counters_has(const struct row_counters *row_counters, const struct group_spec *group_spec)
{
	vec_for_each(opened, &row_counters->groups) {
		if (opened->group_spec == group_spec)
			return true;
	}
	return false;
}

int row_counters_open(struct counter_set *counters, struct row_counters *row_counters,
		      struct group_spec *group_spec, struct place place)
{
	struct open_group opened = { .group_spec = group_spec, .fresh = true };

	/* The descriptors that are left over are for /proc, without which there are no rows. */
	opened.error = counters->descriptors + group_spec->members.len > counters->budget ?
			       EMFILE :
			       group_spec_open(group_spec, &opened.group, place);
	counters->descriptors += opened.group ? group_spec->members.len : 0;
	counters->descriptors_version += !opened.error;
	vec_push(&row_counters->groups, opened);
	row_counters->settled = false;
	return opened.error;
}

/* A NULL group stands for all. */
void row_counters_close_group(struct counter_set *counters, struct row_counters *row_counters,
			      const struct group_spec *group_spec)
{
	for (size_t i = row_counters->groups.len; i-- > 0;) {
		struct open_group *opened = &row_counters->groups.at[i];

		if (group_spec && opened->group_spec != group_spec)
			continue;
		counters->descriptors -= opened->group ? opened->group_spec->members.len : 0;
		counters->descriptors_version += !opened->error;
		group_close(opened->group);
		vec_swap_remove(&row_counters->groups, i);
	}
}

void row_counters_close(struct counter_set *counters, struct row_counters *row_counters)
{
	row_counters_close_group(counters, row_counters, NULL);
	vec_free(&row_counters->groups);
	*row_counters = (struct row_counters){ 0 };
}

static void remove_group_spec(struct counter_set *counters, struct group_spec *group_spec)
{
	vec_for_each(row_counters, &counters->by_slot)
		row_counters_close_group(counters, row_counters, group_spec);
	group_spec_free(group_spec);
	counters->specs_version++;
}

void counter_list_add_wanted(counter_list *list, const struct row_set *set,
			     const struct source *source)
{
	struct idmap listed = { 0 };

	vec_for_each(counter, list)
		idmap_put(&listed, (uintptr_t)*counter, 0);
	raw_columns_for_each(column, set, source) {
		const struct counter *counter = counter_of(column->spec);

		if (counter_may_open(counter) && idmap_get(&listed, (uintptr_t)counter) == NO_INDEX)
			vec_push(list, counter);
	}
	idmap_free(&listed);
}

static bool has_room(const void *access, const struct group_spec *spec)
{
	return access_has_room(access, spec);
}

void counter_set_replan(struct counter_set *counters, counter_list list, const group_hints *hints,
			unsigned int kinds)
{
	/* A group opens whole or not at all, so the descriptors must suffice for all. */
	bool joins_software =
		counters->kind == ROWS_CPU && list.len * get_nprocs_conf() <= counters->budget;
	group_specs wanted = { 0 };

	group_specs_form(
		&wanted, &list,
		&(struct grouping){ hints, kinds, has_room, counters->access, joins_software });
	if (counters->kind != ROWS_CPU)
		group_specs_add_references(&wanted, &list, counters->access->cycles);
	vec_for_each(old, &counters->group_specs) {
		vec_for_each(new, &wanted) {
			if (*old && group_specs_equal(*old, *new)) {
				group_spec_free(*new);
				*new = *old;
				*old = NULL;
			}
		}
		if (*old)
			remove_group_spec(counters, *old);
	}
	counters->specs_version += wanted.len != counters->group_specs.len;
	vec_free(&counters->group_specs);
	counters->group_specs = wanted;

	vec_free(&counters->counters);
	counters->counters = list;
	idmap_free(&counters->position_by_counter);
	for (size_t i = 0; i < list.len; i++)
		idmap_put(&counters->position_by_counter, (uintptr_t)list.at[i], i);
	vec_grow(&counters->tallies, list.len);
}

void counter_set_free(struct counter_set *counters)
{
	vec_for_each(row_counters, &counters->by_slot)
		row_counters_close(counters, row_counters);
	vec_free(&counters->by_slot);
	vec_for_each(group_spec, &counters->group_specs)
		group_spec_free(*group_spec);
	vec_free(&counters->group_specs);
	vec_free(&counters->counters);
	vec_free(&counters->tallies);
	idmap_free(&counters->position_by_counter);
}

/* A task may just have run on another kind of core, or during the CPUs' turns. */
static bool needs_splitting(const struct counter_set *counters, struct group_spec *spec)
{
	if (spec->is_starved && !spec->has_room && counters->kind != ROWS_CPU &&
	    (group_spec_leader(spec)->is_hybrid || counters->takes_turns))
		spec->has_room = access_has_room(counters->access, spec);
	return spec->is_starved && !spec->has_room;
}

/* A group that fitted when it was formed can lose its room to a pinned event. */
static void split_starved_groups(struct counter_set *counters)
{
	for (size_t i = counters->group_specs.len; i-- > 0;) {
		struct group_spec *spec = counters->group_specs.at[i];

		if (needs_splitting(counters, spec) &&
		    group_spec_halve(spec, &counters->group_specs)) {
			vec_swap_remove(&counters->group_specs, i);
			remove_group_spec(counters, spec);
		}
	}
}

static void close_ended_tasks(struct counter_set *counters, const struct rows *rows)
{
	if (counters->group_specs.len)
		vec_grow(&counters->by_slot, rows->slots.len);
	for (size_t slot = 0; slot < counters->by_slot.len; slot++) {
		struct row_counters *row_counters = &counters->by_slot.at[slot];

		if (row_counters->serial && row_counters->serial != rows->slots.at[slot].serial)
			row_counters_close(counters, row_counters);
	}
}

static void mark_failure(const struct counter_set *counters, struct raw_column *column)
{
	const struct counter *counter = counter_of(column->spec);
	AUTO_FREE char *note = NULL;

	/* The counter's own cure is for tasks, and would not be enough here. */
	if (counter->failure == UNKNOWN_DENIED && counter->encodings.len &&
	    counters->kind == ROWS_CPU && !counters->access->cpus)
		access_explain(counters->access, EACCES, true, &note);
	raw_column_clear(column, counter->failure);
	raw_column_set_note(column, note ?: counter->reason);
}

void counter_set_begin(struct counter_set *counters, struct snapshot *snapshot)
{
	struct row_set *set = &snapshot->sets[counters->kind];

	counters->was_multiplexed = false;
	split_starved_groups(counters);
	if (counters->kind != ROWS_CPU)
		close_ended_tasks(counters, &set->rows);
	raw_columns_for_each(column, set, counters->source) {
		if (counter_of(column->spec)->failure != KNOWN)
			mark_failure(counters, column);
		else if (!column->note)
			raw_column_set_note(column, counter_note(counter_of(column->spec)));
	}
}
