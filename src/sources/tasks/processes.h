/*
 * Keeps the rows of processes. A process whose CPU clock has not moved has not run, so its counters
 * stand where they stood and its files are left alone.
 */
#pragma once

#include "sources/tasks/exited.h"
#include "sources/tasks/selection.h"
#include "sources/tasks/shared_memory.h"
#include "sources/tasks/threads.h"

struct processes {
	struct task_rows rows;
	struct selection selection;
	struct levels levels;
	struct threads threads;
	struct shared_memory shared_memory;
	struct exit_accounting exit_accounting;
	struct exited exited;
	struct refresh_cursor checked; /* the followed processes whose clocks are read anyway */
	size_t read, ran, ran_before; /* how many, in this scan and in the last */
	bool has_postponed;
};

void processes_init(struct processes *processes, const struct source *source,
		    const struct host *host, struct task_finder *iterator);
void processes_free(struct processes *processes);

/* A scan is one call of the first, a visit for each process that is found, and the last. */
void processes_begin(struct processes *processes, const struct request *request);
task_visitor processes_visit;
void processes_keep_followed(void *context, uint64_t time_ns);
void processes_end(struct processes *processes, const struct task_search *search);
/* The first scan can leave statm to the end of the second. */
bool processes_owe_memory(const struct processes *processes);
void processes_read_postponed(struct processes *processes);
