/*
 * One look at a process's threads: their times, and the stacks of those that have gone to sleep.
 * Reading another process's memory can block for good, so it has copies of all that it needs.
 */
#pragma once

#include "base/blocking_thread.h"
#include "sources/bpf/sleeper.h"
#include "sources/sleep/wait.h"
#include "symbols/address_space.h"

/* From a thread's schedstat. */
struct thread_times {
	uint64_t read_ns;
	uint64_t awake_ns; /* on a CPU, or waiting for one */
	uint32_t timeslices;
};

struct captured_sleep {
	struct sleep sleep;
	struct wait wait;
	struct sleeper_record record; /* zeroed without BPF */
	struct buffer stack;
	bool is_torn; /* it woke meanwhile, so its parts may be of different moments */
};

struct captured_thread {
	pid_t tid;
	struct thread_times times;
	bool sleeps_on; /* it has not run since the last look, which found it asleep */
	struct captured_sleep *new_sleep; /* NULL if it sleeps on, or is awake */
};

struct sleep_capture {
	struct host host;
	pid_t pid, only_tid;
	int program; /* a descriptor of its own, or -1 */
	struct idmap timeslices_by_tid; /* of the threads that were asleep */
	bool wants_maps, wants_children;

	VEC(struct captured_thread) threads; /* none if the process has ended */
	bool is_before_exec;
	bool has_maps;
	struct process_maps maps;
	uint64_t maps_cost_ns;
	pid_list children;
};

/* The rest is for the caller to set. */
struct sleep_capture *sleep_capture_new(const struct host *host, pid_t pid, int program);
/* Returns false if the thread has been left behind meanwhile. */
bool sleep_capture_run(struct sleep_capture *capture, struct blocking_thread *thread);
void sleep_capture_free(struct sleep_capture *capture);
