#include "sources/tasks/control.h"

#include "base/privileges.h"
#include "sources/procfs/task.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

/* Returns a descriptor that stays with this very task, or -1. */
static int open_task(const struct host *host, struct task_ref task, struct error *error)
{
	AUTO_CLOSE int path = host->is_live ? host_open_directory(host, "/proc/%d", task.id) : -1;
	AUTO_BUFFER struct buffer scratch = { 0 };
	struct task_stat stat;
	int directory = -1;

	if (path >= 0 && task_read_stat(&stat, &scratch, path) == KNOWN &&
	    stat.record.numbers[STAT_START_TICKS] == task.birth)
		directory = openat(path, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0 && host->is_live)
		error_set(error, "%d has ended, so nothing was done", task.id);
	else if (directory < 0)
		error_set(error, "these pids are not those of evtop's own pid namespace");
	return directory;
}

static bool send_signal(const void *host, struct task_ref task, int signal, struct error *error)
{
	AUTO_CLOSE int directory = open_task(host, task, error);
	capability_set raised;
	bool sent;

	if (directory < 0)
		return false;
	raised = privilege_raise(PRIVILEGE_CONTROL);
	sent = syscall(SYS_pidfd_send_signal, directory, signal, NULL, 0) == 0;
	privilege_lower(raised);
	return sent || fail(error, "cannot signal %d: %s", task.id, strerror(errno));
}

/* Each thread has a nice value of its own. No call takes a descriptor, so the ids are read last. */
static bool set_nice(const void *host, struct task_ref task, int *nice, bool adds,
		     struct error *error)
{
	AUTO_CLOSE int directory = open_task(host, task, error);
	pid_list threads = { 0 };
	int failure = ESRCH;
	capability_set raised;

	if (directory < 0)
		return false;
	raised = privilege_raise(PRIVILEGE_CONTROL);
	task_list(&threads, directory, "task");
	vec_for_each(tid, &threads) {
		if ((failure && failure != ESRCH) || (task.is_thread && *tid != task.id))
			continue;
		/* The kernel keeps the sum within its range. */
		if (setpriority(PRIO_PROCESS, *tid,
				*nice + (adds ? getpriority(PRIO_PROCESS, *tid) : 0)) == 0)
			failure = 0;
		else if (errno != ESRCH)
			failure = errno;
	}
	privilege_lower(raised);
	*nice = getpriority(PRIO_PROCESS, task.id);
	vec_free(&threads);
	return !failure || fail(error, "cannot renice %d: %s%s", task.id, strerror(failure),
				failure == EACCES ? "; only root may lower a nice value" : "");
}

struct task_control task_control_for(const struct host *host)
{
	return (struct task_control){ host, send_signal, set_nice };
}
