/* Signals as a descriptor, so that a loop sleeps in one poll and ends only between its steps. */
#pragma once

#include "base/error.h"

/* Blocks the signals, which end in 0. Returns a descriptor, or -1. */
int signals_open(const int *signals, struct error *error);

/* What the signals of signals_end_on arrive as. */
#define SIGNAL_TO_END SIGRTMIN

/*
 * After one of these, which end in 0, the program has a few seconds to end by itself. If a write
 * is still blocked then, `abandon` is called from a handler, and it exits. That may be NULL.
 */
void signals_end_on(const int *signals, void (*abandon)(void));

struct arrival {
	int signal; /* 0 if none has arrived */
	bool from_terminal; /* so the whole process group has had it */
};

struct arrival signals_take(int fd);
/* Waits for a signal until a deadline, which may be UINT64_MAX. */
struct arrival signals_wait(int fd, uint64_t deadline_ns);
/* Whether SIGINT, SIGTERM or SIGNAL_TO_END has arrived and not been taken. */
bool signals_ask_to_stop(void);
