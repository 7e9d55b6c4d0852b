/*
 * How long each task waited for the CPU that it is being given. The scheduler
 * has noted when it was queued, so wake-ups need no hook, and the sums agree
 * with the kernel's own.
 */
#include "kernel.h"

SPARSE_MAP(by_task, struct task_key, struct latencies);
VARIABLE(blank, struct latencies);
CPU_VARIABLE(by_cpu, struct latencies);

/* The task's total wait when it last got a CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u64);
} waited SEC(".maps");

static __always_inline __u32 highest_bit(__u64 number)
{
	__u32 bit = 0;

	for (__u32 step = 32; step; step /= 2) {
		if (number >> (bit + step))
			bit += step;
	}
	return bit;
}

/* A function of its own, so that the verifier does not follow each of its outcomes. */
__noinline __u32 latency_bucket(__u64 ns)
{
	__u32 bit = highest_bit(ns);

	if (bit < LATENCY_FIRST_BIT)
		return 0;
	return 1 + ((bit - LATENCY_FIRST_BIT) << LATENCY_STEP_BITS) +
	       (ns >> (bit - LATENCY_STEP_BITS) & ((1 << LATENCY_STEP_BITS) - 1));
}

static __always_inline void add(struct latencies *latencies, __u64 ns, __u64 bucket)
{
	latencies->buckets[bucket < LATENCY_BUCKETS ? bucket : LATENCY_BUCKETS - 1]++;
	latencies->total_ns += ns;
	if (ns > latencies->longest_ns)
		latencies->longest_ns = ns;
}

/* A move to another CPU's queue books the wait so far, and starts the clock again. */
static __always_inline __u64 wait_of(struct task_struct *task)
{
	__u64 *before = bpf_task_storage_get(&waited, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	__s64 here = (__s64)(task->se.cfs_rq->rq->clock - task->sched_info.last_queued);
	__u64 booked = task->sched_info.run_delay, wait = here > 0 ? here : 0, elsewhere = 0;

	if (before) {
		elsewhere = *before && booked > *before ? booked - *before : 0;
		*before = booked + wait;
	}
	return wait + elsewhere;
}

SEC("tp_btf/sched_switch")
int evtop_latency(const __u64 *arguments)
{
	struct task_struct *next = (void *)arguments[2];
	struct latencies *cpu = variable(&by_cpu), *task;
	const struct hook_state *shared = variable(&state);
	__u64 wait, bucket;

	if (!next->pid || !next->sched_info.last_queued || !cpu || !shared)
		return 0;
	wait = wait_of(next);
	bucket = latency_bucket(wait);
	if (cpu->epoch != shared->epoch) {
		cpu->epoch = shared->epoch;
		cpu->longest_ns = 0;
	}
	add(cpu, wait, bucket);
	task = task_entry(&by_task, (struct task_key){ next->tgid, next->pid }, variable(&blank));
	if (task)
		add(task, wait, bucket);
	return 0;
}
