/* The profile of page faults: which code has touched new memory. */
#include "sources/profile/profile_kind.h"

#include <unistd.h>

/* The kernel adapts the period to this many samples a second. */
#define THINNED .freq = true, .sample_freq = 2000

static int64_t weigh_fault(const struct sample_fields *fields)
{
	return (int64_t)fields->page_size ?: getpagesize();
}

/* clang-format off */
const struct profile_kind allocations_profile = {
	.title = "call paths of allocations (libdw)",
	.specs = {
		{ "touched_bytes", "TOUCHED", EVENT_COUNTER, UNIT_BYTES, ON_STACK,
		  .description = "Memory that page faults brought in, even if it was freed later",
		  .marks = PROFILE_MARKS },
		{ "touched_total_bytes", "TOTAL", EVENT_LEVEL, UNIT_BYTES, ON_STACK,
		  .description = "All of touched_bytes since sampling began", .marks = PROFILE_MARKS },
	},
	.is_released = true,
	.collector = COLLECTOR(perf_collector),
	.names_sites = true,
	/* Unlike page-faults, minor and major ones are counted afterwards, when the page has a size. */
	.events = {
		{ SAMPLED_ALWAYS,
		  { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS_MAJ, THINNED } },
		{ SAMPLED_UNLESS_THINNED,
		  { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS_MIN, .sample_period = 1 } },
		{ SAMPLED_IF_THINNED,
		  { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS_MIN, THINNED } },
	},
	.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE,
	.weigh = weigh_fault,
	.user_mode_note = "faults inside system calls, as when read() fills a new buffer, are left "
			  "out; run as root, or see evtop --doctor",
	.old_kernel_note = "sampling page faults takes Linux 5.11 or later",
};
/* clang-format on */
