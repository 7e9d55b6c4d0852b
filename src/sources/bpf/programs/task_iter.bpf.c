/* Visits every task, and writes what /proc would say of it in stat, schedstat, status and io. */
#include "kernel.h"

#include <stdbool.h>

/* The kernel's priorities count up from the most urgent real-time one. */
#define PRIORITY_OFFSET 100
#define NICE_OFFSET 120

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

/* Most of a visit's cost is in fetching the task's fields, and an idle_record needs few. */
static __always_inline bool write_if_idle(struct seq_file *out, const struct task_struct *task)
{
	struct idle_record record = { task->pid, 0, task->se.sum_exec_runtime };
	const struct hook_state *shared = variable(&state);
	__u64 *last = bpf_map_lookup_elem(&last_runtimes, &(__u32){ record.pid % MAX_TASKS });

	if (!shared || !shared->skip_idle || !last)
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

static __always_inline bool read_io(struct io_bytes *bytes,
				    const struct task_io_accounting *account)
{
	if (!bpf_core_field_exists(account->read_bytes))
		return false;
	*bytes = (struct io_bytes){ account->read_bytes, account->write_bytes };
	return true;
}

static __always_inline void write_process(struct seq_file *out, const struct task_struct *leader)
{
	const struct signal_struct *process = leader->signal;
	struct process_record record = {
		.parent = leader->real_parent->tgid,
		.uid = leader->real_cred->euid.val,
		.ended_threads = usage_of_ended_threads(process),
		.split = { process->prev_cputime.utime, process->prev_cputime.stime },
		.reaped = { process->cutime, process->cstime },
	};

	read_io(&record.ended_io, &process->ioac);
	barrier();
	record.reaped_minor_faults = process->cmin_flt;
	bpf_seq_write(out, &record, sizeof(record));
}

SEC("iter/task")
int evtop_task_iter(struct bpf_iter__task *context)
{
	const struct task_struct *task = context->task;
	struct thread_record record;

	if (!task || write_if_idle(context->meta->seq, task))
		return 0;
	__builtin_memset(&record, 0, sizeof(record));
	record.pid = task->tgid;
	record.tid = task->pid;
	record.state = task->__state | task->exit_state;
	record.flags = task->flags;
	record.cpu = task->thread_info.cpu;
	record.priority = (__s16)(task->prio - PRIORITY_OFFSET);
	record.nice = (__s16)(task->static_prio - NICE_OFFSET);
	record.ended_threads_ns = task->signal->sum_sched_runtime;
	record.threads = task->signal->nr_threads;
	record.start_ns = task->start_boottime;
	record.usage = (struct usage){ task->se.sum_exec_runtime, task->utime, task->stime,
				       task->min_flt, task->maj_flt };
	record.split = (struct split){ task->prev_cputime.utime, task->prev_cputime.stime };
	record.wait_ns = task->sched_info.run_delay;
	record.timeslices = task->sched_info.pcount;
	record.voluntary_switches = task->nvcsw;
	record.forced_switches = task->nivcsw;
	record.has_io = read_io(&record.io, &task->ioac);
	bpf_probe_read_kernel(record.comm, sizeof(record.comm), task->comm);

	bpf_seq_write(context->meta->seq, &record, sizeof(record));
	if (record.pid == record.tid)
		write_process(context->meta->seq, task);
	return 0;
}
