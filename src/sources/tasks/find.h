/*
 * The ways to find the processes that exist, and which of them have run. A scan tries its finders
 * in order, and each adds what those before it missed.
 */
#pragma once

#include "sources/bpf/hook.h"
#include "sources/tasks/task_sample.h"

enum scan_method {
	SCAN_BY_CLOCKS = 1,
	/* These cover all processes, so only the newest can be missing. */
	SCAN_BY_ITERATOR,
	SCAN_BY_HOOK,
};

/* It lasts from one scan to the next. */
struct task_search {
	struct task_reader *reader;
	const struct snapshot *snapshot; /* has the rows of the last scan */
	task_visitor *visit;
	/* Says that the processes that are still followed had not run by this time. */
	void (*keep_followed)(void *context, uint64_t time_ns);
	void *context;
	bool reads_everything; /* the files of every process will be read, as at first */
	bool reads_all_levels; /* those of the processes that have not run too */
	size_t files_read; /* by the last scan, or that would have been without BPF */
	size_t threads_ran; /* by the last scan */
	enum scan_method forced_method; /* for tests; 0 for the cheapest */

	/* Finders set these. */
	enum scan_method method;
	task_ids runnable; /* the threads that were, if the method was the iterator */
	uint64_t machine_threads; /* as /proc/loadavg last said; 0 if unknown */
	int error; /* why /proc could not be listed */
};

struct task_finder {
	/* Returns true if no later finder is needed. */
	bool (*find)(struct task_finder *finder, struct task_search *search);
	/* Each finder is one allocation. This frees what it points to, and may be NULL. */
	void (*release)(struct task_finder *finder);
	/* Called in place of `find` in a sample that has no need of it. It may be NULL. */
	void (*rest)(struct task_finder *finder);
};

/* The pids of -p, or at first a measured command's. */
struct task_finder *named_finder_new(void);
/* A BPF iterator over all tasks, or over those that have been given a CPU. */
struct task_finder *iterator_finder_new(const struct host *host);
/* The CPU clock of each process that has a row. */
struct task_finder *known_finder_new(void);
/* The pids that were given out since the last scan, or else a listing of /proc. */
struct task_finder *new_pids_finder_new(const struct host *host);

/* Runs the iterator again, if it is attached. Returns whether it went through all tasks. */
bool iterator_finder_rerun(struct task_finder *finder, task_visitor *visit, void *context);

/* Other processes have no rows then. */
static inline bool follows_only_command(const struct snapshot *snapshot)
{
	return snapshot->target->command && !snapshot->sets[ROWS_PROCESS].everyone;
}

static inline void task_search_try_pid(const struct task_search *search, pid_t pid)
{
	struct task_sample sample;

	if (task_sample_by_clock(&sample, search->reader->host, pid))
		search->visit(search->context, &sample);
}
