/* The profiles that sample at a steady rate: of CPU time, or of any perf event. */
#include "sources/profile/cpu.h"

/* clang-format off */
const struct profile_kind cpu_profile = {
	.title = "call paths of CPU time (libdw)",
	.specs = {
		{ "stack_cpu_time", "CPU", EVENT_COUNTER, UNIT_NANOSECONDS, ON_STACK,
		  .description = "Time on a CPU, from samples of a timer",
		  .flags = EVENT_OF_ANY_TARGET, .marks = PROFILE_MARKS },
	},
	.collector = COLLECTOR(perf_collector),
	.events = { { SAMPLED_ALWAYS, { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK } } },
	.sample_type = PERF_SAMPLE_CALLCHAIN,
	.user_mode_note = "time in the kernel is left out; run as root, or see evtop --doctor",
};
/* clang-format on */

struct profile_kind profile_of_counter(const struct counter *counter)
{
	struct profile_kind kind = {
		.specs = { counter->spec },
		.collector = COLLECTOR(perf_collector),
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.user_mode_note =
			"events in the kernel are left out; run as root, or see evtop --doctor",
		.old_kernel_note = "this event can be counted here, but not sampled",
	};

	kind.specs->rows = ON_STACK;
	kind.specs->part = PART_WEIGHT;
	kind.specs->flags |= EVENT_OF_ANY_TARGET;
	kind.specs->marks = PROFILE_MARKS;
	for (size_t i = 0; i < MIN(counter->encodings.len, MAX_PROFILE_EVENTS); i++) {
		const struct encoding *encoding = &counter->encodings.at[i];

		kind.events[i] =
			(struct profile_event){ SAMPLED_ALWAYS, encoding->attr,
						encoding->is_hybrid ? encoding->cpus : NULL };
		kind.events[i].attr.sample_period = 0;
	}
	return kind;
}
