/* What a sleeping thread waits for: the kind of thing, and the file if there is one. */
#pragma once

#include "sources/sleep/sleep.h"

enum wait_kind {
	WAIT_OTHER,
	WAIT_LOCK,
	WAIT_DISK,
	WAIT_NETWORK,
	WAIT_PIPE,
	WAIT_TIMER,
	WAIT_CHILD,
	WAIT_POLL, /* any of several descriptors */
	WAIT_CONDITION,
	WAIT_SIGNAL,
	WAIT_TERMINAL,
	WAIT_STOPPED,
};

struct wait {
	enum wait_kind kind;
	bool is_idle; /* it waits for work to do, rather than for its work to be done */
	const char *call; /* its name; NULL if it is not known */
	int fd; /* or -1 */
	char *object; /* the descriptor's link, a path, or a child's pid; or NULL */
	bool is_file_lock;
	bool needs_callers; /* to tell its kind, as for a futex or a call that was restarted */
};

/* A part of the process's memory that says more about its call, such as a path. */
struct operand {
	uint64_t address;
	size_t size; /* 0 if there is none */
};

struct operand wait_operand(const struct sleep *sleep);
/* `operand` has what could be read of that. `directory` is the process's. */
struct wait wait_classify(const struct sleep *sleep, const struct buffer *operand, int directory,
			  pid_t tid);
void wait_free(struct wait *wait);

/* Takes one of the callers that it needs, from the innermost on. Returns whether that settles its
 * kind. */
bool wait_refine(struct wait *wait, const char *function);

const char *wait_kind_name(enum wait_kind kind);
