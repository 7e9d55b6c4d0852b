/* What the screen may do to a task. The kernel's side of it is given to the screen by main. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* An id alone could have passed to another task. */
struct task_ref {
	pid_t id;
	uint64_t birth;
	bool is_thread;
};

static inline bool task_ref_equals(struct task_ref a, struct task_ref b)
{
	return a.id == b.id && a.birth == b.birth && a.is_thread == b.is_thread;
}

struct task_control {
	const void *context;
	bool (*send_signal)(const void *context, struct task_ref task, int signal,
			    struct error *error);
	/* Sets it, or adds to it. Leaves the task's new value in `nice`. */
	bool (*set_nice)(const void *context, struct task_ref task, int *nice, bool adds,
			 struct error *error);
};
