#include "view/former_titles.h"

#include "base/vec.h"

#include <string.h>

static const struct {
	const char *title, *name;
} former_titles[] = {
	{ "ANON", "memory_pss_anon" },
	{ "FILE", "memory_pss_file" },
	{ "SHMEM", "memory_pss_shmem" },
	{ "P50", "runq_latency_p50" },
	{ "P99", "runq_latency_p99" },
	{ "MAX", "runq_latency_max" },
	{ "TOTAL/s", "net_rate" },
	{ "TOTAL/s", "sock_rate" },
	{ "WAIT%", "wait_pct" },
	{ "ON", "last_cpu" },
	/* The memory pane has these only in its log now. */
	{ "RSS", "memory_rss" },
	{ "RSS-ANON", "memory_anonymous" },
};

const char *name_with_former_title(const char *title)
{
	array_for_each(former, former_titles) {
		if (strcasecmp(title, former->title) == 0)
			return former->name;
	}
	return NULL;
}

bool had_title(const char *name, const char *title)
{
	array_for_each(former, former_titles) {
		if (strcmp(name, former->name) == 0 && strcasecmp(title, former->title) == 0)
			return true;
	}
	return false;
}
