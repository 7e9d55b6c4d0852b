#include "sources/tasks/processes.h"

/* In case the hook has missed a switch, the clock of each followed process is read this often. */
#define CHECK_EVERY_NS (120 * NS_PER_SECOND)

void processes_init(struct processes *processes, const struct source *source,
		    const struct host *host, struct task_finder *iterator)
{
	struct task_rows *rows = &processes->rows;

	*processes = (struct processes){
		.rows.events = { source, { host, -1 }, &processes->exited.hook },
		.levels = { rows },
		.threads = { rows, &processes->levels, { rows }, { &rows->events, iterator } },
		.shared_memory = { &processes->levels, &processes->exit_accounting },
		.exit_accounting = { rows },
		.exited = { rows, { host, PROGRAM_EXITS }, { { host, PROGRAM_EXIT_CGROUPS } } },
	};
}

void processes_free(struct processes *processes)
{
	hook_free(&processes->exited.hook);
	hook_free(&processes->exited.cgroups.hook);
	exit_accounting_free(&processes->exit_accounting);
	shared_memory_free(&processes->shared_memory);
	threads_free(&processes->threads);
	levels_free(&processes->levels);
	selection_free(&processes->selection);
	task_rows_free(&processes->rows);
}

void processes_begin(struct processes *processes, const struct request *request)
{
	processes->ran_before = processes->ran;
	processes->ran = processes->read = 0;
	processes->threads.ran = processes->threads.files_read = 0;
	task_rows_begin(&processes->rows);
	levels_begin(&processes->levels, request);
	waits_begin(&processes->threads.waits, processes->rows.snapshot);
}

/* For want of descriptors, say. The process stays, and is read again next time. */
static void keep_unread(struct task_rows *rows, const struct task *process, enum value_state reason)
{
	struct row *row = process->row;

	if (!row || reason == UNKNOWN_GONE || reason == UNKNOWN_DENIED)
		return;
	task_rows_visit(rows, ROWS_PROCESS, row, process->sample.time_ns);
	row->is_followed = false;
	task_history(rows, ROWS_PROCESS, row)->runtime_ns = UNKNOWN_RUNTIME;
	task_history(rows, ROWS_PROCESS, row)->listed_in = rows->snapshot->number;
	raw_columns_for_each(column, process->set, rows->events.source)
		raw_column_set_unknown(column, task_slot(rows, ROWS_PROCESS, row), reason);
}

/* Compares the process with its last reading, and makes this the last. */
static void remember(struct processes *processes, struct task *process, struct task_stat *stat,
		     bool is_new)
{
	struct task_history *history = task_history(&processes->rows, ROWS_PROCESS, process->row);
	const uint64_t *numbers = stat->record.numbers;
	bool is_live = task_rows_are_live(&processes->rows);
	uint64_t runtime_ns =
		is_live ? process->sample.runtime_ns :
			  (numbers[STAT_USER_TICKS] + numbers[STAT_SYSTEM_TICKS]) * NS_PER_TICK;

	if (!is_new)
		process->row->ran = runtime_ns != history->runtime_ns;
	if (is_new ? process->row->newborn : history->runtime_ns < runtime_ns)
		processes->exited.unaccounted.accounted_ns += runtime_ns - history->runtime_ns;
	process->previous_runtime_ns = history->runtime_ns;
	process->reaped_faults = &history->reaped_faults;

	history->runtime_ns = runtime_ns;
	history->listed_in = processes->rows.snapshot->number;
	history->was_zombie = numbers[STAT_IS_ZOMBIE];
	if (is_live)
		task_keep_times_rising(history, stat);
}

/* Whether nothing but the rows in view needs statm. */
static bool memory_can_wait(const struct processes *processes)
{
	return task_rows_are_live(&processes->rows) &&
	       processes->levels.request->max_age_ns == NO_LIMIT;
}

/* When more processes run than can keep their files open, statm is costly. */
static bool defers_memory(const struct processes *processes, const struct row *row)
{
	const struct task_rows *rows = &processes->rows;

	return processes->ran_before > rows->events.reader.kept.room && !rows->reads_everything &&
	       memory_can_wait(processes) &&
	       !request_shows(processes->levels.request, ROWS_PROCESS,
			      task_slot(rows, ROWS_PROCESS, row));
}

/* The first screen cannot come until a while after the second scan, and that while is free. */
static bool postpones_memory(const struct processes *processes, const struct task_stat *stat)
{
	return processes->rows.snapshot->number == 1 && processes->levels.request->is_baseline &&
	       memory_can_wait(processes) && !task_has_lost_leader(stat);
}

/* The row is NULL for a process that has not been seen before. */
static void read_process(struct processes *processes, struct row *row,
			 const struct task_sample *sample)
{
	struct task_rows *rows = &processes->rows;
	struct task_stat stat;
	struct task process = { task_set(rows, ROWS_PROCESS), row, *sample, &stat };
	enum value_state state = task_sample_stat(&rows->events.reader, sample, &stat);
	struct thread_totals totals;
	bool selected, is_new;

	if (state != KNOWN) {
		keep_unread(rows, &process, state);
		return;
	}
	process.uid = task_sample_owner(&rows->events.reader, sample);
	selected = selection_has(&processes->selection, rows, &process);
	if (!selected && follows_only_command(rows->snapshot))
		return;

	is_new = !row || row->birth != task_stat_field(&process, STAT_START_TICKS) ||
		 row->selected != selected;
	if (is_new)
		row = task_rows_add(rows, ROWS_PROCESS, sample->path.pid, &stat, sample->time_ns);
	else
		task_rows_visit(rows, ROWS_PROCESS, row, sample->time_ns);
	row->selected = selected;
	row->is_followed = sample->is_followed;
	process.row = row;
	remember(processes, &process, &stat, is_new);

	process.defers_memory =
		is_new ? postpones_memory(processes, &stat) : defers_memory(processes, row);
	task_events_fill(&rows->events, &process, FILL_ALL);
	if (process.defers_memory && is_new)
		processes->has_postponed = true;
	else if (process.defers_memory)
		levels_mark_old(&processes->levels, ROWS_PROCESS, row);
	processes->read++;
	processes->ran += row->ran;

	totals = threads_read(&processes->threads, &process);
	row->ran |= totals.any_ran;
	exit_accounting_update(&processes->exit_accounting, &process, &totals, is_new);
	if (is_new || rows->reads_everything)
		shared_memory_consider(&processes->shared_memory, &process);
}

/* A sleeper can be moved to another cgroup. The screen looks only for those that leave -G. */
static bool has_crossed_cgroups(struct processes *processes, const struct row *row)
{
	const struct target *target = processes->rows.snapshot->target;

	return target->cgroups.len && (row->selected || !processes->levels.request->max_age_ns) &&
	       selection_has_cgroup_of(&processes->rows, (struct task_path){ (pid_t)row->id }) !=
		       row->selected;
}

void processes_visit(void *context, const struct task_sample *sample)
{
	struct processes *processes = context;
	struct task_rows *rows = &processes->rows;
	struct row *row = task_rows_find(rows, ROWS_PROCESS, sample->path.pid);

	if (row && snapshot_has_visited(rows->snapshot, row))
		return;
	if (!row || !task_rows_are_live(rows) || rows->reads_everything ||
	    sample->runtime_ns != task_history(rows, ROWS_PROCESS, row)->runtime_ns ||
	    has_crossed_cgroups(processes, row)) {
		read_process(processes, row, sample);
		return;
	}
	row->is_followed |= sample->is_followed;
	snapshot_set_time(rows->snapshot, row, sample->time_ns);
	levels_keep(&processes->levels, ROWS_PROCESS, row, sample);
	threads_keep_sampled(&processes->threads, row, sample);
}

void processes_keep_followed(void *context, uint64_t time_ns)
{
	struct processes *processes = context;
	const struct snapshot *snapshot = processes->rows.snapshot;
	const struct rows *all = &snapshot->sets[ROWS_PROCESS].rows;

	refresh_cursor_advance(&processes->checked, all->slots.len, snapshot->interval_ns,
			       CHECK_EVERY_NS);
	rows_for_each(row, all) {
		if (!row->is_followed || snapshot_has_visited(snapshot, row) ||
		    refresh_cursor_has(&processes->checked, row_slot(all, row)) ||
		    has_crossed_cgroups(processes, row))
			continue;
		snapshot_set_time(snapshot, row, time_ns);
		levels_keep(&processes->levels, ROWS_PROCESS, row, NULL);
	}
}

void processes_end(struct processes *processes, const struct task_search *search)
{
	struct task_rows *rows = &processes->rows;

	threads_keep_sleeping(&processes->threads);
	snapshot_remove_unvisited(rows->snapshot, ROWS_THREAD);
	waits_end(&processes->threads.waits, search);
	shared_memory_find(&processes->shared_memory);

	exit_accounting_settle(&processes->exit_accounting);
	exited_read(&processes->exited);
	snapshot_remove_unvisited(rows->snapshot, ROWS_PROCESS);
	rows->finished_ns = task_sample_now();
}

bool processes_owe_memory(const struct processes *processes)
{
	return processes->has_postponed && processes->rows.snapshot->number > 1;
}

void processes_read_postponed(struct processes *processes)
{
	struct task_rows *rows = &processes->rows;
	struct row_set *set = task_set(rows, ROWS_PROCESS);
	struct task_stat unread = { 0 };

	kept_files_pause(&rows->events.reader.kept);
	rows_for_each(row, &set->rows) {
		struct task process = { set, row,
					task_sample_of_row(rows->snapshot, ROWS_PROCESS, row),
					&unread };

		if (!row->ended)
			task_events_fill(&rows->events, &process, FILL_UNREAD_MEMORY);
	}
	kept_files_resume(&rows->events.reader.kept);
	processes->has_postponed = false;
}
