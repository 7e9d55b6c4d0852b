/* Keeps the rows of threads. */
#include "base/clock.h"
#include "sources/procfs/scan.h"

#include <fcntl.h>

/*
 * When a thread other than the leader calls exec, it takes over the leader's
 * id and start time, but keeps its own counts. Only their jump gives it away.
 */
static bool took_over_id(const struct scan *scan, const struct row *row, uint64_t growth_ns)
{
	return scan->host->is_live && growth_ns > now_ns() - row->time_ns + 100 * NS_PER_MS;
}

/* `known_stat` is the process's, where that serves for its only thread. It and `seen` may be NULL.
 */
static bool read_thread(struct scan *scan, const struct task *process, pid_t tid,
			const char *prefix, const struct task_stat *known_stat,
			const struct sighting *seen)
{
	struct sheet *threads = &scan->snapshot->sheets[ROWS_THREAD];
	uint32_t parent = row_slot(&process->sheet->rows, process->row);
	struct row *row = rows_find(&threads->rows, tid);
	uint64_t time_ns = scan_time_ns(seen), progress, before = 0;
	struct record schedstat;
	struct task_stat own_stat;
	const struct task_stat *stat = known_stat ?: &own_stat;
	struct task_memo *memo;
	bool timed;

	if (seen)
		sighting_schedstat(seen, &schedstat);
	else
		task_files_read_schedstat(&scan->files, &schedstat, process->directory, prefix);
	timed = schedstat.state == KNOWN && (schedstat.valid & FIELD(0));
	progress = timed ? schedstat.numbers[0] : 0;
	scan->threads_runtime += progress;
	if (row && (row->parent != parent || row->selected != process->row->selected))
		row = NULL;
	if (row)
		before = scan_memo(scan, ROWS_THREAD, row)->progress;

	if (row && timed && progress == before && scan->host->is_live && !scan->read_everything) {
		snapshot_touch(scan->snapshot, row, time_ns);
		scan_sleeper(scan, ROWS_THREAD, row, seen);
		return false;
	}
	if (seen)
		sighting_stat(seen, &own_stat);
	else if (!known_stat && task_read_stat(&own_stat, &scan->files.contents, process->directory,
					       prefix) != KNOWN)
		return false;

	if (row && row->birth == stat->record.numbers[STAT_START_TICKS] &&
	    !(timed && took_over_id(scan, row, progress - before))) {
		snapshot_touch(scan->snapshot, row, time_ns);
		row->ran = timed ? progress != before : process->row->ran;
	} else {
		row = scan_add_row(scan, ROWS_THREAD, tid, stat, time_ns);
		row->parent = parent;
		row->selected = process->row->selected;
	}
	memo = scan_memo(scan, ROWS_THREAD, row);
	memo->progress = progress;
	memo->aged = false;
	if (!known_stat && scan->host->is_live)
		scan_keep_rising(memo, &own_stat);
	task_files_fill(&scan->files,
			&(struct task){ .sheet = threads,
					.row = row,
					.directory = process->directory,
					.prefix = prefix,
					.stat = stat,
					.schedstat = &schedstat,
					.seen = seen },
			false);
	return row->ran;
}

static bool read_sighted(struct scan *scan, const struct task *process)
{
	bool any_ran = false;

	for (size_t i = 0; i < process->seen->thread_count; i++) {
		struct sighting seen = sighting_of_thread(process->seen, i);
		char prefix[TASK_PREFIX_SIZE] = "";

		if (scan->needs_files)
			task_thread_prefix(prefix, (pid_t)seen.task->tid);
		any_ran |= read_thread(scan, process, (pid_t)seen.task->tid, prefix, NULL, &seen);
	}
	return any_ran;
}

bool threads_read(struct scan *scan, const struct task *process)
{
	const struct sheet *threads = &scan->snapshot->sheets[ROWS_THREAD];
	bool alone = process->stat->record.numbers[STAT_THREADS] <= 1, any_ran = false;
	pid_t pid = (pid_t)process->row->id;

	scan->threads_runtime = 0;
	if (!threads->wanted || !(process->row->selected || threads->everyone))
		return false;
	if (process->seen)
		return read_sighted(scan, process);
	if (alone &&
	    (!task_files_need_thread_directory(&scan->files, threads) ||
	     (!scan->host->is_procfs && faccessat(process->directory, "task", F_OK, AT_EACCESS))))
		return read_thread(scan, process, pid, "", process->stat, NULL);

	scan->tids.len = 0;
	if (alone)
		vec_push(&scan->tids, pid);
	else
		task_list(&scan->tids, process->directory, "task");
	vec_for_each(tid, &scan->tids) {
		char prefix[TASK_PREFIX_SIZE];

		task_thread_prefix(prefix, *tid);
		any_ran |= read_thread(scan, process, *tid, prefix, NULL, NULL);
	}
	return any_ran;
}

/* Without levels to read, threads_keep_sleeping does this for less. */
void threads_keep_sighted(struct scan *scan, const struct row *process, const struct sighting *seen)
{
	struct sheet *threads = &scan->snapshot->sheets[ROWS_THREAD];

	if (!scan->drifts[ROWS_THREAD] || !(process->selected || threads->everyone))
		return;
	scan_memo(scan, ROWS_PROCESS, process)->listed_in = scan->snapshot->number;
	for (size_t i = 0; i < seen->thread_count; i++) {
		struct sighting thread = sighting_of_thread(seen, i);
		struct row *row = rows_find(&threads->rows, thread.task->tid);

		if (row) {
			snapshot_touch(scan->snapshot, row, seen->time_ns);
			scan_sleeper(scan, ROWS_THREAD, row, &thread);
		}
	}
}

void threads_keep_sleeping(struct scan *scan)
{
	struct snapshot *snapshot = scan->snapshot;
	struct sheet *threads = &snapshot->sheets[ROWS_THREAD];

	if (!threads->wanted)
		return;
	rows_for_each(thread, &threads->rows) {
		const struct row *process =
			&snapshot->sheets[ROWS_PROCESS].rows.slots.at[thread->parent];

		if (snapshot_has(snapshot, process) && (thread->selected || threads->everyone) &&
		    scan_memo(scan, ROWS_PROCESS, process)->listed_in != snapshot->number) {
			snapshot_touch(snapshot, thread, process->time_ns);
			scan_sleeper(scan, ROWS_THREAD, thread, NULL);
		}
	}
}
