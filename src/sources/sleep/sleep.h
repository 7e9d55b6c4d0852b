/* Where a thread sleeps, from its stat, syscall and wchan. Reading them does not disturb it. */
#pragma once

#include "sources/procfs/task.h"

/* It sleeps outside any system call, as in a page fault. */
#define NO_CALL (-1)
/* The call may not be read, or is a 32-bit program's, whose numbers differ. */
#define UNKNOWN_CALL (-2)

struct sleep {
	char state; /* as in stat */
	bool is_kernel_thread;
	bool is_denied; /* its system call may not be read */
	long call;
	uint64_t arguments[6];
	uint64_t sp, pc; /* 0 if unknown */
	char function[64]; /* of the kernel, that it sleeps in; empty if unknown */
};

static inline bool sleep_is_asleep(const struct sleep *sleep)
{
	return !strchr("RZX", sleep->state);
}

/* `directory` is the process's. Returns 0 or an errno. */
int sleep_read(struct sleep *sleep, int directory, pid_t tid, struct buffer *scratch);
/* Takes the line of /proc/PID/syscall. */
void sleep_parse_call(struct sleep *sleep, const char *line);

/* Why another process's system calls and memory may not be read, and the cure. */
const char *sleep_explain_denial(const struct host *host);

/* Returns how many bytes it could copy. It can block, as it takes the process's memory lock. */
size_t process_read_memory(pid_t tid, uint64_t address, void *out, size_t size);
