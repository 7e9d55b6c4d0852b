/*
 * Charges what a CPU's perf events have counted to the task that is leaving it.
 * evtop also runs this on every CPU at each sample, for the tasks that stay.
 */
#include "kernel.h"

SPARSE_MAP(by_task, struct task_key, struct counts);
VARIABLE(blank, struct counts);
CPU_VARIABLE(charged, struct counts);
CPU_VARIABLE(discarded, struct counts);

/* MAX_COUNTERS places for each CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(max_entries, (MAX_COUNTERS * MAX_COUNTED_CPUS));
	__type(key, __u32);
	__type(value, __u32);
} events SEC(".maps");

SEC("raw_tp/sched_switch")
int evtop_counters(void *unused)
{
	const struct hook_state *shared = variable(&state);
	struct task_key key = current_task_key();
	struct counts *before = variable(&charged);
	struct counts *task = key.tid ? task_entry(&by_task, key, variable(&blank)) : NULL;
	__u32 first = bpf_get_smp_processor_id() * MAX_COUNTERS;

	task = task ?: variable(&discarded);
	if (!shared || !before || !task)
		return 0;
	for (__u32 i = 0; i < MAX_COUNTERS && i < shared->counters; i++) {
		struct bpf_perf_event_value now;

		if (bpf_perf_event_read_value(&events, first + i, &now, sizeof(now)) != 0)
			continue;
		if (before->of[i].enabled_ns) {
			task->of[i].value += now.counter - before->of[i].value;
			task->of[i].enabled_ns += now.enabled - before->of[i].enabled_ns;
			task->of[i].running_ns += now.running - before->of[i].running_ns;
		}
		before->of[i].value = now.counter;
		before->of[i].enabled_ns = now.enabled;
		before->of[i].running_ns = now.running;
	}
	return 0;
}
