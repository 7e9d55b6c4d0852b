#include "sources/tasks/unaccounted.h"

#include "sources/system/system.h"

#define NAME "[unaccounted]"

/* Busy time is sampled at ticks, so a gap below these two together may be noise. */
#define NOISE_NS (3 * NS_PER_TICK)
#define NOISE_PERCENT 3

static struct raw_column *runtime_column(struct task_rows *rows)
{
	raw_columns_for_each(column, &rows->snapshot->sets[ROWS_PROCESS], rows->events.source) {
		if (column->spec->part == PART_CLOCK)
			return column;
	}
	return NULL;
}

void unaccounted_begin(struct unaccounted *unaccounted, struct task_rows *rows, bool is_wanted)
{
	const struct target *target = rows->snapshot->target;

	unaccounted->accounted_ns = 0;
	unaccounted->previous_busy_ns = unaccounted->busy_ns;
	unaccounted->busy_ns = 0;
	if (is_wanted && runtime_column(rows) && !target_is_tasks(target) && !target->cpus)
		unaccounted->busy_ns =
			cpustat_busy_ns(rows->events.reader.host, &rows->events.reader.contents);
}

void unaccounted_read(const struct unaccounted *unaccounted, struct task_rows *rows)
{
	struct row_set *processes = &rows->snapshot->sets[ROWS_PROCESS];
	uint64_t busy = unaccounted->busy_ns - unaccounted->previous_busy_ns;
	struct task_stat stat;
	struct row *row;

	if (!unaccounted->previous_busy_ns ||
	    unaccounted->busy_ns < unaccounted->previous_busy_ns ||
	    busy < unaccounted->accounted_ns + NOISE_NS + busy * NOISE_PERCENT / 100)
		return;
	row = task_rows_visit_exited_group(rows, NAME);
	task_stat_begin(&stat, NAME, SIZE_MAX, 'X');
	task_events_fill(&rows->events,
			 &(struct task){ .set = processes,
					 .row = row,
					 .stat = &stat,
					 .sample.runtime_ns = busy - unaccounted->accounted_ns,
					 .uid = -1 },
			 FILL_ALL);
	raw_column_mark(runtime_column(rows), row_slot(&processes->rows, row), MARK_ESTIMATE);
}
