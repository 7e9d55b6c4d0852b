#include "sources/heap/uprobes.h"

#include "sources/bpf/calls.h"
#include "sources/procfs/task.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "src/sources/bpf/programs/heap.object.inc"

/* What a link was made of. */
struct planted {
	int fd;
	probe_list probes;
};

struct uprobes {
	const struct host *host;
	struct heap_state *state;
	uint32_t forks_seen;
	VEC(struct planted) planted;
	struct heap_bpf *object;
	struct ring_buffer *ring;
	probe_fn *take;
	void *context;
	size_t taken; /* bytes, in this call of uprobes_drain */
	long pmu; /* the type of perf's uprobe events; 0 where one link can hold many probes */
	VEC(int) links;
};

static int take_record(void *context, void *record, size_t size)
{
	struct uprobes *uprobes = context;

	uprobes->take(uprobes->context, record);
	uprobes->taken += size;
	return uprobes->taken < HEAP_RING_SIZE ? 0 : -EAGAIN;
}

static int load(struct uprobes *uprobes, pid_t target)
{
	void *state;

	libbpf_set_print(NULL);
	uprobes->object = heap_bpf__open();
	if (!uprobes->object)
		return errno;
	if (!uprobes->pmu)
		bpf_program__set_expected_attach_type(uprobes->object->progs.evtop_heap,
						      ATTACH_UPROBE_MULTI);
	/* EACCES is the verifier's word for a program that it does not accept. */
	if (heap_bpf__load(uprobes->object) != 0)
		return errno == EACCES ? EINVAL : errno;
	uprobes->object->links.evtop_heap_fork =
		bpf_program__attach(uprobes->object->progs.evtop_heap_fork);
	state = mmap(NULL, sizeof(*uprobes->state), PROT_READ | PROT_WRITE, MAP_SHARED,
		     bpf_map__fd(uprobes->object->maps.state), 0);
	uprobes->state = state == MAP_FAILED ? NULL : state;
	if (!uprobes->object->links.evtop_heap_fork || !uprobes->state)
		return errno;
	uprobes->state->pid = target;
	uprobes->ring = ring_buffer__new(bpf_map__fd(uprobes->object->maps.ring), take_record,
					 uprobes, NULL);
	return uprobes->ring ? 0 : errno;
}

int uprobes_open(struct uprobes **out, const struct host *host, pid_t target, probe_fn *take,
		 void *context)
{
	struct uprobes *uprobes = NEW(struct uprobes);
	capability_set raised = privilege_raise(PRIVILEGE_HOOK);
	int error;

	*uprobes = (struct uprobes){ host, .take = take, .context = context };
	error = uprobe_links_work() || host_read_number(host, UPROBE_PMU "/type", &uprobes->pmu) ?
			load(uprobes, target) :
			ENOENT;
	privilege_lower(raised);
	*out = uprobes;
	return error;
}

void uprobes_close(struct uprobes *uprobes)
{
	if (!uprobes)
		return;
	uprobes_remove(uprobes);
	if (uprobes->state)
		munmap(uprobes->state, sizeof(*uprobes->state));
	ring_buffer__free(uprobes->ring);
	heap_bpf__destroy(uprobes->object);
	free(uprobes);
}

static int program_of(const struct uprobes *uprobes)
{
	return bpf_program__fd(uprobes->object->progs.evtop_heap);
}

static int keep_link(struct uprobes *uprobes, int link)
{
	if (link >= 0)
		vec_push(&uprobes->links, link);
	return MAX(-link, 0);
}

/* Returns the link, or -errno. With a cookie, they all have that one. */
static int link_probes(const struct uprobes *uprobes, pid_t pid, int fd, const probe_list *probes,
		       uint32_t cookie)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	AUTO_FREE uint64_t *offsets = xcalloc(probes->len, sizeof(*offsets));
	AUTO_FREE uint64_t *cookies = xcalloc(probes->len, sizeof(*cookies));

	for (size_t i = 0; i < probes->len; i++) {
		offsets[i] = probes->at[i].offset;
		cookies[i] = cookie ?: probes->at[i].cookie;
	}
	return uprobe_link_create(program_of(uprobes), pid, path, offsets, cookies, probes->len);
}

static int plant_together(struct uprobes *uprobes, pid_t pid, int fd, const probe_list *probes)
{
	vec_push(&uprobes->planted, (struct planted){ fcntl(fd, F_DUPFD_CLOEXEC, 0) });
	vec_for_each(probe, probes)
		vec_push(&vec_last(&uprobes->planted)->probes, *probe);
	return keep_link(uprobes, link_probes(uprobes, pid, fd, probes, 0));
}

/*
 * The program runs for every thread that shares the task's memory. The event must not be
 * inherited: the kernel would read `path` from the target's memory, and fail its fork.
 */
static int plant_one(struct uprobes *uprobes, pid_t pid, const char *path, struct probe probe)
{
	struct perf_event_attr attr = { uprobes->pmu, sizeof(attr), .uprobe_path = (uintptr_t)path,
					.probe_offset = probe.offset };
	AUTO_CLOSE int event =
		(int)syscall(SYS_perf_event_open, &attr, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = probe.cookie);

	if (event < 0)
		return errno;
	return keep_link(uprobes,
			 bpf_link_create(program_of(uprobes), event, BPF_PERF_EVENT, &options));
}

int uprobes_plant(struct uprobes *uprobes, pid_t pid, int fd, const probe_list *probes)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	capability_set raised =
		privilege_raise(PRIVILEGE_HOOK) | privilege_raise(PRIVILEGE_INSPECT);
	int error = uprobes->pmu ? 0 : plant_together(uprobes, pid, fd, probes);

	for (size_t i = 0; uprobes->pmu && !error && i < probes->len; i++)
		error = plant_one(uprobes, pid, path, probes->at[i]);
	privilege_lower(raised);
	return error;
}

void uprobes_remove(struct uprobes *uprobes)
{
	while (uprobes->links.len)
		close(uprobes->links.at[--uprobes->links.len]);
	vec_free(&uprobes->links);
	vec_for_each(planted, &uprobes->planted) {
		close_indirect(&planted->fd);
		vec_free(&planted->probes);
	}
	vec_free(&uprobes->planted);
}

/* Most children exec at once. One that has ended may have forked a daemon. */
static bool may_have_probes(const struct uprobes *uprobes, pid_t child)
{
	AUTO_BUFFER struct buffer text = { 0 };
	struct task_stat stat;

	return host_read(uprobes->host, &text, "/proc/%d/stat", child) != 0 ||
	       !task_parse_stat(&stat, text.data) ||
	       (stat.record.numbers[STAT_FLAGS] & PF_FORKNOEXEC);
}

/*
 * Whenever a link goes, the kernel takes its breakpoints out of every process that no other link
 * is for. A perf event's breakpoint is taken out of a child at its first hit.
 */
void uprobes_spare_children(struct uprobes *uprobes)
{
	const struct heap_state *state = uprobes->state;
	uint32_t forks = __atomic_load_n(&state->forks, __ATOMIC_ACQUIRE);
	bool is_due = forks - uprobes->forks_seen > ARRAY_SIZE(state->children);

	for (uint32_t i = uprobes->forks_seen; i != forks && !is_due; i++)
		is_due = may_have_probes(uprobes,
					 (pid_t)state->children[i % ARRAY_SIZE(state->children)]);
	uprobes->forks_seen = forks;
	for (size_t i = 0; is_due && i < uprobes->planted.len; i++) {
		const struct planted *planted = &uprobes->planted.at[i];
		int link = link_probes(uprobes, (pid_t)state->pid, planted->fd, &planted->probes,
				       PROBE_IS_SILENT);

		close_indirect(&link);
	}
}

void uprobes_wait(const struct uprobes *uprobes, int milliseconds)
{
	poll(&(struct pollfd){ ring_buffer__epoll_fd(uprobes->ring), POLLIN }, 1, milliseconds);
}

void uprobes_drain(struct uprobes *uprobes)
{
	uprobes->taken = 0;
	ring_buffer__consume(uprobes->ring);
}

bool uprobes_have_dropped(const struct uprobes *uprobes)
{
	return __atomic_load_n(&uprobes->state->dropped, __ATOMIC_RELAXED);
}
