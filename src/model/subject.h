/* What the screen has chosen within the target, to see its call paths or its files. */
#pragma once

#include "base/label.h"
#include "model/row_kinds.h"

#include <sys/types.h>

/* A zeroed one is the whole target. */
struct subject {
	pid_t pid;
	pid_t tid; /* one of that process's threads; 0 for all */
	/* Or else the processes of one user, name or cgroup. */
	enum row_kind kind;
	const char *name; /* a label */
};

static inline bool subject_is_chosen(const struct subject *subject)
{
	return subject->pid || subject->name;
}

static inline bool subject_equals(const struct subject *a, const struct subject *b)
{
	return a->pid == b->pid && a->tid == b->tid && a->kind == b->kind &&
	       strcmp(a->name ?: "", b->name ?: "") == 0;
}

/* Makes *slot a copy that has its own reference to the name. */
static inline void subject_share(struct subject *slot, struct subject subject)
{
	label_share(&slot->name, subject.name);
	*slot = subject;
}
