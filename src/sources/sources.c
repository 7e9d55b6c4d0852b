#include "sources/sources.h"

#include "sources/bpf/bpf.h"
#include "sources/cgroup/cgroup.h"
#include "sources/descriptors/descriptors.h"
#include "sources/files/file_events.h"
#include "sources/heap/heap.h"
#include "sources/profile/profiles.h"
#include "sources/scheduler/scheduler.h"
#include "sources/sleep/blocked_tasks.h"
#include "sources/sockets/sockets.h"
#include "sources/storage/storage.h"
#include "sources/system/system.h"
#include "sources/tasks/tasks.h"

struct perf_source *sources_register(struct events *events, const struct host *host,
				     const struct target *target)
{
	static const struct profile_kind *const profile_kinds[] = { &allocations_profile,
								    &cpu_profile, &blocked_profile,
								    &heap_profile, NULL };
	struct perf_source *perf;

	/* This is their order in --list and --doctor. When they are read, their phases decide. */
	constants_register(events, host, target);
	cpustat_register(events, host);
	topology_register(events, host);
	cpufreq_register(events, host);
	schedstat_register(events, host);
	netdev_register(events, host);
	link_speed_register(events, host);
	machine_register(events, host);
	vmstat_register(events, host);
	slabs_register(events, host);
	diskstats_register(events, host);
	mounts_register(events, host);
	interrupts_register(events, host);
	sensors_register(events, host);
	tasks_register(events, host);
	if (target->command)
		descendants_register(events, host);
	rollup_register(events, host);
	cmdline_register(events, host);
	cgroups_register(events, host);
	cgroup_names_register(events, host);
	own_container_register(events, host);
	fd_counts_register(events, host);
	connections_register(events, host);
	open_files_register(events, host);
	kernel_log_register(events, host);
	tcp_states_register(events, host);
	listeners_register(events, host);
	perf = perf_register(events, host, target);
	profiles_register(events, host, profile_kinds, perf);
	sockets_register(events, host);
	latency_register(events, host);
	culprits_register(events, host);
	affinity_register(events, host);
	blocked_on_register(events, host);
	stuck_time_register(events, host);
	return perf;
}
