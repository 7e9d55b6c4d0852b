/*
 * A thread that now and then makes a call that can block for good, and can be left behind in it.
 * Unlike a pool's job, such a call wakes no other thread, and so disturbs no other CPU.
 */
#pragma once

#include "base/alloc.h"

struct blocking_thread;

typedef void blocking_thread_fn(struct blocking_thread *thread, void *argument);

/* NULL if it cannot be started. */
struct blocking_thread *blocking_thread_start(blocking_thread_fn *body, void *argument);
/* It waits for the thread's end, unless that was left behind. */
void blocking_thread_free(struct blocking_thread *thread);

/*
 * The thread calls these around such a call. If the second returns false it has been left behind,
 * and must return without touching anything that it shares.
 */
void blocking_thread_enter(struct blocking_thread *thread);
bool blocking_thread_leave(struct blocking_thread *thread);

/* Leaves it behind if it has been in one call for so long. Returns whether it did. */
bool blocking_thread_give_up(struct blocking_thread *thread, uint64_t patience_ns);
bool blocking_thread_has_ended(struct blocking_thread *thread);
