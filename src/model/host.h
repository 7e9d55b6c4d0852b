/* The machine being measured: where its /proc and /sys are, and what they can be trusted for. */
#pragma once

#include "base/files.h"
#include "base/privileges.h"
#include "base/text.h"
#include "metrics/value.h"

#include <limits.h>
#include <perf/cpumap.h>

struct host {
	char root[PATH_MAX]; /* "" for this machine's own */
	bool is_procfs; /* rather than a captured copy */
	/* Its pids are evtop's own, so CPU clocks and perf events speak of the same tasks. */
	bool is_live;
	bool no_bpf; /* --no-bpf */
	double max_slowdown_pct; /* --max-slowdown */
};

/* `root` may be NULL. */
bool host_init(struct host *host, const char *root, struct error *error);

/* Root may read a --root that is in another user's keeping. The result is for privilege_lower. */
capability_set host_raise(const struct host *host);

/* Paths begin with a slash, and are taken under the root at each use. */

/* Returns a descriptor, or -1 with errno set. */
int host_open_directory(const struct host *host, const char *format, ...) PRINTF_LIKE(2);
/* Returns 0 or an errno. */
int host_read(const struct host *host, struct buffer *contents, const char *format, ...)
	PRINTF_LIKE(3);
/* The same, but the kernel's own files stay open in `kept`, which begins as -1. */
int host_read_again(const struct host *host, struct buffer *contents, const char *path, int *kept);
/* A short file's text without its newline, or NULL. The caller frees it. */
char *host_read_line(const struct host *host, const char *format, ...) PRINTF_LIKE(2);
/* Appends a directory's names, if it can be read. */
void host_list(const struct host *host, strings *names, const char *format, ...) PRINTF_LIKE(3);
/* NULL if sysfs does not say. */
struct perf_cpu_map *host_online_cpus(const struct host *host);
/* Whether one is online that is not among these. */
bool host_has_cpu_beyond(const struct host *host, const struct perf_cpu_map *cpus);
/* All CPUs that can ever be, which is the order of a BPF map's values. */
struct perf_cpu_map *host_possible_cpus(const struct host *host);
bool host_read_number(const struct host *host, const char *path, long *number);
bool host_has(const struct host *host, const char *path);
/* Whether a container has mounted a file of its own over this one in /proc, as lxcfs does. */
bool host_is_overmounted(const struct host *host, const char *path);

enum namespace_type {
	NAMESPACE_PID,
	NAMESPACE_CGROUP,
	NAMESPACE_TIME,
};

/* Whether evtop is in the one that the kernel started with. */
bool host_is_in_first_namespace(const struct host *host, enum namespace_type type);

/* /proc/net is the reader's own namespace, which in a container is not the host's. */
static inline const char *host_net_directory(const struct host *host)
{
	return host->is_procfs && !host->is_live ? "/proc/1/net" : "/proc/net";
}

/* Why a value is unknown, given the errno from a file that should always be there. */
enum value_state state_from_errno(int error);

/* How many files of /proc may stay open from one sample to the next. */
size_t host_kept_descriptors(void);
