#include "sources/bpf/task_counts.h"

/* Returns whether its process has a row. */
static bool charge_tasks(const struct task_counts *counts, const struct task_key *key,
			 const void *value)
{
	const struct rows *threads = &counts->snapshot->sets[ROWS_THREAD].rows;
	const struct row *thread = rows_find(threads, key->tid);
	uint32_t process = snapshot_process_slot(counts->snapshot, key->pid);

	if (process == NO_INDEX)
		return false;
	counts->charge(counts->context, ROWS_PROCESS, process, value);
	if (thread && thread->parent == process)
		counts->charge(counts->context, ROWS_THREAD, row_slot(threads, thread), value);
	return true;
}

static void charge_entry(void *context, const void *key, const void *value)
{
	struct task_counts *counts = context;

	counts->charge(counts->context, ROWS_MACHINE, 0, value);
	if (charge_tasks(counts, key, value) || !counts->snapshot->sets[ROWS_PROCESS].wanted)
		return;
	buffer_add(&counts->early, key, sizeof(struct task_key));
	buffer_add(&counts->early, value, counts->value_size);
}

static void mark_partial(struct snapshot *snapshot, const struct source *source)
{
	row_kinds_for_each(kind) {
		raw_columns_for_each(column, &snapshot->sets[kind], source) {
			if (kind != ROWS_CPU)
				raw_column_mark_partial(column, OVERFLOW_NOTE);
		}
	}
}

bool task_maps_drain(struct hook *hook, size_t key_size, size_t value_size, map_visitor *visit,
		     void *context)
{
	bool was_second = __atomic_fetch_xor(&hook->state->active_map, 1, __ATOMIC_SEQ_CST);
	/* Finding the map takes several system calls, by when the programs that were in it are
	 * done. */
	struct map map = { hook_map(hook, was_second ? "by_task_1" : "by_task_0"), key_size,
			   value_size };

	return (map_drain(map, visit, context) == 0) & !hook_overflowed(hook);
}

void task_counts_collect(struct task_counts *counts, struct hook *hook, struct snapshot *snapshot,
			 const struct source *source)
{
	const size_t key_size = sizeof(struct task_key);

	counts->snapshot = snapshot;
	for (size_t at = 0; at < counts->early.len; at += key_size + counts->value_size)
		charge_tasks(counts, (void *)&counts->early.data[at],
			     &counts->early.data[at + key_size]);
	buffer_truncate(&counts->early, 0);
	if (!task_maps_drain(hook, key_size, counts->value_size, charge_entry, counts))
		mark_partial(snapshot, source);
}

void task_counts_free(struct task_counts *counts)
{
	buffer_free(&counts->early);
}
