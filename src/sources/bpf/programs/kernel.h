/*
 * The few kernel fields that the programs read, and their common maps and helpers.
 * The kernel finds each field by name when a program is loaded (CO-RE), so
 * their order here means nothing.
 */
#pragma once

#include "shared.h"

#include <linux/bpf.h>
#include <linux/errno.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct prev_cputime {
	__u64 utime, stime;
};

struct cred {
	struct {
		unsigned int val;
	} euid;
};

struct task_io_accounting {
	__u64 read_bytes, write_bytes;
};

struct rlimit {
	unsigned long rlim_cur, rlim_max;
};

struct signal_struct {
	struct {
		int counter;
	} live;
	int nr_threads;
	struct list_head thread_head;
	__u64 sum_sched_runtime, utime, stime, cutime, cstime;
	struct prev_cputime prev_cputime;
	unsigned long min_flt, maj_flt, cmin_flt;
	struct task_io_accounting ioac;
	struct rlimit rlim[16];
};

struct fdtable {
	unsigned int max_fds;
	unsigned long *open_fds;
};

struct files_struct {
	struct fdtable *fdt;
};

struct rq {
	__u64 clock, clock_task;
};

struct cfs_rq {
	struct rq *rq;
};

struct sched_entity {
	__u64 sum_exec_runtime, exec_start;
	struct cfs_rq *cfs_rq;
};

struct sched_info {
	unsigned long pcount;
	__u64 run_delay, last_queued;
};

struct thread_info {
	__u32 cpu;
};

struct kernfs_node {
	const char *name;
};

struct cgroup_root {
	int hierarchy_id;
	char name[64];
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	int level;
	struct kernfs_node *kn;
	struct cgroup_root *root;
};

struct cgrp_cset_link {
	struct cgroup *cgrp;
	struct list_head cgrp_link;
};

struct css_set {
	struct list_head cgrp_links;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state; /* NOLINT(bugprone-reserved-identifier): the kernel's name */
	unsigned int flags;
	int on_cpu, exit_state, prio, static_prio, pid, tgid;
	struct sched_entity se;
	struct sched_info sched_info;
	struct task_struct *real_parent, *group_leader;
	struct list_head thread_node;
	__u64 utime, stime, start_boottime;
	struct prev_cputime prev_cputime;
	unsigned long nvcsw, nivcsw, min_flt, maj_flt;
	struct task_io_accounting ioac;
	const struct cred *real_cred;
	char comm[COMM_SIZE];
	struct signal_struct *signal;
	struct files_struct *files;
	struct css_set *cgroups;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct sock_common {
	unsigned short skc_family;
};

struct sock {
	struct sock_common __sk_common; /* NOLINT(bugprone-reserved-identifier): likewise */
};

struct socket {
	struct sock *sk;
};

#pragma clang attribute pop

char licence[] SEC("license") = "GPL"; /* NOLINT(misc-definitions-in-headers) */

/*
 * There are no global variables: the code that bpftool makes for them compiles
 * only with the very libbpf that bpftool was built with.
 */
#define VARIABLE(name, value_type)                 \
	struct {                                   \
		__uint(type, BPF_MAP_TYPE_ARRAY);  \
		__uint(max_entries, 1);            \
		__uint(map_flags, BPF_F_MMAPABLE); \
		__type(key, __u32);                \
		__type(value, value_type);         \
	} name SEC(".maps")

/*
 * Its entries take memory only while they exist. Before Linux 6.1 adding one is
 * not safe in every hook: see check_allocator() in hook.c.
 */
#define SPARSE_MAP(name, key_type, value_type, size)  \
	struct {                                      \
		__uint(type, BPF_MAP_TYPE_HASH);      \
		__uint(max_entries, size);            \
		__uint(map_flags, BPF_F_NO_PREALLOC); \
		__type(key, key_type);                \
		__type(value, value_type);            \
	} name SEC(".maps")

/* evtop drains one map while the program writes the other, so that no update is lost. */
#define TASK_MAPS(value_type)                                          \
	SPARSE_MAP(by_task_0, struct task_key, value_type, MAX_TASKS); \
	SPARSE_MAP(by_task_1, struct task_key, value_type, MAX_TASKS)

#define ACTIVE_TASK_MAP(shared) ((shared)->active_map ? (void *)&by_task_1 : (void *)&by_task_0)

#define CPU_VARIABLE(name, value_type)                   \
	struct {                                         \
		__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY); \
		__uint(max_entries, 1);                  \
		__type(key, __u32);                      \
		__type(value, value_type);               \
	} name SEC(".maps")

VARIABLE(state, struct hook_state); /* NOLINT(misc-definitions-in-headers) */

static __always_inline void *variable(void *map)
{
	return bpf_map_lookup_elem(map, &(__u32){ 0 });
}

static __always_inline void store(void *map, const void *key, const void *value, __u64 flags)
{
	struct hook_state *shared = variable(&state);

	if (shared && value && bpf_map_update_elem(map, key, value, flags) != 0)
		__sync_fetch_and_add(&shared->dropped, 1);
}

static __always_inline struct task_key current_task_key(void)
{
	__u64 ids = bpf_get_current_pid_tgid();

	return (struct task_key){ ids >> 32, (__u32)ids };
}

/* Finds an entry, or makes it a copy of `blank`. NULL if the map is full. */
static __always_inline void *task_entry(void *map, struct task_key key, const void *blank)
{
	void *entry = bpf_map_lookup_elem(map, &key);

	if (entry)
		return entry;
	store(map, &key, blank, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, &key);
}

static __always_inline struct usage usage_of_ended_threads(const struct signal_struct *process)
{
	return (struct usage){ process->sum_sched_runtime, process->utime, process->stime,
			       process->min_flt, process->maj_flt };
}
