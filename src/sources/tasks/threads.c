#include "sources/tasks/threads.h"

#include <fcntl.h>

/*
 * When a thread other than the leader calls exec, it takes over the leader's
 * id and start time, but keeps its own counts. Only their jump gives it away:
 * a thread cannot have run for longer than the interval, or than its whole process.
 */
static bool took_over_id(const struct task_rows *rows, const struct task *process,
			 const struct row *row, uint64_t growth_ns)
{
	uint64_t clock_ns = process->sample.runtime_ns;

	if (!task_rows_are_live(rows) || row->id != process->row->id)
		return false;
	if (growth_ns > now_ns() - row->time_ns + 100 * NS_PER_MS)
		return true;
	/* It may have gone on running since the process's clock was read. */
	if (growth_ns > clock_ns - process->previous_runtime_ns)
		task_read_cpu_clock(row->id, &clock_ns);
	return growth_ns > clock_ns - process->previous_runtime_ns;
}

/* Gives the thread its row, which is new unless the one that it has is of this very thread. */
static void visit_thread(struct task_rows *rows, const struct task *process, struct task *thread,
			 bool has_runtime)
{
	uint64_t growth_ns = thread->sample.runtime_ns - thread->previous_runtime_ns;
	struct task_path path = thread->sample.path;
	struct row *row = thread->row;

	if (row && row->birth == task_stat_field(thread, STAT_START_TICKS) &&
	    !(has_runtime && took_over_id(rows, process, row, growth_ns))) {
		task_rows_visit(rows, ROWS_THREAD, row, thread->sample.time_ns);
		row->ran = has_runtime ? growth_ns != 0 : process->row->ran;
		return;
	}
	thread->row = task_rows_add(rows, ROWS_THREAD, path.tid ?: path.pid, thread->stat,
				    thread->sample.time_ns);
	thread->row->parent = task_slot(rows, ROWS_PROCESS, process->row);
	thread->row->selected = process->row->selected;
}

static struct row *find_thread(struct task_rows *rows, const struct task *process, pid_t tid)
{
	struct row *row = task_rows_find(rows, ROWS_THREAD, tid);

	return row && row->parent == task_slot(rows, ROWS_PROCESS, process->row) &&
			       row->selected == process->row->selected ?
		       row :
		       NULL;
}

/*
 * A sample with no tid is of a process whose own files serve for its only thread.
 * Returns the thread's row, or NULL if it has ended.
 */
static struct row *read_thread(struct threads *threads, const struct task *process,
			       struct task_sample sample)
{
	struct task_rows *rows = threads->rows;
	struct task_stat own_stat;
	struct record schedstat;
	struct task thread = { task_set(rows, ROWS_THREAD),
			       find_thread(rows, process, sample.path.tid ?: sample.path.pid),
			       sample,
			       sample.path.tid ? &own_stat : process->stat,
			       &schedstat,
			       .uid = process->uid };
	struct reading waited;
	bool has_runtime;

	if (thread.row && snapshot_has_visited(rows->snapshot, thread.row))
		return thread.row;
	task_sample_schedstat(&rows->events.reader, &sample, &schedstat);
	has_runtime = schedstat.state == KNOWN && (schedstat.valid & FIELD(0));
	thread.sample.runtime_ns = has_runtime ? schedstat.numbers[0] : 0;
	if (thread.row)
		thread.previous_runtime_ns =
			task_history(rows, ROWS_THREAD, thread.row)->runtime_ns;
	if (thread.row && has_runtime && thread.sample.runtime_ns == thread.previous_runtime_ns &&
	    task_rows_are_live(rows) && !rows->reads_everything) {
		snapshot_set_time(rows->snapshot, thread.row, sample.time_ns);
		levels_keep(threads->levels, ROWS_THREAD, thread.row, sample.task ? &sample : NULL);
		return thread.row;
	}

	if (sample.path.tid && task_sample_stat(&rows->events.reader, &sample, &own_stat) != KNOWN)
		return NULL;
	visit_thread(rows, process, &thread, has_runtime);
	threads->ran += thread.row->ran;
	task_history(rows, ROWS_THREAD, thread.row)->runtime_ns = thread.sample.runtime_ns;
	if (sample.path.tid && task_rows_are_live(rows))
		task_keep_times_rising(task_history(rows, ROWS_THREAD, thread.row), &own_stat);
	/* Kernels that only imitate Linux, or keep no such statistics, give zeros. */
	if (has_runtime && !thread.sample.runtime_ns &&
	    task_stat_field(&thread, STAT_USER_TICKS) +
			    task_stat_field(&thread, STAT_SYSTEM_TICKS) >
		    1)
		schedstat.state = UNKNOWN_UNSUPPORTED;

	waited = waits_reading(&threads->waits, thread.row);
	task_events_fill(&rows->events, &thread, FILL_ALL);
	waits_take_thread(&threads->waits, &thread, waited);
	return thread.row;
}

static void read_from_proc(struct threads *threads, const struct task *process, pid_t tid,
			   struct thread_totals *totals)
{
	struct task_sample sample = { { process->sample.path.pid, tid }, task_sample_now() };

	active_threads_add(&threads->active, totals, read_thread(threads, process, sample));
}

/* Returns whether they account for all that the process has done, so the others have not run. */
static bool read_active(struct threads *threads, const struct task *process,
			struct thread_totals *totals)
{
	const struct active_list *list = active_threads_of(&threads->active, process->row);
	struct task_rows *rows = threads->rows;

	if (rows->reads_everything || !task_rows_are_live(rows) ||
	    list->threads != task_stat_field(process, STAT_THREADS))
		return false;
	totals->threads = list->threads - list->tids.len;
	totals->runtime_ns = list->runtime_ns;
	vec_for_each(tid, &list->tids) {
		const struct row *row = rows_find(&task_set(rows, ROWS_THREAD)->rows, *tid);

		if (!row)
			return false;
		totals->runtime_ns -= task_history(rows, ROWS_THREAD, row)->runtime_ns;
		read_from_proc(threads, process, *tid, totals);
	}
	return thread_totals_are_complete(totals, list, process->sample.path.pid);
}

static void read_listed(struct threads *threads, const struct task *process,
			struct thread_totals *totals)
{
	struct kept_files *kept = &threads->rows->events.reader.kept;
	AUTO_CLOSE int directory = task_open(kept->proc, process->sample.path.pid);

	kept_files_pause(kept);
	task_list(&threads->listed, directory, "task");
	vec_for_each(tid, &threads->listed)
		read_from_proc(threads, process, *tid, totals);
	kept_files_resume(kept);
}

/* A captured tree may have no directories for threads. */
static bool process_files_serve(const struct task_rows *rows, pid_t pid)
{
	const struct task_reader *reader = &rows->events.reader;
	AUTO_CLOSE int directory = -1;

	if (!task_events_need_thread_directory(&rows->events, task_set(rows, ROWS_THREAD)))
		return true;
	if (reader->host->is_procfs)
		return false;
	directory = task_open(reader->kept.proc, pid);
	return faccessat(directory, "task", F_OK, AT_EACCESS) != 0;
}

static void read_sampled(struct threads *threads, const struct task *process,
			 struct thread_totals *totals)
{
	const struct task_sample *sample = &process->sample;

	for (size_t i = 0; i < sample->thread_count; i++)
		active_threads_add(&threads->active, totals,
				   read_thread(threads, process, task_sample_of_thread(sample, i)));
	/* These cover the threads that were left out for not having run. */
	totals->threads = sample->task->threads;
	totals->proven_clock_ns = sample->runtime_ns;
	totals->runtime_ns = sample->runtime_ns - sample->process->ended_threads.runtime_ns;
}

static void read_all(struct threads *threads, const struct task *process,
		     struct thread_totals *totals)
{
	uint64_t count = task_stat_field(process, STAT_THREADS);
	pid_t pid = process->sample.path.pid;

	if (task_sample_has_all_threads(&process->sample)) {
		read_sampled(threads, process, totals);
	} else if (process->sample.task &&
		   active_threads_of(&threads->active, process->row)->threads == count) {
		read_sampled(threads, process, totals);
		task_history(threads->rows, ROWS_PROCESS, process->row)->listed_in = 0;
	} else if (count <= 1) {
		read_from_proc(threads, process, process_files_serve(threads->rows, pid) ? 0 : pid,
			       totals);
	} else if (read_active(threads, process, totals)) {
		task_history(threads->rows, ROWS_PROCESS, process->row)->listed_in = 0;
	} else {
		*totals = active_threads_begin(&threads->active);
		read_listed(threads, process, totals);
	}
}

struct thread_totals threads_read(struct threads *threads, const struct task *process)
{
	const struct row_set *set = task_set(threads->rows, ROWS_THREAD);
	struct thread_totals totals = active_threads_begin(&threads->active);

	if (set->wanted && (process->row->selected || set->everyone))
		read_all(threads, process, &totals);
	threads->files_read += active_threads_end(&threads->active, process, &totals);
	return totals;
}

/* Without levels to read, threads_keep_sleeping does this for less. */
void threads_keep_sampled(struct threads *threads, const struct row *process,
			  const struct task_sample *sample)
{
	struct task_rows *rows = threads->rows;

	if (!task_sample_has_all_threads(sample) || !threads->levels->drifting[ROWS_THREAD].len ||
	    !(process->selected || task_set(rows, ROWS_THREAD)->everyone))
		return;
	task_history(rows, ROWS_PROCESS, process)->listed_in = rows->snapshot->number;
	for (size_t i = 0; i < sample->thread_count; i++) {
		struct task_sample thread = task_sample_of_thread(sample, i);
		struct row *row = task_rows_find(rows, ROWS_THREAD, thread.path.tid);

		if (row) {
			snapshot_set_time(rows->snapshot, row, sample->time_ns);
			levels_keep(threads->levels, ROWS_THREAD, row, &thread);
		}
	}
}

void threads_keep_sleeping(struct threads *threads)
{
	const struct snapshot *snapshot = threads->rows->snapshot;
	const struct row_set *set = &snapshot->sets[ROWS_THREAD];

	rows_for_each(thread, &set->rows) {
		const struct row *process =
			&snapshot->sets[ROWS_PROCESS].rows.slots.at[thread->parent];

		if (!snapshot_has_visited(snapshot, thread) &&
		    snapshot_has_visited(snapshot, process) &&
		    (thread->selected || set->everyone) &&
		    task_history(threads->rows, ROWS_PROCESS, process)->listed_in !=
			    snapshot->number) {
			snapshot_set_time(snapshot, thread, process->time_ns);
			levels_keep(threads->levels, ROWS_THREAD, thread, NULL);
		}
	}
}

void threads_free(struct threads *threads)
{
	active_threads_free(&threads->active);
	waits_free(&threads->waits);
	vec_free(&threads->listed);
}
