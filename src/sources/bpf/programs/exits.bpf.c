/*
 * Keeps the last counts of each process that ends. They are taken when its last
 * thread begins to exit, and again, with the cost of exiting, when it is freed.
 * That is an RCU grace period later, which may be too late for the next sample.
 */
#include "kernel.h"

#define MAX_EXITING_THREADS 64
#define MAX_ANCESTORS 64

SPARSE_MAP(by_process, struct exit_key, struct exit_record, MAX_TASKS);

/* Threads that are still exiting have not been added to signal_struct's totals yet. */
static __always_inline void add_exiting_threads(struct usage *usage,
						const struct signal_struct *process)
{
	const struct list_head *head = &process->thread_head, *node = BPF_CORE_READ(head, next);

	for (int i = 0; i < MAX_EXITING_THREADS && node && node != head; i++) {
		const struct task_struct *thread =
			(void *)node - bpf_core_field_offset(struct task_struct, thread_node);

		usage->runtime_ns += BPF_CORE_READ(thread, se.sum_exec_runtime);
		usage->user_ns += BPF_CORE_READ(thread, utime);
		usage->system_ns += BPF_CORE_READ(thread, stime);
		usage->minor_faults += BPF_CORE_READ(thread, min_flt);
		usage->major_faults += BPF_CORE_READ(thread, maj_flt);
		node = BPF_CORE_READ(node, next);
	}
}

static __always_inline __u32 find_ancestor(const struct task_struct *task)
{
	const struct hook_state *shared = variable(&state);

	for (int i = 0; shared && shared->reaper && i < MAX_ANCESTORS; i++) {
		const struct task_struct *parent = task->real_parent;

		if (parent->tgid == (int)shared->reaper)
			return task->tgid;
		task = parent;
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int evtop_exit(const __u64 *arguments)
{
	const struct task_struct *task = (void *)arguments[0], *leader = task->group_leader;
	struct exit_key key = { task->tgid, leader->start_boottime };
	struct hook_state *shared = variable(&state);
	struct exit_record record;

	if (task->signal->live.counter || !shared)
		return 0;
	__builtin_memset(&record, 0, sizeof(record));
	record.usage = usage_of_ended_threads(task->signal);
	add_exiting_threads(&record.usage, task->signal);
	record.parent = leader->real_parent->tgid;
	record.uid = leader->real_cred->euid.val;
	record.ancestor = find_ancestor(leader);
	bpf_probe_read_kernel(record.comm, sizeof(record.comm), leader->comm);
	store(&by_process, &key, &record, BPF_ANY);
	shared->has_exits = 1;
	return 0;
}

SEC("tp_btf/sched_process_free")
int evtop_free(const __u64 *arguments)
{
	const struct task_struct *task = (void *)arguments[0];
	struct exit_key key = { task->pid, task->start_boottime };
	struct exit_record *record = bpf_map_lookup_elem(&by_process, &key);

	if (record)
		record->usage = usage_of_ended_threads(task->signal);
	return 0;
}
