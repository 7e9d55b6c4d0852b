/*
 * How long each task waited for the CPU that it is being given.
 *
 * The total is the scheduler's, so that it agrees with /proc. But that clock
 * stands still from a wake-up to the switch that it causes, so the histograms
 * time a wake-up themselves.
 */
#include "kernel.h"

SPARSE_MAP(by_task, struct task_key, struct latencies);
VARIABLE(blank, struct latencies);
CPU_VARIABLE(by_cpu, struct latencies);

struct waiter {
	__u64 booked_ns; /* its total wait when it last got a CPU */
	__u64 woken_ns; /* 0 unless it has been woken since */
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct waiter);
} waiters SEC(".maps");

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
	if (ns > latencies->longest_ns)
		latencies->longest_ns = ns;
}

static __always_inline struct waiter *waiter_of(struct task_struct *task)
{
	return bpf_task_storage_get(&waiters, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* A move to another CPU's queue books the wait so far, and starts the clock again. */
static __always_inline __u64 booked_wait(const struct task_struct *task, struct waiter *waiter)
{
	__s64 here = (__s64)(task->se.cfs_rq->rq->clock - task->sched_info.last_queued);
	__u64 booked = task->sched_info.run_delay, wait = here > 0 ? here : 0, elsewhere = 0;

	if (waiter) {
		elsewhere = waiter->booked_ns && booked > waiter->booked_ns ?
				    booked - waiter->booked_ns :
				    0;
		waiter->booked_ns = booked + wait;
	}
	return wait + elsewhere;
}

SEC("tp_btf/sched_wakeup")
int evtop_wakeup(const __u64 *arguments)
{
	struct task_struct *task = (void *)arguments[0];
	/* One that had not yet left its CPU does not wait. The field's size varies. */
	struct waiter *waiter =
		BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu) ? NULL : waiter_of(task);

	if (waiter)
		waiter->woken_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/sched_switch")
int evtop_latency(const __u64 *arguments)
{
	struct task_struct *next = (void *)arguments[2];
	struct latencies *cpu = variable(&by_cpu), *task;
	const struct hook_state *shared = variable(&state);
	struct waiter *waiter;
	__u64 wait, bucket;

	if (!next->pid || !cpu || !shared)
		return 0;
	waiter = waiter_of(next);
	wait = next->sched_info.last_queued ? booked_wait(next, waiter) : 0;
	cpu->total_ns += wait;
	if (waiter && waiter->woken_ns) {
		__u64 timed = bpf_ktime_get_ns() - waiter->woken_ns;

		wait = (__s64)timed > (__s64)wait ? timed : wait;
		waiter->woken_ns = 0;
	} else if (!next->sched_info.last_queued) {
		return 0;
	}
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
