#include "sources/profile/scope.h"

#include "base/paths.h"

void scope_init(struct scope *scope, const struct host *host, const struct target *target,
		struct subject subject)
{
	AUTO_ERROR struct error ignored = { 0 };
	struct target of_user = { 0 };
	pid_t only = subject.pid ?: target->command;

	*scope = (struct scope){ host,
				 target,
				 .tid = subject.pid ? subject.tid : target->tid,
				 .is_command = only && only == target->command,
				 .by_user = target->by_user,
				 .user = target->user };
	subject_share(&scope->subject, subject);
	for (size_t i = 0; i < (only ? 1 : target->pids.len); i++)
		vec_push(&scope->pids, only ?: target->pids.at[i]);
	if (subject.kind == ROWS_USER) {
		scope->by_user = true;
		scope->user = target_parse_user(&of_user, subject.name, &ignored) ? of_user.user :
										    (uid_t)-1;
	}
}

void scope_free(struct scope *scope)
{
	subject_share(&scope->subject, (struct subject){ 0 });
	vec_free(&scope->pids);
}

bool scope_has_filter(const struct scope *scope)
{
	return !scope->subject.pid &&
	       (scope->by_user || scope->subject.name || scope->target->cgroups.len);
}

static bool has_cgroup(const struct scope *scope, const char *path)
{
	const struct subject *subject = &scope->subject;

	return path && target_has_cgroup(scope->target, path) &&
	       (subject->kind != ROWS_CGROUP || strcmp(path, subject->name) == 0) &&
	       (subject->kind != ROWS_CGROUP_TREE || path_is_within(path, subject->name));
}

/* The effective user is the second of the line. */
static bool has_user(const char *status, uid_t user)
{
	const char *line = strstr(status, "\nUid:\t");
	const char *second = line ? strchr(line + strlen("\nUid:\t"), '\t') : NULL;

	return second && strtoul(second, NULL, 10) == user;
}

enum membership scope_asks_proc(const struct scope *scope, pid_t pid)
{
	const struct subject *subject = &scope->subject;
	AUTO_BUFFER struct buffer text = { 0 };
	struct task_stat stat;
	bool passes = true;

	if (!scope_has_filter(scope))
		return MEMBER_YES;
	if (scope->by_user)
		passes = host_read(scope->host, &text, "/proc/%d/status", pid) == 0 &&
			 has_user(text.data, scope->user);
	if (passes && (scope->target->cgroups.len || (BIT(subject->kind) & ON_CGROUPS)))
		passes = host_read(scope->host, &text, "/proc/%d/cgroup", pid) == 0 &&
			 has_cgroup(scope, task_cgroup_path(text.data));
	/* Version 1 of cgroups shows a process that is exiting in the root. */
	if (host_read(scope->host, &text, "/proc/%d/stat", pid) != 0 ||
	    !task_parse_stat(&stat, text.data) ||
	    ((stat.record.numbers[STAT_FLAGS] & PF_EXITING) && !task_has_lost_leader(&stat)))
		return MEMBER_UNKNOWN;
	if (subject->kind == ROWS_COMM)
		passes &= strcmp(stat.comm, subject->name) == 0;
	return passes ? MEMBER_YES : MEMBER_NO;
}

void scope_list(const struct scope *scope, pid_list *pids)
{
	capability_set raised = privilege_raise(PRIVILEGE_INSPECT);
	AUTO_CLOSE int proc = host_open_directory(scope->host, "/proc");
	size_t kept = 0;

	pids->len = 0;
	vec_for_each(pid, &scope->pids)
		vec_push(pids, *pid);
	if (!pids->len)
		task_list(pids, proc, ".");
	vec_for_each(pid, pids) {
		if (scope_asks_proc(scope, *pid) == MEMBER_YES)
			pids->at[kept++] = *pid;
	}
	pids->len = kept;
	privilege_lower(raised);
}

void scope_add_threads(const struct scope *scope, pid_t pid, pid_list *tids)
{
	AUTO_CLOSE int directory = host_open_directory(scope->host, "/proc/%d", pid);
	pid_list own = { 0 };

	task_list(&own, directory, "task");
	vec_for_each(tid, &own) {
		if (!scope->tid || *tid == scope->tid)
			vec_push(tids, *tid);
	}
	vec_free(&own);
}
