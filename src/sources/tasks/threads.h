/* Keeps the rows of threads. */
#pragma once

#include "sources/tasks/active_threads.h"
#include "sources/tasks/levels.h"
#include "sources/tasks/waits.h"

struct threads {
	struct task_rows *rows;
	struct levels *levels;
	struct active_threads active;
	struct waits waits;
	pid_list listed;
	size_t files_read; /* in this scan, or that would have been without BPF */
	size_t ran; /* in this scan */
};

/* Reads the threads of a process that has run. */
struct thread_totals threads_read(struct threads *threads, const struct task *process);
/* Keeps the threads of a process that has not run, where the iterator has given them. */
void threads_keep_sampled(struct threads *threads, const struct row *process,
			  const struct task_sample *sample);
/* After all processes: keeps the other threads that have not run. */
void threads_keep_sleeping(struct threads *threads);
void threads_free(struct threads *threads);
