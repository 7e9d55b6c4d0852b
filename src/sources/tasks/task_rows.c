#include "sources/tasks/task_rows.h"

void task_rows_begin(struct task_rows *rows)
{
	struct task_reader *reader = &rows->events.reader;
	struct record uptime = { 0 };

	if (reader->host->is_live)
		uptime.numbers[0] = clock_ns(CLOCK_BOOTTIME) / NS_PER_TICK;
	else if (host_read(reader->host, &reader->contents, "/proc/uptime") == 0)
		record_parse(&uptime, reader->contents.data, 0, true);
	rows->previous_uptime_ticks = rows->uptime_ticks;
	rows->uptime_ticks = uptime.numbers[0];
}

void task_rows_free(struct task_rows *rows)
{
	task_events_free(&rows->events);
	array_for_each(histories, rows->histories)
		vec_free(histories);
}

struct row *task_rows_find(struct task_rows *rows, enum row_kind kind, pid_t id)
{
	return rows_find_in_turn(&task_set(rows, kind)->rows, id, &rows->guesses[kind]);
}

void task_rows_visit(const struct task_rows *rows, enum row_kind kind, struct row *row,
		     uint64_t time_ns)
{
	snapshot_set_time(rows->snapshot, row, time_ns);
	rows_mark_changed(&task_set(rows, kind)->rows, task_slot(rows, kind, row));
}

bool task_is_newborn(const struct task_rows *rows, uint64_t birth)
{
	/* One tick of slack, for a fork that was under way during the last scan. */
	return rows->previous_uptime_ticks && birth + 1 >= rows->previous_uptime_ticks;
}

/* New processes are looked for last, so what they have done dates from the end of the last scan. */
static void start_afresh(struct task_rows *rows, enum row_kind kind, struct row *row,
			 uint64_t time_ns)
{
	vec_grow(&rows->histories[kind], task_set(rows, kind)->rows.slots.len);
	*task_history(rows, kind, row) = (struct task_history){ 0 };
	if (rows->finished_ns)
		row->interval_ns = time_ns - rows->finished_ns;
}

struct row *task_rows_add(struct task_rows *rows, enum row_kind kind, pid_t id,
			  const struct task_stat *stat, uint64_t time_ns)
{
	struct row_set *set = task_set(rows, kind);
	struct row *row = rows_find(&set->rows, id);
	uint64_t birth = stat->record.numbers[STAT_START_TICKS];
	bool seen_before = row && row->birth == birth;

	if (row)
		row_set_remove(set, row);
	row = row_set_add(set, id);
	task_rows_visit(rows, kind, row, time_ns);
	start_afresh(rows, kind, row, time_ns);
	row->birth = birth;
	row->is_kernel_thread = stat->record.numbers[STAT_FLAGS] & PF_KTHREAD;
	row->newborn = !seen_before && task_is_newborn(rows, birth);
	row->ran = row->newborn || stat->state[0] == 'R';
	return row;
}

struct row *task_rows_visit_exited_group(struct task_rows *rows, const char *identity)
{
	struct row *row =
		snapshot_visit(rows->snapshot, ROWS_PROCESS, id_of_text(identity) | EXITED_GROUP);

	start_afresh(rows, ROWS_PROCESS, row, task_sample_now());
	row->ended = row->newborn = true;
	row->birth = rows->uptime_ticks;
	return row;
}

/* The kernel does this too, but only for the times that it has shown in /proc. */
void task_keep_times_rising(struct task_history *history, struct task_stat *stat)
{
	uint64_t *user = &stat->record.numbers[STAT_USER_TICKS],
		 *system = &stat->record.numbers[STAT_SYSTEM_TICKS];
	uint64_t total = MAX(*user + *system, history->user_ticks + history->system_ticks);

	*system = history->system_ticks =
		MIN(MAX(*system, history->system_ticks), total - history->user_ticks);
	*user = history->user_ticks = total - *system;
}
