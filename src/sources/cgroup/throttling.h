/* How long the tasks of a cgroup were held back by its CPU limit, or by an ancestor's. */
#pragma once

#include "model/snapshot.h"
#include "sources/cgroup/hierarchies.h"

/* The first is set, and the rest zeroed. */
struct throttling {
	const struct host *host;
	struct hierarchies hierarchies;
	VEC(struct throttled_cgroup) cgroups;
	struct idmap index_by_path;
};

/* Since the last sample. Negative if it has been throttled, but was not asked about in that one. */
int64_t throttling_read(struct throttling *throttling, const struct snapshot *snapshot,
			const char *path);
void throttling_free(struct throttling *throttling);
