/*
 * Charges the time that one process's threads sleep to the paths where they are found.
 *
 * How long a thread has slept is exact: it is the time that the scheduler has not counted as
 * running or waiting. Only its division among paths is sampled, and only if the thread has woken.
 */
#pragma once

#include "sources/profile/profile.h"
#include "sources/profile/sleep_capture.h"

/* A zeroed one has none. */
struct sleeping_threads {
	VEC(struct sleeping_thread) all;
	struct idmap path_by_callers; /* the latest for each user stack */
	uint64_t looked_ns; /* when all of them were last listed; 0 if never */
	bool makes_code;
	bool is_denied;
};

/* Tells a capture which threads it can pass over if they have not run. */
void sleeping_threads_prepare(const struct sleeping_threads *threads,
			      struct sleep_capture *capture);
void sleeping_threads_take(struct sleeping_threads *threads, struct profile *profile,
			   const struct sleep_capture *capture);
/* Charges those that were asleep up to this time. What is too much is taken from later charges. */
void sleeping_threads_go_on(struct sleeping_threads *threads, struct profile *profile,
			    uint64_t until_ns);
bool sleeping_threads_all_sleep(const struct sleeping_threads *threads);
void sleeping_threads_free(struct sleeping_threads *threads);
