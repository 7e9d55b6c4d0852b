/* Visits one sleeping thread, and writes its registers, its kernel stack and its time asleep. */
#include "kernel.h"

SEC("iter/task")
int evtop_sleeper(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct sleeper_record record;
	__s64 asleep_ns;
	long size;

	if (!task)
		return 0;
	__builtin_memset(&record, 0, sizeof(record));
	record.tid = task->pid;
	/* An idle CPU's clock can stand still for a while, so this is never too long. */
	asleep_ns = (__s64)(task->se.cfs_rq->rq->clock_task - task->se.exec_start);
	record.asleep_ns = task->se.exec_start && asleep_ns > 0 ? asleep_ns : 0;
	bpf_probe_read_kernel(record.registers, sizeof(record.registers),
			      (void *)bpf_task_pt_regs(task));
	size = bpf_get_task_stack(task, record.kernel_stack, sizeof(record.kernel_stack), 0);
	record.depth = size > 0 ? size / sizeof(*record.kernel_stack) : 0;
	bpf_seq_write(context->meta->seq, &record, sizeof(record));
	return 0;
}
