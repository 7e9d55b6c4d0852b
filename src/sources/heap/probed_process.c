#include "sources/heap/probed_process.h"

#include "sources/bpf/calls.h"
#include "sources/heap/allocator.h"
#include "sources/sleep/sleep.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define STAT_STACK_START 28
#define STARTING_UP_NS (3 * NS_PER_SECOND)
/* Linux on arm64 sets this where programs can have a guarded control stack. */
#define HWCAP_GUARDED_STACK (UINT64_C(1) << 32)

#ifdef __aarch64__
static const uint8_t breakpoint[] = { 0xa0, 0x00, 0x20, 0xd4 };
#else
static const uint8_t breakpoint[] = { 0xcc };
#endif

void probes_explain(int failure, struct error *error)
{
	if (failure == EACCES && !uprobe_links_work())
		error_set(error,
			  "on this kernel probes take CAP_SYS_ADMIN, which evtop keeps only if "
			  "it is started with -P heap, as root");
	else if (failure == EPERM || failure == EACCES)
		error_set(error, REFUSED_NOTE);
	else
		error_set(error,
			  "cannot plant probes (%s); that takes Linux 5.17, with "
			  "CONFIG_UPROBE_EVENTS",
			  strerror(failure));
}

static const struct host *host_of(const struct probed_process *process)
{
	return process->unwinder->modules.host;
}

enum process_change probed_process_check(struct probed_process *process)
{
	capability_set raised = privilege_raise(PRIVILEGE_INSPECT);
	AUTO_BUFFER struct buffer text = { 0 };
	int error = host_read(host_of(process), &text, "/proc/%d/stat", process->pid);
	uint64_t before = process->stack_start;
	struct task_stat stat;

	privilege_lower(raised);
	process->present_stack_start = 0;
	if (error || !task_parse_stat(&stat, text.data) || stat.record.numbers[STAT_IS_ZOMBIE])
		return PROCESS_ENDED;
	if (task_has_lost_leader(&stat))
		return PROCESS_LOST_LEADER;
	/* It is 0 in the middle of an exec or an exit. */
	process->present_stack_start = stat.record.numbers[STAT_STACK_START];
	process->stack_start = process->present_stack_start ?: before;
	if (!before)
		process->started_ns = stat.record.numbers[STAT_START_TICKS] * NS_PER_TICK;
	if (before && before != process->stack_start) {
		process->started_ns = clock_ns(CLOCK_BOOTTIME);
		return PROCESS_EXECED;
	}
	return stat.record.numbers[STAT_FLAGS] & PF_FORKNOEXEC ? PROCESS_FORKED : PROCESS_SAME;
}

bool probed_process_is_untraced(const struct probed_process *process, struct error *error)
{
	AUTO_BUFFER struct buffer text = { 0 };
	uint64_t tracer = 0;

	if (host_read(host_of(process), &text, "/proc/%d/status", process->pid) == 0)
		record_find_key(text.data, "TracerPid", &tracer);
	return !tracer ||
	       fail(error,
		    "process %d is tracing it, and a debugger's breakpoints can clash with "
		    "probes; detach that first",
		    (int)tracer);
}

static bool is_safe_to_probe(const struct probed_process *process, struct error *error)
{
	AUTO_BUFFER struct buffer text = { 0 };
	AUTO_CLOSE int directory = host_open_directory(host_of(process), "/proc/%d", process->pid);
	struct stat owner;

	if (privileges_are_from_file() &&
	    (fstat(directory, &owner) != 0 || owner.st_uid != getuid()))
		return fail(error,
			    "evtop does not lend its file's capabilities to slow down another "
			    "user's process; run it as root");
	if (!probed_process_is_untraced(process, error))
		return false;
	/* Before Linux 6.18 the kernel emulates a probed return without popping that stack. */
	if (REGISTER_LINK != REGISTER_PC && (getauxval(AT_HWCAP) & HWCAP_GUARDED_STACK) &&
	    host_read(host_of(process), &text, "/proc/%d/smaps", process->pid) == 0 &&
	    strstr(text.data, " ss "))
		return fail(error,
			    "it has a guarded control stack, on which a probe could crash it");
	return true;
}

/* Another tracer's breakpoint does no harm, since the kernel shares it. */
static bool is_as_in_file(pid_t pid, uint64_t address, const uint8_t *code)
{
	capability_set raised = privilege_raise(PRIVILEGE_INSPECT);
	uint8_t found[sizeof(breakpoint)];
	bool is_read = process_read_memory(pid, address, found, sizeof(found)) == sizeof(found);

	privilege_lower(raised);
	return !is_read || memcmp(found, code, sizeof(found)) == 0 ||
	       memcmp(found, breakpoint, sizeof(found)) == 0;
}

static bool plant(struct probed_process *process, const struct region *region,
		  const allocator_probes *wanted, struct error *error)
{
	AUTO_CLOSE int file =
		mapping_open(host_of(process), process->pid, &region->mapping, region->path);
	probe_list probes = { 0 };
	bool is_unchanged = true;
	int failure;

	vec_for_each(probe, wanted) {
		uint64_t offset = 0;
		const uint8_t *code =
			module_code(region->module, probe->address, sizeof(breakpoint), &offset);

		is_unchanged &=
			code && is_as_in_file(process->pid, probe->address + region->bias, code);
		vec_push(&probes, (struct probe){ offset, probe->cookie });
	}
	failure = is_unchanged ? uprobes_plant(process->uprobes, process->pid, file, &probes) : 0;
	vec_free(&probes);
	if (!is_unchanged)
		return fail(error, "it has patched the code of %s, so a probe could crash it",
			    region->path);
	if (failure && failure != ESRCH)
		probes_explain(failure, error);
	return !error->message;
}

/* Some programs begin by copying their code to huge pages. A copied breakpoint would kill them. */
static bool may_be_moved(const struct probed_process *process, const struct region *region)
{
	capability_set raised = privilege_raise(PRIVILEGE_INSPECT);
	AUTO_FREE char *path = xasprintf("%s/proc/%d/exe", host_of(process)->root, process->pid);
	struct stat program;
	bool may = clock_ns(CLOCK_BOOTTIME) < process->started_ns + STARTING_UP_NS &&
		   stat(path, &program) == 0 && program.st_ino == region->mapping.inode;

	privilege_lower(raised);
	return may;
}

static bool look_at(struct probed_process *process, const struct region *region,
		    struct error *error)
{
	uint64_t id = (uintptr_t)region->module;
	allocator_probes probes = { 0 };
	bool is_done = true, waits = false;

	if (idmap_get(&process->has_probes_by_module, id) == NO_INDEX) {
		is_done = allocator_find_probes(region->module, &probes, error);
		waits = probes.len && may_be_moved(process, region);
		if (probes.len && !waits)
			is_done = is_safe_to_probe(process, error) &&
				  plant(process, region, &probes, error);
		if (!waits)
			idmap_put(&process->has_probes_by_module, id, is_done && probes.len);
		vec_free(&probes);
	}
	process->is_too_young |= waits;
	process->has_allocator |= waits || idmap_get(&process->has_probes_by_module, id);
	/* After an upgrade, only the process itself still has the old library. */
	if (!module_is_readable(region->module) && strstr(region->path, " (deleted)") &&
	    (strstr(region->path, "/libc.") || strstr(region->path, "alloc")))
		return fail(error, "its allocator cannot be read: %s; restart it", region->path);
	return is_done;
}

bool probed_process_update(struct probed_process *process, struct error *error)
{
	struct unwinder *unwinder = process->unwinder;
	struct address_space *space = address_spaces_get(&unwinder->spaces, process->pid);

	space->is_known = false;
	address_spaces_find(&unwinder->spaces, process->pid, process->pid);
	process->has_allocator = process->is_too_young = false;
	vec_for_each(each, &space->regions) {
		const struct region *region = address_space_region(
			space, &unwinder->modules, process->pid, each->mapping.start);

		if (region && !look_at(process, region, error))
			return false;
	}
	return true;
}

void probed_process_free(struct probed_process *process)
{
	idmap_free(&process->has_probes_by_module);
}
