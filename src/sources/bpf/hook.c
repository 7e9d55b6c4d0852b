#include "sources/bpf/hook.h"

#include "base/privileges.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/utsname.h>

static bool is_real_time_kernel(void)
{
	struct utsname kernel;

	return uname(&kernel) == 0 && strstr(kernel.version, "PREEMPT_RT");
}

/*
 * Before Linux 6.1 a map's entries come from kmalloc. That can wake kswapd, which deadlocks under
 * the runqueue's lock; and with PREEMPT_RT it can sleep, which no tracepoint may. Preallocating
 * would pin 60 MiB for runqueue latency alone, so evtop does without those programs there.
 */
static int check_allocator(enum program_kind kind)
{
	switch (kind) {
	case PROGRAM_TASK_ITER: /* these three have only arrays */
	case PROGRAM_TASK_RUNS:
	case PROGRAM_FD_COUNTS:
	case PROGRAM_INET: /* it runs with no lock held, and can be preempted */
		return 0;
	case PROGRAM_EXITS:
	case PROGRAM_EXIT_CGROUPS:
	case PROGRAM_SOCKETS:
		return is_real_time_kernel() ? probe_allocator() : 0;
	default:
		return probe_allocator();
	}
}

static int load(const struct hook *hook, struct skeleton *skeleton, bool attach)
{
	capability_set raised = privilege_raise(PRIVILEGE_HOOK);
	int error = check_allocator(hook->kind) ?: skeleton_load(skeleton, hook->kind, attach);

	if (error && hook->kind == PROGRAM_SOCKETS &&
	    skeleton_load(skeleton, PROGRAM_INET, attach) == 0)
		error = 0;
	privilege_lower(raised);
	return error;
}

bool hook_loads(struct hook *hook)
{
	struct skeleton trial = { 0 };

	if (!hook->tried)
		hook->loads =
			!obstacle_to_bpf_tasks(hook->host).reason && load(hook, &trial, false) == 0;
	hook->tried = true;
	skeleton_unload(&trial);
	return hook->loads;
}

int hook_map(const struct hook *hook, const char *name)
{
	vec_for_each(fd, &hook->skeleton.maps) {
		struct bpf_map_info info;

		if (map_describe(*fd, &info) == 0 && strcmp(info.name, name) == 0)
			return *fd;
	}
	return -1;
}

static char *explain(const struct host *host, int error)
{
	if (error == EPERM)
		return xstrdup(REFUSED_NOTE);
	if (error == EDEADLK)
		return xstrdup(
			"this BPF hook could deadlock this kernel; it takes Linux 6.1 or later");
	if (!host_has(host, "/sys/kernel/btf/vmlinux"))
		return xstrdup("this kernel does not describe its types (CONFIG_DEBUG_INFO_BTF)");
	return xasprintf("cannot load a BPF program (%s); the kernel is older than 5.17, or lacks "
			 "something that it uses",
			 strerror(error));
}

static void detach(struct hook *hook)
{
	if (hook->state)
		munmap(hook->state, sizeof(*hook->state));
	hook->state = NULL;
	hook->dropped = 0;
	skeleton_unload(&hook->skeleton);
}

void *hook_share(const struct hook *hook, const char *name, size_t size)
{
	void *value = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, hook_map(hook, name), 0);

	return value == MAP_FAILED ? NULL : value;
}

static int share_state(struct hook *hook)
{
	hook->state = hook_share(hook, "state", sizeof(*hook->state));
	return hook->state ? 0 : errno;
}

static void attach(struct hook *hook)
{
	struct obstacle obstacle = obstacle_to_bpf_tasks(hook->host);
	int error;

	if (obstacle.reason) {
		hook->failure = obstacle.state;
		hook->reason = xstrdup(obstacle.reason);
		return;
	}
	error = load(hook, &hook->skeleton, true) ?: share_state(hook);
	if (error) {
		hook->failure = error == EPERM ? UNKNOWN_DENIED : UNKNOWN_UNSUPPORTED;
		hook->reason = explain(hook->host, error);
		detach(hook);
	}
}

bool hook_keep(struct hook *hook, bool wanted)
{
	if (!wanted)
		detach(hook);
	else if (!hook->state && !hook->reason)
		attach(hook);
	return hook->state;
}

void hook_free(struct hook *hook)
{
	detach(hook);
	free(hook->reason);
}

char *hook_problem(const struct host *host, enum program_kind kind)
{
	struct hook hook = { host, kind };

	attach(&hook);
	detach(&hook);
	return hook.reason;
}

static void diagnose_all_hooks(struct diagnosis *diagnosis, struct obstacle obstacle)
{
	const char *subject = "BPF: traffic per process, runqueue latency, short-lived processes";

	if (obstacle.state == UNKNOWN_DENIED) {
		diagnosis_add(diagnosis, subject, "that takes CAP_BPF and CAP_PERFMON");
		diagnosis_add_detail(diagnosis, "fix", diagnosis->setcap);
	} else if (obstacle.reason) {
		diagnosis_add(diagnosis, subject, obstacle.reason);
	} else {
		diagnosis_add(diagnosis, "BPF: your own counters (--bpf)",
			      privileges_are_from_file() ? "those are loaded only for root" : NULL);
	}
}

bool hook_diagnose(struct diagnosis *diagnosis, const struct host *host, enum program_kind kind,
		   const char *subject)
{
	struct obstacle obstacle = obstacle_to_bpf_tasks(host);
	AUTO_FREE char *problem = obstacle.reason ? NULL : hook_problem(host, kind);

	if (!diagnosis->has_bpf_summary)
		diagnose_all_hooks(diagnosis, obstacle);
	diagnosis->has_bpf_summary = true;
	if (!obstacle.reason)
		diagnosis_add(diagnosis, subject, problem);
	return problem;
}

bool hook_overflowed(struct hook *hook)
{
	uint64_t before = hook->dropped;

	hook->dropped = __atomic_load_n(&hook->state->dropped, __ATOMIC_RELAXED);
	return hook->dropped != before;
}

bool hook_serve(struct hook *hook, struct snapshot *snapshot, const struct source *source)
{
	bool wanted = snapshot_has_columns(snapshot, source), was_attached = hook->state;

	if (hook_keep(hook, wanted)) {
		snapshot->is_poor_baseline |= !was_attached;
		return true;
	}
	snapshot_fail_columns(snapshot, source, hook->failure, hook->reason);
	return false;
}
