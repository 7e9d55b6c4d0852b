#include "view/former_titles.h"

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

struct column *columns_find_by_former_title(const columns *list, const char *title)
{
	array_for_each(former, former_titles) {
		struct column *column = columns_find_exactly(list, former->name);

		if (column && strcasecmp(title, former->title) == 0)
			return column;
	}
	return NULL;
}
