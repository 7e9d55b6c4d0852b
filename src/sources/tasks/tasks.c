/*
 * The source of the rows of processes and threads. Each sample is a scan, in three parts:
 *
 * - finding the processes, and which of them have run (find.h);
 * - reading a sample of each of those (task_sample.h), into its row (processes.h, threads.h);
 * - accounting for those that have ended (exit_accounting.h, exited.h).
 */
#include "sources/tasks/tasks.h"

#include "sources/tasks/processes.h"

#include <fcntl.h>

struct tasks {
	struct source source;
	struct task_finder *finders[4];
	struct task_search search;
	struct processes processes;
};

static struct tasks *tasks_of(struct source *source)
{
	return (struct tasks *)source;
}

static struct task_reader *reader_of(struct source *source)
{
	return &tasks_of(source)->processes.rows.events.reader;
}

/* With hidepid, even pid 1 is missing. */
static bool proc_hides_processes(const struct task_reader *reader)
{
	return reader->host->is_procfs &&
	       faccessat(reader->kept.proc, "1/stat", R_OK, AT_EACCESS) != 0;
}

/* Returns whether some processes stay hidden, even with privilege. */
static bool open_proc(struct task_reader *reader)
{
	reader->kept.proc = host_open_directory(reader->host, "/proc");
	if (!reader->host->root[0] && !proc_hides_processes(reader))
		return false;
	task_reader_raise(reader);
	return proc_hides_processes(reader);
}

static void close_proc(struct task_reader *reader)
{
	task_reader_lower(reader);
	close_indirect(&reader->kept.proc);
}

static void prepare_scan(struct task_rows *rows, bool hides)
{
	struct row_set *processes = task_set(rows, ROWS_PROCESS),
		       *threads = task_set(rows, ROWS_THREAD);
	struct task_reader *reader = &rows->events.reader;

	/* The CPU clock of a process that has just been hidden still answers. */
	rows->reads_everything =
		processes->expanded || threads->expanded || (hides && !processes->rows.incomplete);
	if (rows->reads_everything)
		reader->only_owner =
			reader->host->is_live && !privilege_is_held(PRIVILEGE_INSPECT) ? geteuid() :
											 (uid_t)-1;
	rows->snapshot->is_poor_baseline |= rows->reads_everything;
	processes->rows.incomplete = threads->rows.incomplete = hides ? INCOMPLETE_NOTE : NULL;

	/* So does a file that was open before hidepid was set. */
	if (hides)
		kept_files_free(&reader->kept);
	else
		reader->kept.room = reader->host->is_live && !rows->reads_everything ?
					    host_kept_descriptors() :
					    0;
}

static void rest_finders(struct tasks *tasks, size_t first)
{
	for (size_t i = first; i < ARRAY_SIZE(tasks->finders); i++) {
		if (tasks->finders[i]->rest)
			tasks->finders[i]->rest(tasks->finders[i]);
	}
}

static void find_processes(struct tasks *tasks, const struct request *request)
{
	struct task_search *search = &tasks->search;
	AUTO_FREE char *note = NULL;

	search->reads_everything = tasks->processes.rows.reads_everything;
	search->reads_all_levels = !request->max_age_ns;
	search->method = SCAN_BY_CLOCKS;
	search->runnable.len = 0;
	search->error = 0;
	array_for_each(finder, tasks->finders) {
		if ((*finder)->find(*finder, search)) {
			rest_finders(tasks, finder + 1 - tasks->finders);
			break;
		}
	}
	search->files_read = tasks->processes.read + tasks->processes.threads.files_read;
	search->threads_ran = MAX(tasks->processes.ran, tasks->processes.threads.ran);
	if (!search->error)
		return;
	note = xasprintf("cannot list %s/proc: %s", search->reader->host->root,
			 strerror(search->error));
	raw_columns_for_each(column, &search->snapshot->sets[ROWS_PROCESS], &tasks->source)
		raw_column_explain_gaps(column, note);
}

static void tasks_read(struct source *source, struct snapshot *snapshot,
		       const struct request *request)
{
	struct processes *processes = &tasks_of(source)->processes;
	struct task_reader *reader = reader_of(source);

	tasks_of(source)->search.snapshot = processes->rows.snapshot = snapshot;
	exited_begin(&processes->exited);
	if (!snapshot->sets[ROWS_PROCESS].wanted) {
		processes->rows.uptime_ticks = processes->rows.finished_ns = 0;
		kept_files_free(&reader->kept);
		rest_finders(tasks_of(source), 0);
		return;
	}

	prepare_scan(&processes->rows, open_proc(reader));
	processes_begin(processes, request);
	find_processes(tasks_of(source), request);
	processes_end(processes, &tasks_of(source)->search);
	kept_files_sweep(&reader->kept);
	close_proc(reader);
}

static void tasks_read_postponed(struct source *source, struct snapshot *snapshot,
				 const struct request *request)
{
	if (!processes_owe_memory(&tasks_of(source)->processes))
		return;
	open_proc(reader_of(source));
	processes_read_postponed(&tasks_of(source)->processes);
	close_proc(reader_of(source));
}

static void tasks_refresh_visible(struct source *source, struct snapshot *snapshot,
				  const struct request *request)
{
	open_proc(reader_of(source));
	levels_refresh_visible(&tasks_of(source)->processes.levels);
	close_proc(reader_of(source));
}

static struct availability tasks_availability(struct source *source, const struct event_spec *spec)
{
	return (struct availability){ .exists = spec->part != PART_EXITS ||
						hook_loads(
							&tasks_of(source)->processes.exited.hook) };
}

static void tasks_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	const struct host *host = reader_of(source)->host;

	diagnosis_add_event(diagnosis, "processes", "comm");
	diagnosis_add_denied(diagnosis, "other users' processes",
			     diagnosis->snapshot->sets[ROWS_PROCESS].rows.incomplete ?
				     "/proc is mounted with hidepid" :
				     NULL);
	diagnosis_add_event(diagnosis, "runqueue wait per task (task_ events)", "task_wait");
	diagnosis_add_event(diagnosis, "I/O per task (io_ events)", "io_read_bytes");
	hook_diagnose(diagnosis, host, PROGRAM_TASK_ITER, "BPF: the fast task scan");
	hook_diagnose(diagnosis, host, PROGRAM_TASK_RUNS, "BPF: scanning only the tasks that ran");
	hook_diagnose(diagnosis, host, PROGRAM_EXITS, "BPF: short-lived processes");
	hook_diagnose(diagnosis, host, PROGRAM_EXIT_CGROUPS, "BPF: the cgroups that they end in");
}

static void tasks_free(struct source *source)
{
	struct tasks *tasks = tasks_of(source);

	processes_free(&tasks->processes);
	vec_free(&tasks->search.runnable);
	array_for_each(finder, tasks->finders) {
		if ((*finder)->release)
			(*finder)->release(*finder);
		free(*finder);
	}
	free(tasks);
}

struct task_search *tasks_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = tasks_free,
		.read[PHASE_TASK_ROWS] = tasks_read,
		.read[PHASE_SLOW] = tasks_read_postponed,
		.refresh_visible = tasks_refresh_visible,
		.availability = tasks_availability,
		.diagnose = tasks_diagnose,
	};
	struct task_finder *iterator = iterator_finder_new(host);
	struct tasks *tasks = NEW(struct tasks);

	*tasks = (struct tasks){
		{ &ops },
		{ named_finder_new(), iterator, known_finder_new(), new_pids_finder_new(host) },
		{ reader_of(&tasks->source), NULL, processes_visit, processes_keep_followed,
		  &tasks->processes },
	};
	processes_init(&tasks->processes, &tasks->source, host, iterator);
	events_add_source(events, &tasks->source);
	task_events_declare(events, &tasks->source, host);
	return &tasks->search;
}
