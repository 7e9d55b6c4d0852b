#include "sources/tasks/scan_costs.h"

/* What things cost, where the iterator's visit to a thread is 1. */
#define CLOCK_COST 2
#define FILE_COST 8
#define SWITCH_COST 0.125
#define ASKING_COST 2
/* Where switches are few, each finds the hook out of the caches and costs several times as much. */
#define HOOK_COST 250
/* In so many samples, the threads that wake regularly have yet to be found. */
#define SETTLING_SAMPLES 5

/* The header reads them. Without that they are unknown, and so is the hook's cost. */
static uint64_t machine_switches(const struct snapshot *snapshot)
{
	vec_for_each(column, &snapshot->sets[ROWS_MACHINE].columns) {
		if (strcmp((*column)->spec->name, "stat_switches") == 0 &&
		    (*column)->readings.at[0].state == KNOWN)
			return (*column)->readings.at[0].raw;
	}
	return 0;
}

void scan_costs_update(struct scan_costs *costs, const struct task_search *search)
{
	size_t processes = search->snapshot->sets[ROWS_PROCESS].rows.slot_by_id.count;
	uint64_t before = costs->switches, now = machine_switches(search->snapshot);
	double by_clocks = (double)(processes * CLOCK_COST + search->files_read * FILE_COST);
	double by_hook = HOOK_COST + (double)search->machine_threads;

	if (before && now >= before && search->threads_ran <= MAX_TASKS_THAT_RAN)
		by_hook = HOOK_COST + (double)(now - before) * SWITCH_COST +
			  (double)search->threads_ran * ASKING_COST;
	costs->switches = now;
	if (search->snapshot->number <= SETTLING_SAMPLES) {
		costs->by_clocks = (double)search->machine_threads;
		costs->by_hook = by_hook;
		return;
	}
	costs->by_clocks += (by_clocks - costs->by_clocks) / 4;
	costs->by_hook = MAX(by_hook, costs->by_hook * 7 / 8);
}

enum scan_method scan_costs_cheapest(const struct scan_costs *costs,
				     const struct task_search *search,
				     const struct run_follower *follower)
{
	double by_iterator = (double)search->machine_threads;
	/* The hook slows other programs, so it is attached only for a clear gain. */
	double by_hook = costs->by_hook * (follower->shared ? 1 : 2);

	if (search->snapshot->number > SETTLING_SAMPLES && !follower->hook.reason &&
	    by_hook < MIN(by_iterator, costs->by_clocks))
		return SCAN_BY_HOOK;
	return by_iterator <= costs->by_clocks ? SCAN_BY_ITERATOR : SCAN_BY_CLOCKS;
}
