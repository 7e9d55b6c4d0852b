/*
 * A process's counts are the sum of its threads'. This remembers the terms of that sum, so that it
 * can be had from the records of only the threads that ran.
 */
#pragma once

#include "sources/tasks/task_sample.h"

/* A zeroed one is empty. It has only the processes with several threads. */
struct thread_sums {
	VEC(struct thread_sum) processes;
	struct idmap index_by_pid;
};

/* Takes a sample that has all of its threads, and has been added up. */
void thread_sums_keep(struct thread_sums *sums, const struct task_sample *sample);
/* Adds up one that has only some. False if any thread has come or gone since it had all. */
bool thread_sums_add_up(struct thread_sums *sums, struct task_sample *sample);
void thread_sums_forget(struct thread_sums *sums, pid_t pid);
void thread_sums_free(struct thread_sums *sums);
