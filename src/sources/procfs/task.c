#include "sources/procfs/task.h"

#include "base/clock.h"
#include "base/privileges.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define MAX_FILE_SIZE (1 << 20)

void task_stat_begin(struct task_stat *stat, const char *comm, size_t length, char state)
{
	*(char *)mempcpy(stat->comm, comm, strnlen(comm, MIN(length, sizeof(stat->comm) - 1))) =
		'\0';
	stat->state[0] = state;
	stat->state[1] = '\0';
	record_begin(&stat->record);
}

bool task_parse_stat(struct task_stat *stat, const char *text)
{
	const uint64_t essential = FIELD(STAT_FLAGS) | FIELD(STAT_USER_TICKS) |
				   FIELD(STAT_SYSTEM_TICKS) | FIELD(STAT_THREADS) |
				   FIELD(STAT_START_TICKS) | FIELD(STAT_VIRTUAL_BYTES);
	/* The name can hold anything, parentheses included. */
	const char *open = strchr(text, '('), *close = strrchr(text, ')');
	struct record *record = &stat->record;

	if (!open || !close || close < open || close[1] != ' ')
		return false;
	task_stat_begin(stat, open + 1, close - open - 1, close[2]);
	record_parse(record, close + 2, STAT_STATE, true);
	if (essential & ~record->valid)
		return false;
	/* A leader that exits before its threads is shown as a zombie, but is none. */
	record_set(record, STAT_IS_ZOMBIE, close[2] == 'Z' && record->numbers[STAT_THREADS] <= 1);
	return true;
}

int task_read_file(struct buffer *contents, int directory, const char *prefix, const char *name)
{
	char path[TASK_PREFIX_SIZE + NAME_MAX];

	stpcpy(stpcpy(path, prefix), name);
	return buffer_read_file(contents, directory, path, MAX_FILE_SIZE, READ_ONE_RECORD);
}

int task_error(int directory, const char *prefix, int error)
{
	AUTO_BUFFER struct buffer stat = { 0 };

	return error == ENOENT && task_read_file(&stat, directory, prefix, "stat") ? ESRCH : error;
}

enum value_state task_take_stat(struct task_stat *stat, int error, const char *text)
{
	if (error)
		stat->record.state = state_from_errno(error == ENOENT ? ESRCH : error);
	else if (!task_parse_stat(stat, text))
		stat->record.state = UNKNOWN_UNREADABLE;
	else if (stat->state[0] == 'X')
		stat->record.state = UNKNOWN_GONE;
	return stat->record.state;
}

enum value_state task_read_stat(struct task_stat *stat, struct buffer *scratch, int directory)
{
	int error = task_read_file(scratch, directory, "", "stat");

	return task_take_stat(stat, error, scratch->data);
}

/*
 * Version 1 has a path for each controller, and many stop at a slice. systemd's own tree names the
 * service; failing that, the unified tree does, or else the longest path is the most telling.
 */
const char *task_cgroup_path(char *lines)
{
	const char *best = NULL;
	size_t best_rank = 0;

	while (lines) {
		char *line = strsep(&lines, "\n"), *path = strstr(line, ":/");
		size_t rank = path ? strlen(++path) : 0;

		if (rank > 1 && strstr(line, ":name=systemd:"))
			rank = SIZE_MAX;
		else if (rank > 1 && text_after(line, "0::"))
			rank = SIZE_MAX - 1;
		best = rank > best_rank ? path : best;
		best_rank = MAX(rank, best_rank);
	}
	return best;
}

int task_open(int proc, pid_t pid)
{
	char name[sizeof("-2147483648")];

	snprintf(name, sizeof(name), "%d", pid);
	return openat(proc, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The kernel's encoding of a process's CPU clock; clock_getcpuclockid would add a system call. */
bool task_read_cpu_clock(uint64_t pid, uint64_t *ns)
{
	const unsigned int scheduler_clock = 2;
	struct timespec time;

	if (clock_gettime((clockid_t)(~(unsigned int)pid << 3 | scheduler_clock), &time) != 0)
		return false;
	*ns = timespec_to_ns(time);
	return true;
}

const char *task_explain_denial(void)
{
	if (privilege_is_held(PRIVILEGE_INSPECT))
		return "a security policy denies access to some processes";
	return "other users' processes need privilege; run as root, or see evtop --doctor";
}

bool task_has_memory(const struct task_stat *stat)
{
	return !(stat->record.numbers[STAT_FLAGS] & PF_KTHREAD) &&
	       !stat->record.numbers[STAT_IS_ZOMBIE];
}

void task_thread_prefix(char prefix[TASK_PREFIX_SIZE], pid_t tid)
{
	snprintf(prefix, TASK_PREFIX_SIZE, "task/%u/", (unsigned int)tid);
}

bool task_has_lost_leader(const struct task_stat *stat)
{
	return stat->state[0] == 'Z' && task_has_memory(stat);
}

pid_t task_other_thread(int directory, pid_t pid)
{
	pid_list threads = { 0 };
	pid_t other = 0;

	task_list(&threads, directory, "task");
	vec_for_each(tid, &threads)
		other = other || *tid == pid ? other : *tid;
	vec_free(&threads);
	return other;
}

int task_list(pid_list *ids, int directory, const char *name)
{
	DIR *listing =
		files_take_directory(openat(directory, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	const struct dirent *entry;

	ids->len = 0;
	if (!listing)
		return errno;
	while ((entry = readdir(listing))) {
		uint64_t id;

		if (text_to_unsigned(entry->d_name, 10, INT_MAX, &id) && id > 0)
			vec_push(ids, (pid_t)id);
	}
	closedir(listing);
	return 0;
}

bool task_find_process(const struct host *host, pid_t id, pid_t *pid, struct error *error)
{
	AUTO_BUFFER struct buffer status = { 0 };
	capability_set raised = privilege_raise(PRIVILEGE_INSPECT);
	int failure = host_read(host, &status, "/proc/%d/status", id);
	AUTO_CLOSE int proc = host_open_directory(host, "/proc");
	pid_list processes = { 0 };
	uint64_t leader;

	privilege_lower(raised);
	*pid = 0;
	if (!failure && record_find_key(status.data, "Tgid", &leader))
		*pid = (pid_t)leader;

	/* A captured tree lists a thread only under its process. */
	if (!*pid && !host->is_procfs)
		task_list(&processes, proc, ".");
	vec_for_each(candidate, &processes) {
		AUTO_CLOSE int thread =
			host_open_directory(host, "/proc/%d/task/%d", *candidate, id);

		if (thread >= 0 || *candidate == id)
			*pid = *candidate;
	}
	vec_free(&processes);
	return *pid || fail(error, "-p %d: %s", id,
			    failure == ENOENT || !failure ? "no such process" : strerror(failure));
}
