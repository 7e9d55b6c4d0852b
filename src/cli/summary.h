/* The row that ends a command's report: counters as totals, and levels as peaks and means. */
#pragma once

#include "cli/repeats.h"
#include "engine/accumulator.h"
#include "view/table.h"

struct level_record {
	struct value peak, weighted_sum;
	double seconds;
	bool had_gaps;
};

struct summary {
	struct table *table; /* its cells are unknown until summary_finish */
	const struct table *of; /* NULL if it has only the exit status */
	struct level_record *levels; /* by column of `of` */
	struct repeats *repeats; /* with -r, each figure has its deviation after it; or NULL */
	bool counts_as_run; /* decided once, since a signal can come at any time */
	struct accumulator run; /* has peaks of levels, for formulas that mix them with counters */
};

/* `of` has one system row, or is NULL. */
void summary_init(struct summary *summary, struct engine *engine, const struct table *of,
		  struct repeats *repeats);
/* Whether -r can take the mean of its figures. If not, the error says why. */
bool summary_can_repeat(const struct summary *summary, struct error *error);
void summary_free(struct summary *summary);

/* Whether a sample between the start and the end would tell it anything. */
bool summary_needs_samples(const struct summary *summary);

void summary_add_sample(struct summary *summary, const struct frame *sample, bool with_levels);
/* For the columns with functions over time, at each interval; for the others, at each sample. */
void summary_add_levels(struct summary *summary, const struct frame *frame, bool over_time);

/* `largest_rss` is 0 unless the command is what was measured. With -r, this adds one run. */
void summary_finish(struct summary *summary, uint64_t elapsed_ns, int exit_status,
		    uint64_t largest_rss);
/* In place of all that: takes the means of the runs that other processes have added. */
void summary_finish_repeats(struct summary *summary);
