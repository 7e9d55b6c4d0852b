/* Visits every task, and writes what /proc would say of it in stat, schedstat and status. */
#include "kernel.h"

/* The kernel's priorities count up from the most urgent real-time one. */
#define PRIORITY_OFFSET 100
#define NICE_OFFSET 120

static __always_inline void write_process(struct seq_file *out, const struct task_struct *leader)
{
	const struct signal_struct *process = leader->signal;
	struct process_facts facts = {
		.parent = leader->real_parent->tgid,
		.uid = leader->real_cred->euid.val,
		.ended_threads = usage_of_ended_threads(process),
		.split = { process->prev_cputime.utime, process->prev_cputime.stime },
		.reaped = { process->cutime, process->cstime },
	};

	bpf_seq_write(out, &facts, sizeof(facts));
}

SEC("iter/task")
int evtop_census(struct bpf_iter__task *context)
{
	const struct task_struct *task = context->task;
	struct thread_facts facts;

	if (!task)
		return 0;
	__builtin_memset(&facts, 0, sizeof(facts));
	facts.pid = task->tgid;
	facts.tid = task->pid;
	facts.state = task->__state | task->exit_state;
	facts.flags = task->flags;
	facts.cpu = task->thread_info.cpu;
	facts.priority = (__s16)(task->prio - PRIORITY_OFFSET);
	facts.nice = (__s16)(task->static_prio - NICE_OFFSET);
	facts.ended_threads_ns = task->signal->sum_sched_runtime;
	facts.threads = task->signal->nr_threads;
	facts.start_ns = task->start_boottime;
	facts.usage = (struct usage){ task->se.sum_exec_runtime, task->utime, task->stime,
				      task->min_flt, task->maj_flt };
	facts.split = (struct split){ task->prev_cputime.utime, task->prev_cputime.stime };
	facts.wait_ns = task->sched_info.run_delay;
	facts.timeslices = task->sched_info.pcount;
	facts.voluntary_switches = task->nvcsw;
	facts.forced_switches = task->nivcsw;
	bpf_probe_read_kernel(facts.comm, sizeof(facts.comm), task->comm);

	bpf_seq_write(context->meta->seq, &facts, sizeof(facts));
	if (facts.pid == facts.tid)
		write_process(context->meta->seq, task);
	return 0;
}
