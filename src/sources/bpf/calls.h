/* The bpf system call, with privilege raised around it. */
#pragma once

#include "base/buffer.h"
#include "model/host.h"

#include <linux/bpf.h>

/* Why evtop cannot use BPF. The reason is NULL if it should work. */
struct obstacle {
	enum value_state state;
	const char *reason;
};

#define REFUSED_NOTE "BPF is refused, by a container, a security policy or lockdown"

struct obstacle obstacle_to_bpf(const struct host *host);
/* The same, and checks that BPF sees the pids and start times that evtop's /proc shows. */
struct obstacle obstacle_to_bpf_tasks(const struct host *host);

/*
 * Whether every hook can safely insert into a hash that is not preallocated, which takes the BPF
 * allocator of Linux 6.1. Returns 0, EDEADLK if not, or another errno if the probe failed.
 */
int probe_allocator(void);

/* The CPUs that a per-CPU map has values for. NULL unless sysfs and the kernel agree on them. */
struct perf_cpu_map *map_cpus(const struct host *host);
#define MAP_CPUS_NOTE "/sys/devices/system/cpu/possible is missing, or is not this kernel's"

struct map {
	int fd;
	size_t key_size;
	size_t value_size; /* in a per-CPU map, of all CPUs' values together */
};

typedef void map_visitor(void *context, const void *key, const void *value);

void map_delete(struct map map, const void *keys, size_t count);

/* These return 0 or an errno. */

int map_for_each(struct map map, map_visitor *visit, void *context);
/* The same, and leaves the map empty. */
int map_drain(struct map map, map_visitor *visit, void *context);
int map_lookup(int fd, const void *key, void *value);
int map_update(int fd, const void *key, const void *value);
int map_describe(int fd, struct bpf_map_info *info);

/* Runs a raw tracepoint's program once, interrupting whatever that CPU is doing. */
int program_run_on(int fd, int cpu);

/* These return a link that makes a task iterator visit only that, or -1. They take Linux 6.1. */
int iterator_link_to_thread(int program, pid_t tid);
int iterator_link_to_process(int program, pid_t pid);
/* Returns a descriptor from which one pass of an iterator can be read, or -1. */
int iterator_open(int link);

#define UPROBE_PMU "/sys/bus/event_source/devices/uprobe"
/* Headers before Linux 6.6 lack it. */
#define ATTACH_UPROBE_MULTI 48

/* Whether one link can hold a process's uprobes. If not, they take perf events, and CAP_SYS_ADMIN.
 */
bool uprobe_links_work(void);
/* Returns a descriptor, or -errno. */
int uprobe_link_create(int program, pid_t pid, const char *path, const uint64_t *offsets,
		       const uint64_t *cookies, size_t count);
