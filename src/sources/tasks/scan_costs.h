/* Estimates which way to find the tasks that ran costs least, on this machine at this time. */
#pragma once

#include "sources/tasks/task_runs.h"

/* A zeroed one has seen no scan. */
struct scan_costs {
	double by_clocks; /* smoothed */
	double by_hook; /* its recent peak, since attaching it again is costly */
	uint64_t switches; /* as of the last scan; 0 if unknown */
};

/* Before each scan. */
void scan_costs_update(struct scan_costs *costs, const struct task_search *search);
enum scan_method scan_costs_cheapest(const struct scan_costs *costs,
				     const struct task_search *search,
				     const struct run_follower *follower);
