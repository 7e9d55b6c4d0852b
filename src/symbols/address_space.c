#include "symbols/address_space.h"

#include "base/clock.h"
#include "base/label.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#define NODE_ADVICE "to name JavaScript's functions, start node with --perf-basic-prof"
#define PYTHON_ADVICE "to name Python's functions, start Python 3.12 or later with -X perf"

/* The runtimes that can write a perf map, by a file that they have mapped. */
static const struct {
	const char *pattern, *advice;
} runtimes[] = {
	{ "node", NODE_ADVICE },
	{ "libnode.so*", NODE_ADVICE },
	{ "libjvm.so", "to name Java's methods, run jcmd PID Compiler.perfmap; for their callers, "
		       "start java with -XX:+PreserveFramePointer" },
	{ "python3*", PYTHON_ADVICE },
	{ "libpython3*", PYTHON_ADVICE },
};

static void clear_regions(struct address_space *space)
{
	vec_for_each(region, &space->regions)
		label_share(&region->path, NULL);
	vec_free(&space->regions);
	space->perf_map_advice = NULL;
}

static void clear(struct address_space *space)
{
	clear_regions(space);
	perf_map_free(space->perf_map);
	space->perf_map = NULL;
	space->has_ended = false;
	space->settled_until_ns = 0;
}

/* Code that no file backs has no tables, and only hides what was there. */
static void add_mapping(struct address_space *space, struct mapping mapping, const char *path)
{
	size_t kept = 0;

	vec_for_each(old, &space->regions) {
		if (old->mapping.start >= mapping.start && old->mapping.end <= mapping.end)
			label_share(&old->path, NULL);
		else
			space->regions.at[kept++] = *old;
	}
	space->regions.len = kept;
	if (!mapping.inode && strcmp(path, "[vdso]") != 0)
		return;
	vec_push(&space->regions, (struct region){ mapping });
	label_set(&vec_last(&space->regions)->path, path);
	array_for_each(runtime, runtimes) {
		if (fnmatch(runtime->pattern, basename(path), 0) == 0)
			space->perf_map_advice = runtime->advice;
	}
}

static void add_line(struct address_space *space, const char *text, size_t length)
{
	const char *permissions = memchr(text, ' ', length);
	AUTO_FREE char *line = NULL;
	struct mapping mapping;
	unsigned int major, minor;
	int path = 0;

	if (!permissions || text + length - permissions < 4 || permissions[3] != 'x')
		return;
	line = xstrndup(text, length);
	/* NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers. */
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping.start, &mapping.end, &mapping.offset, &major, &minor, &mapping.inode,
		   &path) != 6)
		return;
	mapping.device = makedev(major, minor);
	add_mapping(space, mapping, line + path);
}

void process_maps_read(struct process_maps *maps, const struct host *host, pid_t pid, pid_t tid)
{
	capability_set raised = privilege_raise(PRIVILEGE_INSPECT);

	free(maps->comm);
	maps->comm = host_read_line(host, "/proc/%d/comm", pid);
	if (host_read(host, &maps->lines, "/proc/%d/maps", tid) != 0)
		buffer_truncate(&maps->lines, 0);
	privilege_lower(raised);
}

void process_maps_free(struct process_maps *maps)
{
	string_replace(&maps->comm, NULL);
	buffer_free(&maps->lines);
}

void address_space_replace(struct address_space *space, const struct process_maps *maps)
{
	const char *line = buffer_text(&maps->lines), *end;

	if (maps->lines.len)
		clear_regions(space);
	for (; (end = strchr(line, '\n')); line = end + 1)
		add_line(space, line, end - line);
	if (maps->comm)
		snprintf(space->comm, sizeof(space->comm), "%s", maps->comm);
	space->has_ended |= !maps->comm;
	space->is_known = true;
	space->read_ns = now_ns();
}

struct address_space *address_spaces_get(struct address_spaces *spaces, pid_t pid)
{
	uint32_t index = idmap_get(&spaces->index_by_pid, pid);

	if (index == NO_INDEX) {
		index = spaces->all.len;
		idmap_put(&spaces->index_by_pid, pid, index);
		vec_push(&spaces->all, NEW(struct address_space));
		spaces->all.at[index]->pid = pid;
	}
	spaces->all.at[index]->is_in_use = true;
	return spaces->all.at[index];
}

struct address_space *address_spaces_find(struct address_spaces *spaces, pid_t pid, pid_t tid)
{
	struct address_space *space = address_spaces_get(spaces, pid);
	struct process_maps maps = { 0 };

	if (!space->is_known) {
		process_maps_read(&maps, spaces->host, pid, tid);
		address_space_replace(space, &maps);
		process_maps_free(&maps);
	}
	return space;
}

static void forget(struct address_spaces *spaces, size_t index)
{
	struct address_space *space = spaces->all.at[index];

	idmap_put(&spaces->index_by_pid, (*vec_last(&spaces->all))->pid, index);
	idmap_remove(&spaces->index_by_pid, space->pid);
	vec_swap_remove(&spaces->all, index);
	clear(space);
	free(space);
}

void address_spaces_map(struct address_spaces *spaces, pid_t pid, struct mapping mapping,
			const char *path)
{
	add_mapping(address_spaces_get(spaces, pid), mapping, path);
}

void address_spaces_fork(struct address_spaces *spaces, pid_t pid, pid_t parent_pid)
{
	struct address_space *child = address_spaces_get(spaces, pid);
	const struct address_space *parent = address_spaces_find(spaces, parent_pid, parent_pid);

	clear(child);
	vec_for_each(region, &parent->regions) {
		vec_push(&child->regions,
			 (struct region){ region->mapping, NULL, region->module, region->bias });
		label_share(&vec_last(&child->regions)->path, region->path);
	}
	memcpy(child->comm, parent->comm, sizeof(child->comm));
	child->perf_map_advice = parent->perf_map_advice;
	child->is_known = true;
}

void address_spaces_rename(struct address_spaces *spaces, pid_t pid, const char *comm, bool by_exec)
{
	struct address_space *space = address_spaces_get(spaces, pid);

	if (by_exec) {
		clear(space);
		space->is_known = true;
	}
	snprintf(space->comm, sizeof(space->comm), "%s", comm);
}

void address_spaces_exit(struct address_spaces *spaces, pid_t pid)
{
	address_spaces_get(spaces, pid)->has_ended = true;
}

void address_spaces_invalidate(struct address_spaces *spaces)
{
	vec_for_each(space, &spaces->all) {
		(*space)->is_known = false;
		/* Its exit may have been among what was lost. If not, /proc will have it again. */
		(*space)->has_ended = true;
	}
}

void address_spaces_sweep(struct address_spaces *spaces)
{
	for (size_t i = spaces->all.len; i-- > 0;) {
		struct address_space *space = spaces->all.at[i];

		if (space->has_ended && !space->is_in_use)
			forget(spaces, i);
		else
			space->is_in_use = false;
	}
}

void address_spaces_free(struct address_spaces *spaces)
{
	while (spaces->all.len)
		forget(spaces, spaces->all.len - 1);
	vec_free(&spaces->all);
	idmap_free(&spaces->index_by_pid);
}

const struct region *address_space_region(struct address_space *space, struct modules *modules,
					  pid_t tid, uint64_t address)
{
	for (size_t i = space->regions.len; i-- > 0;) {
		struct region *region = &space->regions.at[i];
		const struct mapping *mapping = &region->mapping;

		if (address < mapping->start || address >= mapping->end)
			continue;
		if (!region->module &&
		    (region->module = modules_find(modules, tid, mapping, region->path)))
			region->bias = address -
				       module_address(region->module,
						      address - mapping->start + mapping->offset);
		return region->module ? region : NULL;
	}
	return NULL;
}
