#include "sources/bpf/calls.h"

#include "base/privileges.h"
#include "model/target.h"

#include <errno.h>
#include <sys/syscall.h>

#define BATCH_SIZE 128

/* The kernel wants every byte of the union that a command does not use to be 0. */
#define ZEROED_ATTRIBUTES(name) \
	union bpf_attr name;    \
	memset(&(name), 0, sizeof(name))

struct obstacle obstacle_to_bpf(const struct host *host)
{
	if (!HAVE_LIBBPF)
		return (struct obstacle){ UNKNOWN_UNSUPPORTED, "this evtop was built without BPF" };
	if (host->no_bpf)
		return (struct obstacle){ UNKNOWN_DISABLED,
					  "this takes BPF, which --no-bpf forbids" };
	if (!host->is_live)
		return (struct obstacle){ UNKNOWN_UNSUPPORTED,
					  "BPF speaks only of the running kernel and evtop's own "
					  "pid namespace, which "
					  "this /proc is not" };
	if (!privilege_is_held(PRIVILEGE_HOOK))
		return (struct obstacle){
			UNKNOWN_DENIED,
			"this takes BPF, and so root; evtop --doctor has another way"
		};
	return (struct obstacle){ KNOWN };
}

struct obstacle obstacle_to_bpf_tasks(const struct host *host)
{
	struct obstacle obstacle = obstacle_to_bpf(host);

	if (obstacle.reason || (host_is_in_first_namespace(host, NAMESPACE_PID) &&
				host_is_in_first_namespace(host, NAMESPACE_TIME)))
		return obstacle;
	return (struct obstacle){ UNKNOWN_UNSUPPORTED,
				  "BPF sees the host's processes, and evtop is in a pid or time "
				  "namespace; in Docker, add --pid host" };
}

/* Returns the result, or -errno. */
static int call(enum bpf_cmd command, union bpf_attr *attributes)
{
	capability_set raised = privilege_raise(PRIVILEGE_HOOK);
	int result = (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));

	privilege_lower(raised);
	return result < 0 ? -errno : result;
}

/*
 * For what is done at every sample with a descriptor that evtop holds. From Linux 5.19 on that
 * needs no capability, and raising one costs more than the call.
 */
static int call_on_descriptor(enum bpf_cmd command, union bpf_attr *attributes)
{
	int result = (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));

	if (result < 0)
		return errno == EPERM ? call(command, attributes) : -errno;
	return result;
}

static int read_batches(enum bpf_cmd command, struct map map, map_visitor *visit, void *context)
{
	AUTO_FREE char *keys = xreallocarray(NULL, BATCH_SIZE, map.key_size);
	AUTO_FREE char *values = xreallocarray(NULL, BATCH_SIZE, map.value_size);
	uint64_t position = 0;
	int error = 0;
	ZEROED_ATTRIBUTES(attributes);

	attributes.batch.map_fd = map.fd;
	attributes.batch.keys = (uintptr_t)keys;
	attributes.batch.values = (uintptr_t)values;
	attributes.batch.out_batch = (uintptr_t)&position;
	while (!error) {
		attributes.batch.count = BATCH_SIZE;
		error = -call(command, &attributes);
		/* ENOENT comes with the last batch. */
		for (size_t i = 0; (!error || error == ENOENT) && i < attributes.batch.count; i++)
			visit(context, keys + i * map.key_size, values + i * map.value_size);
		attributes.batch.in_batch = (uintptr_t)&position;
	}
	return error == ENOENT ? 0 : error;
}

int map_for_each(struct map map, map_visitor *visit, void *context)
{
	return read_batches(BPF_MAP_LOOKUP_BATCH, map, visit, context);
}

int map_drain(struct map map, map_visitor *visit, void *context)
{
	return read_batches(BPF_MAP_LOOKUP_AND_DELETE_BATCH, map, visit, context);
}

static int call_on_entry(enum bpf_cmd command, int fd, const void *key, const void *value)
{
	ZEROED_ATTRIBUTES(attributes);

	attributes.map_fd = fd;
	attributes.key = (uintptr_t)key;
	attributes.value = (uintptr_t)value;
	return -call(command, &attributes);
}

int map_lookup(int fd, const void *key, void *value)
{
	return call_on_entry(BPF_MAP_LOOKUP_ELEM, fd, key, value);
}

int map_update(int fd, const void *key, const void *value)
{
	return call_on_entry(BPF_MAP_UPDATE_ELEM, fd, key, value);
}

void map_delete(struct map map, const void *keys, size_t count)
{
	ZEROED_ATTRIBUTES(attributes);

	attributes.batch.map_fd = map.fd;
	/* The kernel stops at a key that is missing, and says how many came before it. */
	for (size_t done = 0; done < count; done += attributes.batch.count + 1) {
		attributes.batch.keys = (uintptr_t)keys + done * map.key_size;
		attributes.batch.count = count - done;
		call(BPF_MAP_DELETE_BATCH, &attributes);
	}
}

/* Creates a map with one 64-bit entry. Returns a descriptor, or -errno. */
static int create_map(enum bpf_map_type type, uint32_t flags)
{
	ZEROED_ATTRIBUTES(attributes);

	attributes.map_type = type;
	attributes.map_flags = flags;
	attributes.key_size = sizeof(uint32_t);
	attributes.value_size = sizeof(uint64_t);
	attributes.max_entries = 1;
	return call(BPF_MAP_CREATE, &attributes);
}

/*
 * Distributions backport the allocator, so the version does not tell. A kernel without it
 * rejects a perf_event program that uses such a hash. Other program types would trigger a WARN.
 */
int probe_allocator(void)
{
	AUTO_CLOSE int map = create_map(BPF_MAP_TYPE_HASH, BPF_F_NO_PREALLOC), program = -1;
	const struct bpf_insn uses_map[] = {
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, .imm = map },
		{ 0 }, /* the second half of that instruction */
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_JMP | BPF_EXIT },
	};
	ZEROED_ATTRIBUTES(attributes);

	if (map < 0)
		return -map;
	attributes.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attributes.insns = (uintptr_t)uses_map;
	attributes.insn_cnt = ARRAY_SIZE(uses_map);
	attributes.license = (uintptr_t) "GPL";
	program = call(BPF_PROG_LOAD, &attributes);
	return program == -EINVAL ? EDEADLK : MAX(-program, 0);
}

/*
 * A lookup writes a value for each of the kernel's possible CPUs. A container's sysfs may list
 * fewer, which would overflow the buffer, so count what a real lookup writes.
 */
struct perf_cpu_map *map_cpus(const struct host *host)
{
	struct perf_cpu_map *cpus = host_possible_cpus(host);
	AUTO_CLOSE int map = create_map(BPF_MAP_TYPE_PERCPU_ARRAY, 0);
	AUTO_FREE uint64_t *values = xreallocarray(NULL, MAX_CPUS, sizeof(*values));
	int written = 0;

	memset(values, UINT8_MAX, MAX_CPUS * sizeof(*values));
	map_lookup(map, &(uint32_t){ 0 }, values);
	while (written < MAX_CPUS && !values[written])
		written++;
	/* Where BPF is refused no map is read, and loading gives the better reason. */
	if (!cpus || map == -EPERM || map == -ENOSYS || perf_cpu_map__nr(cpus) == written)
		return cpus;
	perf_cpu_map__put(cpus);
	return NULL;
}

int map_describe(int fd, struct bpf_map_info *info)
{
	ZEROED_ATTRIBUTES(attributes);

	memset(info, 0, sizeof(*info));
	attributes.info.bpf_fd = fd;
	attributes.info.info_len = sizeof(*info);
	attributes.info.info = (uintptr_t)info;
	return -call(BPF_OBJ_GET_INFO_BY_FD, &attributes);
}

int program_run_on(int fd, int cpu)
{
	ZEROED_ATTRIBUTES(attributes);

	attributes.test.prog_fd = fd;
	attributes.test.flags = BPF_F_TEST_RUN_ON_CPU;
	attributes.test.cpu = cpu;
	return -call(BPF_PROG_TEST_RUN, &attributes);
}

static int link_to_tasks(int program, pid_t tid, pid_t pid)
{
	/* This is bpf_iter_link_info's `task`, which headers before Linux 6.1 lack. */
	const uint32_t task[4] = { tid, pid };
	int fd;
	ZEROED_ATTRIBUTES(attributes);

	attributes.link_create.prog_fd = program;
	attributes.link_create.attach_type = BPF_TRACE_ITER;
	attributes.link_create.iter_info = (uintptr_t)task;
	attributes.link_create.iter_info_len = sizeof(task);
	fd = call_on_descriptor(BPF_LINK_CREATE, &attributes);
	return MAX(fd, -1);
}

int iterator_link_to_thread(int program, pid_t tid)
{
	return link_to_tasks(program, tid, 0);
}

int iterator_link_to_process(int program, pid_t pid)
{
	return link_to_tasks(program, 0, pid);
}

int iterator_open(int link)
{
	int fd;
	ZEROED_ATTRIBUTES(attributes);

	attributes.iter_create.link_fd = link;
	fd = call_on_descriptor(BPF_ITER_CREATE, &attributes);
	return MAX(fd, -1);
}

int uprobe_link_create(int program, pid_t pid, const char *path, const uint64_t *offsets,
		       const uint64_t *cookies, size_t count)
{
	const struct {
		uint32_t program, target, attach_type, flags;
		uint64_t path, offsets, reference_counters, cookies;
		uint32_t count, probe_flags, pid, padding;
	} link = { program,
		   0,
		   ATTACH_UPROBE_MULTI,
		   0,
		   (uintptr_t)path,
		   (uintptr_t)offsets,
		   0,
		   (uintptr_t)cookies,
		   count,
		   0,
		   pid };
	ZEROED_ATTRIBUTES(attributes);

	memcpy(&attributes, &link, sizeof(link));
	return call(BPF_LINK_CREATE, &attributes);
}

/*
 * At first such a link saw only a process's main thread. The kernels that have mended that also
 * refuse a negative pid before they look at the path.
 */
bool uprobe_links_work(void)
{
	const struct bpf_insn nothing[] = { { BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
					    { BPF_JMP | BPF_EXIT } };
	const uint64_t offset = 0;
	AUTO_CLOSE int program = -1;
	ZEROED_ATTRIBUTES(attributes);

	attributes.prog_type = BPF_PROG_TYPE_KPROBE;
	attributes.expected_attach_type = ATTACH_UPROBE_MULTI;
	attributes.insns = (uintptr_t)nothing;
	attributes.insn_cnt = ARRAY_SIZE(nothing);
	attributes.license = (uintptr_t) "GPL";
	program = call(BPF_PROG_LOAD, &attributes);
	return program >= 0 && uprobe_link_create(program, 0, "/", &offset, NULL, 1) == -EBADF &&
	       uprobe_link_create(program, -1, "/", &offset, NULL, 1) == -EINVAL;
}
