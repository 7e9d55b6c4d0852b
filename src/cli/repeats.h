/*
 * -r: runs a command several times, and keeps the mean and the deviation of each figure.
 *
 * Counters must be opened before a command's exec, and privileges are given up for good after that.
 * So each run is a fresh child of evtop, which measures as usual and adds its figures to memory
 * that all share. The parent then writes the one report.
 */
#pragma once

#include "base/error.h"
#include "cli/options.h"
#include "metrics/value.h"

#include <stddef.h>

/* A glob can name thousands of events. */
#define MAX_REPEATED_FIGURES 65536

/* One figure over the runs so far, by Welford's method. */
struct spread {
	struct value mean; /* unknown until a run has had a value */
	double squares; /* of the differences from the mean */
	size_t count; /* of the runs that had a value */
	double running_ns; /* the mean time for which it was counted */
};

struct repeats {
	size_t runs; /* that have been added */
	int status; /* the first that was not 0 */
	_Atomic int ended_by; /* the signal that cut the series short, or 0 */
	uint64_t columns_id; /* of the first run's figures, which the others' must match */
	double elapsed_ns; /* the mean */
	struct spread figures[MAX_REPEATED_FIGURES];
};

enum repeat_role {
	REPEAT_MEASURES, /* this process is one run */
	REPEAT_REPORTS, /* the runs are over */
	REPEAT_FAILED, /* one failed before it had figures; `status` is evtop's own */
};

/* Returns once in each run's process, and last in the caller's. `*shared` is never freed. */
enum repeat_role repeats_run(struct repeats **shared, const struct options *options, int *status,
			     struct error *error);

void spread_add(struct spread *spread, struct value value, uint64_t running_ns);
/* It is marked as partial if some of the runs had no value. */
struct value spread_mean(const struct spread *spread, size_t runs);
/* The standard deviation of the sample, which takes two runs. */
struct value spread_deviation(const struct spread *spread, size_t runs);
