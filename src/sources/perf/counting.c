#include "sources/perf/counting.h"

#include "sources/perf/count.h"
#include "sources/perf/readings.h"
#include "sources/perf/turns.h"

#include <sys/resource.h>

/* Left for /proc, the terminal and the log. */
#define SPARE_DESCRIPTORS 96
#define FEWEST_SPARE_DESCRIPTORS 12
/* How many descriptors may count tasks, unless -p or -u chooses them. */
#define TASK_BUDGET 4096

void counting_init(struct counting *counting, const struct source *source,
		   const struct access *access, const struct target *target)
{
	*counting = (struct counting){
		.target = target,
		.cpus = { ROWS_CPU, source, access },
		.tasks = { { ROWS_SYSTEM, source, access },
			   { ROWS_PROCESS, source, access },
			   { ROWS_THREAD, source, access } },
	};
}

void counting_free(struct counting *counting)
{
	turns_free(counting->turns);
	switches_free(counting->switches);
	counter_set_free(&counting->cpus);
	array_for_each(counters, counting->tasks)
		counter_set_free(counters);
}

static counter_list wanted_on(const struct counting *counting, const struct snapshot *snapshot,
			      unsigned int kinds)
{
	counter_list list = { 0 };

	row_kinds_for_each(kind) {
		if (kinds & BIT(kind))
			counter_list_add_wanted(&list, &snapshot->sets[kind],
						counting->cpus.source);
	}
	return list;
}

static bool wants_core_pmu(const struct counting *counting, const struct snapshot *snapshot,
			   unsigned int kinds)
{
	counter_list list = wanted_on(counting, snapshot, kinds);
	bool wants = false;

	vec_for_each(counter, &list)
		wants |= (*counter)->encodings.at[0].is_core;
	vec_free(&list);
	return wants;
}

/*
 * A few chosen processes are better counted by themselves, at no cost to the others, unless they
 * would then compete with the CPUs' counters.
 */
static bool suits_bpf(const struct counting *counting, const struct snapshot *snapshot)
{
	if (counting->target->command || !counting->cpus.access->cpus)
		return false;
	return !counting->target->pids.len || (wants_core_pmu(counting, snapshot, ON_CPU) &&
					       wants_core_pmu(counting, snapshot, ON_TASKS));
}

static void stop_switches(struct counting *counting)
{
	switches_free(counting->switches);
	counting->switches = NULL;
}

static void replan_switches(struct counting *counting, const struct snapshot *snapshot)
{
	counter_list list =
		wanted_on(counting, snapshot, suits_bpf(counting, snapshot) ? ON_TASKS : 0);

	if (counting->switches && !switches_count_exactly(counting->switches, &list))
		stop_switches(counting);
	if (list.len && !counting->switches)
		counting->switches = switches_new(&counting->cpus, list);
	else
		vec_free(&list);
}

static void replan_sets(struct counting *counting, const struct snapshot *snapshot,
			const group_hints *hints)
{
	unsigned int on_cpus = ON_CPU | (counting->switches ? ON_TASKS : 0);

	counting->cpus.paused_ns += turns_end(counting->turns);
	counter_set_replan(&counting->cpus, wanted_on(counting, snapshot, on_cpus), hints, on_cpus);
	array_for_each(counters, counting->tasks) {
		unsigned int own = BIT(counters->kind) & ~on_cpus;

		counter_set_replan(counters, wanted_on(counting, snapshot, own), hints, own);
	}
	counting->is_new_plan = true;
}

static size_t whole_budget(void)
{
	struct rlimit limit = { 0 };
	size_t most, kept_back;

	getrlimit(RLIMIT_NOFILE, &limit);
	most = MIN(limit.rlim_cur, most_open_events());
	kept_back = MIN(SPARE_DESCRIPTORS, MAX(most / 2, FEWEST_SPARE_DESCRIPTORS)) +
		    host_kept_descriptors();
	return most - MIN(kept_back, most);
}

static size_t budget_for(const struct counting *counting, const struct counter_set *counters)
{
	size_t taken = counting->cpus.descriptors;

	array_for_each(other, counting->tasks)
		taken += other->descriptors;
	taken -= counters->descriptors;
	return counting->budget - MIN(taken, counting->budget);
}

void counting_replan(struct counting *counting, struct snapshot *snapshot, const group_hints *hints)
{
	counting->budget = whole_budget();
	counting->cpus.budget = budget_for(counting, &counting->cpus);
	replan_switches(counting, snapshot);
	replan_sets(counting, snapshot, hints);
}

static void count_set(struct counting *counting, struct counter_set *counters,
		      struct snapshot *snapshot)
{
	counters->budget = budget_for(counting, counters);
	if (counters->kind == ROWS_CPU) {
		count_cpus(counters, snapshot,
			   counting->switches ? switches_cpus(counting->switches) : NULL);
	} else if (counters->kind == ROWS_SYSTEM) {
		count_command(counters, snapshot);
	} else {
		if (!target_is_tasks(counting->target))
			counters->budget = MIN(counters->budget, TASK_BUDGET);
		count_tasks(counters, snapshot);
	}
}

static void read_set(struct counting *counting, struct counter_set *counters,
		     struct snapshot *snapshot)
{
	size_t before = counters->descriptors;

	counter_set_begin(counters, snapshot);
	if (counters->group_specs.len)
		count_set(counting, counters, snapshot);
	counters->paused_ns = 0;
	snapshot_check_skew(snapshot, counters->source, BIT(counters->kind) & ~ON_SYSTEM);
	snapshot->is_poor_baseline |= counters->descriptors > before;
}

void counting_read_cpus(struct counting *counting, struct snapshot *snapshot)
{
	counting->cpus.paused_ns += turns_end(counting->turns);
	read_set(counting, &counting->cpus, snapshot);
}

/* Another program can take counters at any time, or give them back. */
static void share_pmu(struct counting *counting, const struct snapshot *snapshot)
{
	bool any = false;

	array_for_each(counters, counting->tasks) {
		if (counting->is_new_plan || counters->was_multiplexed)
			counters->takes_turns = turns_are_needed(&counting->cpus, counters);
		any |= counters->takes_turns;
	}
	counting->is_new_plan = false;
	if (any && !counting->turns)
		counting->turns = turns_new();
	if (any && counting->turns)
		turns_begin(counting->turns, &counting->cpus, snapshot->interval_ns);
}

void counting_read_tasks(struct counting *counting, struct snapshot *snapshot,
			 const group_hints *hints)
{
	if (counting->switches && !count_switches(counting->switches, snapshot)) {
		stop_switches(counting);
		replan_sets(counting, snapshot, hints);
	}
	array_for_each(counters, counting->tasks)
		read_set(counting, counters, snapshot);
	readings_distrust_zeros(snapshot, counting->cpus.source);
	share_pmu(counting, snapshot);
}
