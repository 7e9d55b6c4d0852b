/* One task's directory in /proc, and the stat in it. */
#pragma once

#include "model/host.h"
#include "sources/procfs/record.h"

/* Positions in stat, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_PPID = 4,
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS = 10,
	STAT_REAPED_MINOR_FAULTS = 11,
	STAT_MAJOR_FAULTS = 12,
	STAT_REAPED_MAJOR_FAULTS = 13,
	STAT_USER_TICKS = 14,
	STAT_SYSTEM_TICKS = 15,
	STAT_REAPED_USER_TICKS = 16,
	STAT_REAPED_SYSTEM_TICKS = 17,
	STAT_PRIORITY = 18,
	STAT_NICE = 19,
	STAT_THREADS = 20,
	STAT_START_TICKS = 22,
	STAT_VIRTUAL_BYTES = 23,
	STAT_LAST_CPU = 39,
	STAT_IS_ZOMBIE = 0, /* not the kernel's: 1 or 0 */
};

/* Positions in /proc/loadavg, from 0. */
enum {
	LOADAVG_RUNNABLE = 3,
	LOADAVG_THREADS = 4,
	LOADAVG_LAST_PID = 5,
};

#define PF_WQ_WORKER 0x00000020
#define PF_FORKNOEXEC 0x00000040
#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000

struct task_stat {
	struct record record;
	char comm[80]; /* a kernel thread's can be longer than 15 bytes */
	char state[2];
};

typedef VEC(pid_t) pid_list;

/* Leaves it with no numbers. At most `length` bytes of the name are taken. */
void task_stat_begin(struct task_stat *stat, const char *comm, size_t length, char state);
bool task_parse_stat(struct task_stat *stat, const char *text);

/* Reads PREFIX + NAME into a buffer. Returns 0 or an errno. */
int task_read_file(struct buffer *contents, int directory, const char *prefix, const char *name);
/* Turns ENOENT into ESRCH if the task has ended. Only otherwise does the kernel lack the file. */
int task_error(int directory, const char *prefix, int error);
/* Chooses one path from /proc/PID/cgroup, which it cuts up. NULL if there is none. */
const char *task_cgroup_path(char *lines);
/* Takes the outcome of reading a stat. The state is UNKNOWN_GONE if the task has ended. */
enum value_state task_take_stat(struct task_stat *stat, int error, const char *text);
enum value_state task_read_stat(struct task_stat *stat, struct buffer *scratch, int directory);

/* Returns a descriptor of a process's directory, or -1. */
int task_open(int proc, pid_t pid);

/* The CPU time of all of a process's threads, past and present. Only where the host is live. */
bool task_read_cpu_clock(uint64_t pid, uint64_t *ns);

/* Why another task's file was refused, and the cure. */
const char *task_explain_denial(void);

bool task_has_memory(const struct task_stat *stat);

#define TASK_PREFIX_SIZE sizeof("task/4294967295/")

void task_thread_prefix(char prefix[TASK_PREFIX_SIZE], pid_t tid);
/* If the leader has exited, the address space can be read only in another thread's directory. */
bool task_has_lost_leader(const struct task_stat *stat);
/* Returns 0 if there is none. */
pid_t task_other_thread(int directory, pid_t pid);

/* Replaces the list with the numbered entries of a directory. Returns 0 or an errno. */
int task_list(pid_list *ids, int directory, const char *name);

/* Finds the process that a process's or a thread's id belongs to. */
bool task_find_process(const struct host *host, pid_t id, pid_t *pid, struct error *error);
