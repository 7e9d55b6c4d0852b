/* Visits every task, or those of one process. */
#include "task_record.h"

/*
 * Each single-threaded process's runtime at the last pass, indexed by pid modulo the size. On a
 * collision both tasks get the full record, which is slower but correct.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_TASKS);
	__type(key, __u32);
	__type(value, __u64);
} last_runtimes SEC(".maps");

static __always_inline bool is_runnable(const struct task_struct *task)
{
	return !task->__state;
}

/* Most of a visit's cost is in fetching the task's fields, and an idle_record needs few. */
static __always_inline bool write_if_idle(struct seq_file *out, const struct task_struct *task)
{
	struct idle_record record = { task->pid, 0, task->se.sum_exec_runtime };
	const struct hook_state *shared = variable(&state);
	__u64 *last = bpf_map_lookup_elem(&last_runtimes, &(__u32){ record.pid % MAX_TASKS });

	if (!shared || !shared->skip_idle || !last || is_runnable(task))
		return false;
	if (record.runtime_ns && record.runtime_ns == *last) {
		bpf_seq_write(out, &record, sizeof(record));
		return true;
	}
	/* It cannot start a thread without running, so the same runtime means still only one. */
	if (task->signal->nr_threads == 1 && !task->signal->sum_sched_runtime)
		*last = record.runtime_ns;
	return false;
}

SEC("iter/task")
int evtop_task_iter(struct bpf_iter__task *context)
{
	const struct task_struct *task = context->task;

	if (task && !write_if_idle(context->meta->seq, task))
		write_task(context->meta->seq, task);
	return 0;
}
