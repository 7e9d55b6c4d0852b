/* Notes which tasks take or leave a CPU, and writes the records that evtop then asks for. */
#include "task_record.h"

#define MAX_PROBES 16

VARIABLE(runs, struct task_runs);

/* From Linux 6.2 on. */
extern struct task_struct *bpf_task_from_pid(int pid) __ksym;
extern void bpf_task_release(struct task_struct *task) __ksym;

/* It is run on one thread, only to have somewhere to write. */
SEC("iter/task")
int evtop_task_list(struct bpf_iter__task *context)
{
	const struct task_runs *shared = variable(&runs);

	for (int i = 0; context->task && shared && i < MAX_ASKED && shared->asked[i]; i++) {
		struct task_struct *task = bpf_task_from_pid((int)shared->asked[i]);

		if (task) {
			write_task(context->meta->seq, task);
			bpf_task_release(task);
		}
	}
	return 0;
}

/* After a task's first switch in an interval this only reads, so CPUs do not contend. */
static __always_inline void note(struct task_runs *shared, const struct task_struct *task)
{
	__u64 id = TASK_ID(task->tgid, task->pid);
	__u64 first = id * 0x9e3779b97f4a7c15 >> (64 - RUN_SLOT_BITS);

	if (!id)
		return;
#pragma nounroll
	for (__u64 probe = 0; probe < MAX_PROBES; probe++) {
		__u64 *slot = &shared->ran[(first + probe) % RUN_SLOTS], found = *slot;

		if (found == id || (!found && !__sync_val_compare_and_swap(slot, 0, id)))
			return;
	}
	shared->has_overflowed = true;
}

/* One side would do, but some kernels hide a switch from BPF when the other side is protected. */
SEC("tp_btf/sched_switch")
int evtop_runs(const __u64 *arguments)
{
	struct task_runs *shared = variable(&runs);

	if (shared && !shared->has_overflowed) {
		note(shared, (void *)arguments[1]);
		note(shared, (void *)arguments[2]);
	}
	return 0;
}
