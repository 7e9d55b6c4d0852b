/* Empties a hook's map of what each thread has done, and finds the rows to charge with it. */
#pragma once

#include "sources/bpf/hook.h"

/* Switches the program to its other map, and empties the first. Returns whether that had room for
 * all. */
bool task_maps_drain(struct hook *hook, size_t key_size, size_t value_size, map_visitor *visit,
		     void *context);

typedef void charge_fn(void *context, enum row_kind kind, uint32_t slot, const void *value);

/* The first three are set, and the rest zeroed. */
struct task_counts {
	size_t value_size;
	/* Called for the machine, and for an entry's process and thread where they have rows. */
	charge_fn *charge;
	void *context;

	/* Entries of processes that began after the scan. They wait for one sample. */
	struct buffer early;
	struct snapshot *snapshot;
};

/* The source's raw columns are marked as partial if the map could not hold everything. */
void task_counts_collect(struct task_counts *counts, struct hook *hook, struct snapshot *snapshot,
			 const struct source *source);
void task_counts_free(struct task_counts *counts);
