/* Writes how many descriptors each process has open, and may have. */
#include "kernel.h"

#define RLIMIT_NOFILE 7
/* A larger table is left to /proc. */
#define MAX_WORDS 16
#define WORD_BITS 64

SEC("iter/task")
int evtop_fd_counts(struct bpf_iter__task *context)
{
	const struct task_struct *task = context->task;
	const struct files_struct *files = task && task->pid == task->tgid ? task->files : NULL;
	__u64 open[MAX_WORDS] = { 0 }, size;
	const struct fdtable *table;
	struct fd_record record;

	if (!files)
		return 0;
	table = files->fdt;
	size = table->max_fds / WORD_BITS * sizeof(*open);
	if (size > sizeof(open) || bpf_probe_read_kernel(open, size, table->open_fds) != 0)
		return 0;
	record = (struct fd_record){ task->pid, 0, task->signal->rlim[RLIMIT_NOFILE].rlim_cur };
	for (int i = 0; i < MAX_WORDS; i++)
		record.count += __builtin_popcountll(open[i]);
	/* A process that was ending may have freed its table meanwhile. */
	barrier();
	if (task->files)
		bpf_seq_write(context->meta->seq, &record, sizeof(record));
	return 0;
}
