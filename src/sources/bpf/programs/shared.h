/* Types and limits that the BPF programs share with the user-space code that reads them. */
#pragma once

#include <linux/types.h>

/* Tasks that may run, or processes that may end, in one interval before values become partial. */
#define MAX_TASKS 32768

#define COMM_SIZE 16

/* Each BPF object has one of these, in a map that evtop mmaps. */
struct hook_state {
	__u64 dropped; /* times that a map had no room */
	__u32 epoch; /* incremented by evtop at each sample */
	__u32 active_map; /* 0 or 1: which of the TASK_MAPS the program writes to */
	__u32 counters; /* how many perf events each CPU has */
	__u32 timed; /* a bit for each event that can be multiplexed, and so needs its times */
	__u32 reaper; /* evtop's pid while it is the subreaper of a command, or else 0 */
	__u32 has_exits; /* set for each process that ends; evtop clears it */
	__u32 skip_idle; /* the task iterator may write idle_records */
};

/* Maps are keyed by thread, so each entry has one writer and needs no atomic operations. */
struct task_key {
	__u32 pid, tid;
};

struct traffic {
	__u64 received, sent;
};

/* Durations from 256 ns to 17 s, in 8 buckets for each power of two. Bucket 0 has shorter ones. */
#define LATENCY_FIRST_BIT 8
#define LATENCY_STEP_BITS 3
#define LATENCY_BUCKETS (1 + (26 << LATENCY_STEP_BITS))

struct latencies {
	__u64 total_ns; /* kept for CPUs, not for tasks */
	__u64 longest_ns;
	__u32 epoch; /* in which longest_ns was measured */
	__u32 buckets[LATENCY_BUCKETS];
};

#define MAX_COUNTERS 16
#define MAX_COUNTED_CPUS 2048

struct counts {
	struct {
		__u64 value, enabled_ns, running_ns;
	} of[MAX_COUNTERS];
	__u32 unread; /* a bit for each event that a CPU lacked, or could not read */
};

/* User and system time are samples taken at ticks. Only the runtime is exact. */
struct usage {
	__u64 runtime_ns, user_ns, system_ns;
	__u64 minor_faults, major_faults;
};

/* A runtime split into user and system time, as in the kernel's prev_cputime. */
struct split {
	__u64 user_ns, system_ns;
};

/* To and from storage, as in a task's io. */
struct io_bytes {
	__u64 read, written;
};

/* The iterator's only record for a single-threaded process that has not run since the last pass. */
struct idle_record {
	__u32 pid, tid; /* the tid is 0, which tells it from a thread_record */
	__u64 runtime_ns;
};

/* The iterator's record for any other thread. */
struct thread_record {
	__u32 pid, tid;
	__u32 state, flags;
	__u32 cpu;
	__s16 priority, nice;
	/* Of its process when this thread was visited, to detect threads that come or go. */
	__u64 ended_threads_ns;
	__u32 threads;
	__u16 has_io; /* the kernel accounts it to tasks */
	__u16 is_on_cpu; /* still, although its state says that it is going to sleep */
	__u64 start_ns;
	struct usage usage;
	struct split split;
	__u64 wait_ns, timeslices;
	__u64 voluntary_switches, forced_switches;
	struct io_bytes io;
	char comm[COMM_SIZE];
};

/* Follows the thread_record of a thread group leader. */
struct process_record {
	__u32 parent, uid;
	struct usage ended_threads;
	struct split split;
	struct split reaped; /* of the children that it has waited for */
	struct io_bytes ended_io; /* of those children and of the ended threads, together */
	__u64 reaped_minor_faults; /* read after ended_io */
};

/* In this order, a process's threads come together. */
#define TASK_ID(pid, tid) ((__u64)(pid) << 32 | (__u32)(tid))

#define RUN_SLOT_BITS 13
#define RUN_SLOTS (1 << RUN_SLOT_BITS)
#define MAX_ASKED 120

_Static_assert(MAX_ASKED *(sizeof(struct thread_record) + sizeof(struct process_record)) < 8 * 4096,
	       "the records that are asked for must fit in the iterator's buffer");

struct task_runs {
	__u64 ran[RUN_SLOTS]; /* a hash table of the tasks that have been given a CPU; 0 is free */
	__u32 has_overflowed;
	__u32 asked[MAX_ASKED]; /* tids, up to the first 0 */
};

struct exit_key {
	__u64 pid, start_ns;
};

struct exit_record {
	struct usage usage;
	__u32 parent, uid;
	__u32 ancestor; /* the child of `reaper` that it is or descends from; 0 if none */
	char comm[COMM_SIZE];
};

#define CGROUP_NAMES_SIZE 512

/* A cgroup's name and then its ancestors', each with a NUL after it. An empty one ends them. */
struct exit_cgroup {
	char names[CGROUP_NAMES_SIZE];
};

/* The part of the kernel's pt_regs that has a program's registers. */
#if defined(__aarch64__) || defined(__TARGET_ARCH_arm64)
#define PT_REGS_WORDS 33
#define PT_REGS_SP 31
#define PT_REGS_ARGUMENT 0
#else
#define PT_REGS_WORDS 21
#define PT_REGS_SP 19
#define PT_REGS_ARGUMENT 14
#endif

struct sleeper_record {
	__u32 tid, depth;
	__u64 asleep_ns; /* 0 if unknown */
	__u64 registers[PT_REGS_WORDS];
	__u64 kernel_stack[24]; /* a BPF program's own stack has no room for more */
};

struct fd_record {
	__u32 pid, count;
	__u64 limit;
};

struct culprit_key {
	struct task_key victim;
	__u32 pid; /* of the process that ran while the victim waited; 0 for the idle task */
};

struct culprit_time {
	__u64 ns;
	__u64 is_scaled; /* some wait was longer than the CPU's history */
	char comm[COMM_SIZE];
};

/* A probe's cookie has these flags, and above them whatever evtop likes. */
#define PROBE_COPIES_STACK 1
#define PROBE_SAVES_POINTER 2 /* its first argument is where the result will be */
#define PROBE_RETURNS 4
#define PROBE_IS_SILENT 8

#define HEAP_RING_SIZE (32 << 20)

struct heap_state {
	__u64 dropped; /* hits that the ring had no room for */
	__u32 pid; /* of the target */
	__u32 forks; /* by the target */
	__u32 children[16]; /* the latest, by the number of their fork modulo the size */
};

struct probe_record {
	__u32 pid, tid;
	__u32 cookie, stack_size;
	__u64 execs; /* a number that each exec of the process changes */
	__u64 stack_start; /* as in its stat */
	__u64 pointed_to; /* at the return of a call with PROBE_SAVES_POINTER */
	__u64 registers[PT_REGS_WORDS];
	char stack[];
};
