#include "sources/scheduler/thread_times.h"

static const struct reading *readings_of(const struct row_set *set, const char *name)
{
	vec_for_each(column, &set->columns) {
		if (strcmp((*column)->spec->name, name) == 0)
			return (*column)->readings.at;
	}
	return NULL;
}

static uint64_t place_of(uint32_t cpu, uint32_t process)
{
	return (uint64_t)cpu << 32 | process;
}

static void put_in_order(struct runner *top, struct runner runner)
{
	size_t place = 0;

	while (place < TOP_RUNNERS - 1 && top[place].ran_ns && top[place].process != runner.process)
		place++;
	if (runner.ran_ns < top[place].ran_ns)
		return;
	for (; place && top[place - 1].ran_ns < runner.ran_ns; place--)
		top[place] = top[place - 1];
	top[place] = runner;
}

static void add_run(struct thread_times *times, const struct thread_time *thread, uint32_t process)
{
	uint32_t index = idmap_get(&times->runner_by_place, place_of(thread->cpu, process));

	if (index == NO_INDEX) {
		index = times->runners.len;
		idmap_put(&times->runner_by_place, place_of(thread->cpu, process), index);
		vec_push(&times->runners, (struct runner){ process });
	}
	times->runners.at[index].ran_ns += thread->ran_ns;
	vec_grow(&times->by_cpu, thread->cpu + 1);
	times->by_cpu.at[thread->cpu].ran_ns += thread->ran_ns;
	put_in_order(times->by_cpu.at[thread->cpu].top, times->runners.at[index]);
}

void thread_times_update(struct thread_times *times, const struct snapshot *snapshot)
{
	const struct row_set *set = &snapshot->sets[ROWS_THREAD];
	const struct reading *ran = readings_of(set, "task_runtime"),
			     *waited = readings_of(set, "task_wait"),
			     *cpus = readings_of(set, "last_cpu");

	times->by_cpu.len = times->runners.len = 0;
	idmap_free(&times->runner_by_place);
	vec_grow(&times->by_slot, set->rows.slots.len);
	rows_for_each(row, &set->rows) {
		uint32_t slot = row_slot(&set->rows, row);
		struct thread_time *thread = &times->by_slot.at[slot];
		struct thread_time before =
			row->newborn ? (struct thread_time){ row->serial } : *thread;

		*thread = (struct thread_time){ .cpu = NO_INDEX };
		if (ran[slot].state != KNOWN || waited[slot].state != KNOWN)
			continue;
		*thread = (struct thread_time){ row->serial,
						cpus[slot].state == KNOWN &&
								cpus[slot].raw < MAX_CPUS ?
							cpus[slot].raw :
							NO_INDEX,
						ran[slot].raw, waited[slot].raw };
		thread->is_known = before.serial == row->serial &&
				   thread->total_ran_ns >= before.total_ran_ns &&
				   thread->total_waited_ns >= before.total_waited_ns;
		if (!thread->is_known)
			continue;
		thread->ran_ns = thread->total_ran_ns - before.total_ran_ns;
		thread->waited_ns = thread->total_waited_ns - before.total_waited_ns;
		if (thread->ran_ns && thread->cpu != NO_INDEX)
			add_run(times, thread, row->parent);
	}
}

uint64_t thread_times_on_cpu(const struct thread_times *times, uint32_t cpu, uint32_t process)
{
	uint32_t index = idmap_get(&times->runner_by_place, place_of(cpu, process));

	return index == NO_INDEX ? 0 : times->runners.at[index].ran_ns;
}

void thread_times_free(struct thread_times *times)
{
	vec_free(&times->by_slot);
	vec_free(&times->by_cpu);
	vec_free(&times->runners);
	idmap_free(&times->runner_by_place);
}
