#include "sources/heap/heap.h"

#include "sources/bpf/calls.h"

#define FLAGS (EVENT_HOT_PATH | EVENT_UPROBES)

static const char *heap_problem(const struct host *host)
{
	return obstacle_to_bpf_tasks(host).reason ?:
		       host_has(host, UPROBE_PMU) ?
		       NULL :
		       "this kernel has no uprobes (CONFIG_UPROBE_EVENTS)";
}

/* clang-format off */
const struct profile_kind heap_profile = {
	.title = "the live heap by call path (libdw, BPF, uprobes)",
	.specs = {
		{ "heap_live_bytes", "LIVE", EVENT_LEVEL, UNIT_BYTES, ON_STACK,
		  .description = "Memory that was allocated since tracking began, and is not yet freed",
		  .flags = FLAGS, .marks = MARK_PARTIAL | MARK_ESTIMATE },
		{ "heap_live_blocks", "BLOCKS", EVENT_LEVEL, UNIT_COUNT, ON_STACK, PART_BLOCKS,
		  .description = "The number of blocks in heap_live_bytes",
		  .flags = FLAGS, .marks = MARK_PARTIAL | MARK_ESTIMATE },
		{ "heap_allocated_bytes", "ALLOCATED", EVENT_COUNTER, UNIT_BYTES, ON_STACK,
		  .description = "Memory that the allocator gave out, even if it was freed later",
		  .flags = FLAGS, .marks = MARK_PARTIAL | MARK_ESTIMATE },
		{ "heap_slowdown", "SLOWER%", EVENT_STATISTIC, UNIT_PERCENT, ON_MACHINE, PART_SLOWDOWN,
		  .description = "How much longer a tracked process's busiest thread took in the last second",
		  .flags = EVENT_REAL, .marks = MARK_ESTIMATE, .why_unknown = "no heap is being tracked" },
		{ "heap_slowdown_limit", "LIMIT%", EVENT_STATISTIC, UNIT_PERCENT, ON_MACHINE,
		  PART_SLOWDOWN_LIMIT, .description = "The heap_slowdown past which tracking stops",
		  .flags = EVENT_REAL, .why_unknown = "no heap is being tracked" },
	},
#if HAVE_LIBBPF
	.collector = COLLECTOR(heap_collector),
#endif
	.problem = heap_problem,
};
/* clang-format on */
