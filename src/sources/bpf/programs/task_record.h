/* Writes what /proc would say of a task in stat, schedstat, status and io. */
#pragma once

#include "kernel.h"

#include <stdbool.h>

/* The kernel's priorities count up from the most urgent real-time one. */
#define PRIORITY_OFFSET 100
#define NICE_OFFSET 120

/* Its size differs between kernels, and one for a single CPU can lack it. */
static __always_inline bool is_on_cpu(const struct task_struct *task)
{
	return bpf_core_field_exists(task->on_cpu) && BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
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

static __always_inline void write_task(struct seq_file *out, const struct task_struct *task)
{
	struct thread_record record;

	__builtin_memset(&record, 0, sizeof(record));
	record.pid = task->tgid;
	record.tid = task->pid;
	record.state = task->__state | task->exit_state;
	record.is_on_cpu = record.state && is_on_cpu(task);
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

	bpf_seq_write(out, &record, sizeof(record));
	if (record.pid == record.tid)
		write_process(out, task);
}
