/* Where each sampled process has its code, followed through forks, execs and dlopen. */
#pragma once

#include "base/idmap.h"
#include "symbols/modules.h"
#include "symbols/perf_map.h"

struct region {
	struct mapping mapping;
	const char *path; /* a label */
	/* These are found when they are first needed. */
	struct module *module;
	uint64_t bias; /* from the file's addresses to the process's */
};

struct address_space {
	pid_t pid;
	char comm[64]; /* a kernel thread's can be longer than 15 bytes */
	VEC(struct region) regions; /* a later one hides an earlier */
	struct perf_map *perf_map; /* NULL until it is first needed */
	const char *perf_map_advice; /* how to have its runtime write one; NULL for none that can */
	bool is_known; /* or else /proc must be asked */
	bool has_ended;
	bool is_in_use; /* since the last sweep */
	uint64_t read_ns; /* when /proc was last asked */
	uint64_t settled_until_ns; /* asking again has not helped, and is put off so long */
};

/* The first is set, and the rest zeroed. */
struct address_spaces {
	const struct host *host;
	VEC(struct address_space *) all;
	struct idmap index_by_pid;
};

/* A process that has not been heard of is looked up in /proc, through one of its threads. */
struct address_space *address_spaces_find(struct address_spaces *spaces, pid_t pid, pid_t tid);
/* The same, but it is left empty. */
struct address_space *address_spaces_get(struct address_spaces *spaces, pid_t pid);

/* These tell it what perf has reported. */
void address_spaces_map(struct address_spaces *spaces, pid_t pid, struct mapping mapping,
			const char *path);
void address_spaces_fork(struct address_spaces *spaces, pid_t pid, pid_t parent_pid);
void address_spaces_rename(struct address_spaces *spaces, pid_t pid, const char *comm,
			   bool by_exec);
/* The kernel can sample a process after this, so it stays until it is swept. */
void address_spaces_exit(struct address_spaces *spaces, pid_t pid);
/* Reports were lost, so /proc will be asked again. */
void address_spaces_invalidate(struct address_spaces *spaces);

/* Forgets those that have ended, and were not used since the last sweep. */
void address_spaces_sweep(struct address_spaces *spaces);
void address_spaces_free(struct address_spaces *spaces);

/* What /proc says of a process. Reading it can block, as it takes the process's memory lock. */
struct process_maps {
	char *comm;
	struct buffer lines;
};

void process_maps_read(struct process_maps *maps, const struct host *host, pid_t pid, pid_t tid);
void process_maps_free(struct process_maps *maps);
/* If the process had ended by then, the space keeps what it has. */
void address_space_replace(struct address_space *space, const struct process_maps *maps);

/* NULL unless a file's code is there. The region then has its module. */
const struct region *address_space_region(struct address_space *space, struct modules *modules,
					  pid_t tid, uint64_t address);
