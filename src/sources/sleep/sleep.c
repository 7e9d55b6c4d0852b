#include "sources/sleep/sleep.h"

#include <errno.h>
#include <stdio.h>
#include <sys/uio.h>

/* The kernel's own threads for io_uring, which belong to a process. */
#define PF_IO_WORKER 0x00000010

void sleep_parse_call(struct sleep *sleep, const char *line)
{
	char *rest;
	long number = strtol(line, &rest, 10);

	if (text_after(line, "running"))
		sleep->state = 'R';
	if (rest == line)
		return;
	for (size_t i = 0; number >= 0 && i < ARRAY_SIZE(sleep->arguments); i++)
		sleep->arguments[i] = strtoull(rest, &rest, 16);
	sleep->sp = strtoull(rest, &rest, 16);
	sleep->pc = strtoull(rest, &rest, 16);
	if ((sleep->sp | sleep->pc) > UINT32_MAX)
		sleep->call = MAX(number, NO_CALL);
	else
		sleep->sp = sleep->pc = 0;
}

int sleep_read(struct sleep *sleep, int directory, pid_t tid, struct buffer *scratch)
{
	char prefix[TASK_PREFIX_SIZE];
	struct task_stat stat;
	int error;

	task_thread_prefix(prefix, tid);
	error = task_read_file(scratch, directory, prefix, "stat");
	if (error || !task_parse_stat(&stat, scratch->data))
		return error == ENOENT ? ESRCH : error ?: EINVAL;
	*sleep = (struct sleep){ stat.state[0],
				 stat.record.numbers[STAT_FLAGS] & (PF_KTHREAD | PF_IO_WORKER),
				 .call = UNKNOWN_CALL };
	if (sleep_is_asleep(sleep) && !sleep->is_kernel_thread) {
		error = task_read_file(scratch, directory, prefix, "syscall");
		sleep->is_denied = error == EACCES || error == EPERM;
		if (!error)
			sleep_parse_call(sleep, scratch->data);
	}
	if (sleep_is_asleep(sleep) && task_read_file(scratch, directory, prefix, "wchan") == 0 &&
	    strcmp(scratch->data, "0") != 0)
		snprintf(sleep->function, sizeof(sleep->function), "%s", text_trim(scratch->data));
	return 0;
}

const char *sleep_explain_denial(const struct host *host)
{
	long scope;

	if (!privilege_is_held(PRIVILEGE_INSPECT) &&
	    host_read_number(host, "/proc/sys/kernel/yama/ptrace_scope", &scope) && scope)
		return "kernel.yama.ptrace_scope closes even your own processes; run as root, or "
		       "see "
		       "evtop --doctor";
	return task_explain_denial();
}

size_t process_read_memory(pid_t tid, uint64_t address, void *out, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in the other process. */
	const struct iovec theirs = { (void *)address, size }, ours = { out, size };
	ssize_t copied = process_vm_readv(tid, &ours, 1, &theirs, 1, 0);

	return MAX(copied, 0);
}
