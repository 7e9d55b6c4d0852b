#include "sources/tasks/active_threads.h"

/* A thread stays active for so many samples after it last ran. */
#define ACTIVE_SAMPLES 30

struct active_list *active_threads_of(struct active_threads *active, const struct row *process)
{
	uint32_t slot = task_slot(active->rows, ROWS_PROCESS, process);
	struct active_list *list;

	vec_grow(&active->lists, slot + 1);
	list = active->lists.at[slot] = active->lists.at[slot] ?: NEW(struct active_list);
	if (list->serial != process->serial) {
		list->tids.len = 0;
		*list = (struct active_list){ process->serial, list->tids };
	}
	return list;
}

void active_threads_free(struct active_threads *active)
{
	vec_for_each(list, &active->lists) {
		if (*list)
			vec_free(&(*list)->tids);
		free(*list);
	}
	vec_free(&active->lists);
	vec_free(&active->tids);
}

struct thread_totals active_threads_begin(struct active_threads *active)
{
	active->tids.len = 0;
	return (struct thread_totals){ 0 };
}

void active_threads_add(struct active_threads *active, struct thread_totals *totals,
			const struct row *thread)
{
	uint64_t now = active->rows->snapshot->number;
	struct task_history *history;
	bool was_active;

	if (!thread)
		return;
	history = task_history(active->rows, ROWS_THREAD, thread);
	was_active = history->ran_in && now - history->ran_in < ACTIVE_SAMPLES;
	totals->threads++;
	totals->runtime_ns += history->runtime_ns;
	totals->any_ran |= thread->ran;
	totals->inactive_ran |= thread->ran && !was_active;
	if (thread->ran)
		history->ran_in = now;
	if (thread->ran || was_active)
		vec_push(&active->tids, (pid_t)thread->id);
}

/* The clock is read last, so the active threads' growth meanwhile cannot hide another's. */
bool thread_totals_are_complete(struct thread_totals *totals, const struct active_list *list,
				pid_t pid)
{
	return totals->threads == list->threads &&
	       task_read_cpu_clock(pid, &totals->proven_clock_ns) &&
	       totals->proven_clock_ns == totals->runtime_ns + list->ended_threads_at_least;
}

size_t active_threads_end(struct active_threads *active, const struct task *process,
			  const struct thread_totals *totals)
{
	uint64_t threads = task_stat_field(process, STAT_THREADS);
	uint64_t clock_ns = process->sample.runtime_ns;
	uint32_t slot = task_slot(active->rows, ROWS_PROCESS, process->row);
	struct active_list *list;

	if (threads <= 1 && (slot >= active->lists.len || !active->lists.at[slot]))
		return 0;
	list = active_threads_of(active, process->row);
	list->tids.len = 0;
	list->threads =
		threads > 1 && totals->threads == threads && totals->runtime_ns ? threads : 0;
	if (!list->threads)
		return 0;

	vec_for_each(tid, &active->tids)
		vec_push(&list->tids, *tid);
	list->runtime_ns = totals->runtime_ns;
	/* This clock was read before the threads were. */
	if (process->sample.task || !totals->proven_clock_ns)
		list->ended_threads_at_least = clock_ns - MIN(totals->runtime_ns, clock_ns);
	return totals->inactive_ran ? threads : list->tids.len;
}
