/* Perf events by thread, with the times by which multiplexed ones are scaled. */
#include "counting.h"

SEC("raw_tp/sched_switch")
int evtop_counters(void *unused)
{
	return charge_current_task(1);
}
