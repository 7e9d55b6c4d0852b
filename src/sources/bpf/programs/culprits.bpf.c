/* Which processes had a CPU while each task waited for it. */
#include "kernel.h"

/* Each CPU remembers so many runs. A longer wait is divided as its end was. */
#define RUNS 16
/* Most waits are shorter than this, and all of those add up to little. */
#define SHORTEST_WAIT_NS 20000

struct run {
	__u64 start_ns; /* by the runqueue's clock; it ends where the next starts */
	__u32 pid;
	char comm[COMM_SIZE];
};

struct history {
	__u32 latest;
	struct run runs[RUNS];
};

CPU_VARIABLE(by_cpu, struct history);
SPARSE_MAP(by_task_0, struct culprit_key, struct culprit_time, 2 * MAX_TASKS);
SPARSE_MAP(by_task_1, struct culprit_key, struct culprit_time, 2 * MAX_TASKS);

static __always_inline void charge(void *map, const struct task_struct *victim,
				   const struct run *run, __u64 ns, __u64 is_scaled)
{
	struct culprit_key key = { { victim->tgid, victim->pid }, run->pid };
	struct culprit_time *known = bpf_map_lookup_elem(map, &key), first = { ns, is_scaled };

	if (known) {
		known->ns += ns;
		known->is_scaled |= is_scaled;
		return;
	}
	__builtin_memcpy(first.comm, run->comm, sizeof(first.comm));
	store(map, &key, &first, BPF_NOEXIST);
}

static __always_inline void divide_wait(void *map, const struct history *history,
					const struct task_struct *victim, __u64 now_ns)
{
	__u64 from_ns = victim->sched_info.last_queued, wait_ns = now_ns - from_ns, end_ns = now_ns;
	__u64 oldest_ns = history->runs[(history->latest + 1) % RUNS].start_ns;
	/* In 1024ths. It is 1 if the history has all of the wait. */
	__u64 scale = oldest_ns > from_ns ? (wait_ns << 10) / (now_ns - oldest_ns + 1) : 1 << 10;

	if (!from_ns || (__s64)wait_ns < SHORTEST_WAIT_NS)
		return;
#pragma unroll /* 6.1 refuses a loop that the compiler enters in the middle */
	for (__u32 back = 0; back < RUNS; back++) {
		const struct run *run = &history->runs[(history->latest - back) % RUNS];
		__u64 start_ns = run->start_ns > from_ns ? run->start_ns : from_ns;

		if (!run->start_ns || end_ns <= from_ns)
			break;
		charge(map, victim, run, (end_ns - start_ns) * scale >> 10, oldest_ns > from_ns);
		end_ns = start_ns;
	}
}

SEC("tp_btf/sched_switch")
int evtop_culprits(const __u64 *arguments)
{
	const struct task_struct *previous = (void *)arguments[1], *next = (void *)arguments[2];
	const struct hook_state *shared = variable(&state);
	struct history *history = variable(&by_cpu);
	__u64 now_ns = next->se.cfs_rq->rq->clock;
	struct run *run;

	if (!shared || !history)
		return 0;
	run = &history->runs[history->latest % RUNS];
	__builtin_memcpy(run->comm, previous->group_leader->comm, sizeof(run->comm));
	if (next->pid)
		divide_wait(ACTIVE_TASK_MAP(shared), history, next, now_ns);
	if (run->start_ns && run->pid == next->tgid)
		return 0;
	run = &history->runs[++history->latest % RUNS];
	run->start_ns = now_ns;
	run->pid = next->tgid;
	return 0;
}
