/* The tasks that a profile is of: the target's, narrowed to the subject. */
#pragma once

#include "model/subject.h"
#include "model/target.h"
#include "sources/procfs/task.h"

/* It does not change, so any thread may use it. */
struct scope {
	const struct host *host;
	const struct target *target;
	struct subject subject;
	pid_list pids; /* those that were named; empty if every process may belong */
	pid_t tid; /* 0 for all threads */
	bool is_command; /* which stands for its descendants too */
	bool by_user;
	uid_t user;
};

enum membership {
	MEMBER_UNKNOWN, /* the process has ended */
	MEMBER_YES,
	MEMBER_NO,
};

void scope_init(struct scope *scope, const struct host *host, const struct target *target,
		struct subject subject);
void scope_free(struct scope *scope);

/* Whether it is chosen by user, name or cgroup. */
bool scope_has_filter(const struct scope *scope);
/* Whether a process passes that filter now. */
enum membership scope_asks_proc(const struct scope *scope, pid_t pid);
/* Replaces the list with the processes that belong now. Of a command, that is only itself. */
void scope_list(const struct scope *scope, pid_list *pids);
/* Appends a process's threads that belong. */
void scope_add_threads(const struct scope *scope, pid_t pid, pid_list *tids);
