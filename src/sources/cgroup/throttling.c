#include "sources/cgroup/throttling.h"

#include "base/paths.h"
#include "sources/procfs/record.h"

#define MAX_REMEMBERED 65536

struct throttled_cgroup {
	uint64_t sample, total_ns;
	int64_t growth_ns; /* the largest of its own and its ancestors' */
};

static uint64_t read_total(const struct throttling *throttling, const char *path)
{
	const struct hierarchies *hierarchies = &throttling->hierarchies;
	const char *version_1 = hierarchies->mount_points[CONTROLLER_CPU];
	const char *mount_point = version_1 ?: hierarchies->mount_points[CONTROLLER_UNIFIED];
	const char *directory = mount_point ? hierarchies_directory(hierarchies, path) : NULL;
	AUTO_BUFFER struct buffer text = { 0 };
	uint64_t total = 0;

	if (directory &&
	    host_read(throttling->host, &text, "%s/%s/cpu.stat", mount_point, directory) == 0)
		record_find_key(text.data, version_1 ? "throttled_time" : "throttled_usec", &total);
	return version_1 ? total : total * NS_PER_US;
}

int64_t throttling_read(struct throttling *throttling, const struct snapshot *snapshot,
			const char *path)
{
	uint32_t index = idmap_get(&throttling->index_by_path, id_of_text(path));
	struct throttled_cgroup before =
		index == NO_INDEX ? (struct throttled_cgroup){ 0 } : throttling->cgroups.at[index];
	struct throttled_cgroup now = { snapshot->number };
	AUTO_FREE char *parent = NULL;
	int64_t inherited_ns;

	if (before.sample == now.sample)
		return before.growth_ns;
	if (throttling->cgroups.len >= MAX_REMEMBERED) {
		throttling_free(throttling);
		index = NO_INDEX;
	}
	if (!throttling->cgroups.len)
		hierarchies_find(&throttling->hierarchies, throttling->host);
	if (index == NO_INDEX) {
		index = throttling->cgroups.len;
		idmap_put(&throttling->index_by_path, id_of_text(path), index);
		vec_push(&throttling->cgroups, now);
	}
	now.total_ns = read_total(throttling, path);
	now.growth_ns = now.total_ns == before.total_ns ?
				0 :
			before.sample && before.sample + 1 == now.sample ?
				(int64_t)(now.total_ns - before.total_ns) :
				-1;
	parent = xstrdup(path);
	inherited_ns = path_go_up(parent) ? throttling_read(throttling, snapshot, parent) : 0;
	now.growth_ns =
		MIN(now.growth_ns, inherited_ns) < 0 ? -1 : MAX(now.growth_ns, inherited_ns);
	if (index < throttling->cgroups.len)
		throttling->cgroups.at[index] = now;
	return now.growth_ns;
}

void throttling_free(struct throttling *throttling)
{
	hierarchies_free(&throttling->hierarchies);
	vec_free(&throttling->cgroups);
	idmap_free(&throttling->index_by_path);
}
