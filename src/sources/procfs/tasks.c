/*
 * Keeps the rows of processes.
 *
 * A process whose CPU clock has not moved has not run, so its counters stand
 * where they stood and its files are left alone. Only its levels can drift, as
 * when its pages are reclaimed: those are read when the row is shown or logged,
 * and otherwise in turn.
 */
#include "base/clock.h"
#include "privileges.h"
#include "sources/procfs/procfs.h"
#include "sources/procfs/scan.h"

#include <errno.h>
#include <fcntl.h>

/* No level of a row that is off the screen is older than this. */
#define FULL_PASS_NS (30 * NS_PER_SECOND)

static struct scan *scan_of(struct source *source)
{
	return (struct scan *)source;
}

/* A pid of -p means the process that had it first. */
static bool is_named(struct scan *scan, pid_t pid, uint64_t birth)
{
	const struct target *target = scan->snapshot->target;

	vec_grow(&scan->target_births, target->pids.len);
	for (size_t i = 0; i < target->pids.len; i++) {
		uint64_t *first = &scan->target_births.at[i];

		if (target->pids.at[i] != pid)
			continue;
		if (!*first && scan->snapshot->number == 1)
			*first = birth + 1;
		return *first == birth + 1;
	}
	return false;
}

/* evtop adopts the command's orphans, so its line of parents always leads there. */
static bool descends_from_command(struct scan *scan, pid_t pid, struct task_stat stat)
{
	const struct rows *processes = &scan->snapshot->sheets[ROWS_PROCESS].rows;

	if (pid == scan->snapshot->target->command && scan->snapshot->number == 1)
		scan->command_birth = stat.record.numbers[STAT_START_TICKS];
	while (stat.record.numbers[STAT_START_TICKS] >= scan->command_birth) {
		uint64_t parent = stat.record.numbers[STAT_PPID];
		const struct row *known = rows_find(processes, parent);
		AUTO_CLOSE int directory = -1;

		if (parent == (uint64_t)getpid())
			return !offspring_is_inherited(scan->snapshot->target->offspring, pid);
		if (known && snapshot_has(scan->snapshot, known))
			return known->selected;
		pid = (pid_t)parent;
		directory = scan_open_process(scan, parent);
		if (directory < 0 ||
		    task_read_stat(&stat, &scan->files.contents, directory, "") != KNOWN)
			break;
	}
	return false;
}

static bool is_selected(struct scan *scan, pid_t pid, const struct task *task)
{
	const struct target *target = scan->snapshot->target;

	/* A descendant stays one, even if it is read just as its parent ends. */
	if (target->command)
		return (task->row && task->row->selected &&
			task->row->birth == task->stat->record.numbers[STAT_START_TICKS]) ||
		       descends_from_command(scan, pid, *task->stat);
	return (!target->pids.len ||
		is_named(scan, pid, task->stat->record.numbers[STAT_START_TICKS])) &&
	       (!target->by_user || task->uid == target->user);
}

static bool follows_only_command(const struct scan *scan)
{
	return scan->snapshot->target->command && !scan->snapshot->sheets[ROWS_PROCESS].everyone;
}

/* For want of descriptors, say. The process stays, and is read again next time. */
static void keep_unread(struct scan *scan, struct row *row, enum value_state reason,
			uint64_t time_ns)
{
	struct sheet *processes = &scan->snapshot->sheets[ROWS_PROCESS];

	if (!row || reason == UNKNOWN_GONE || reason == UNKNOWN_DENIED)
		return;
	snapshot_touch(scan->snapshot, row, time_ns);
	*scan_memo(scan, ROWS_PROCESS, row) =
		(struct task_memo){ .progress = UINT64_MAX, .listed_in = scan->snapshot->number };
	tracks_for_each(track, processes, &scan->source)
		track_set_unknown(track, row_slot(&processes->rows, row), reason);
}

/* `row` is NULL for a process that has not been seen before. */
static void read_process(struct scan *scan, pid_t pid, struct row *row, uint64_t clock_ns,
			 uint64_t time_ns)
{
	AUTO_CLOSE int directory = scan_open_process(scan, pid);
	struct task_stat stat;
	struct task task = {
		.sheet = &scan->snapshot->sheets[ROWS_PROCESS],
		.row = row,
		.directory = directory,
		.prefix = "",
		.stat = &stat,
		.clock_ns = clock_ns,
		.uid = -1,
	};
	const uint64_t *numbers = stat.record.numbers;
	enum value_state state =
		directory < 0 ? state_from_errno(errno == ENOENT ? ESRCH : errno) :
				task_read_stat(&stat, &scan->files.contents, directory, "");
	uint64_t progress;
	bool selected, is_new;

	if (state != KNOWN) {
		keep_unread(scan, row, state, time_ns);
		return;
	}
	task_files_read_owner(&scan->files, directory, &task.uid);
	selected = is_selected(scan, pid, &task);
	if (!selected && follows_only_command(scan))
		return;
	progress = scan->host->is_live ? clock_ns :
					 numbers[STAT_USER_TICKS] + numbers[STAT_SYSTEM_TICKS];

	is_new = !row || row->birth != numbers[STAT_START_TICKS] || row->selected != selected;
	if (!is_new) {
		snapshot_touch(scan->snapshot, row, time_ns);
		row->ran = progress != scan_memo(scan, ROWS_PROCESS, row)->progress;
	} else {
		row = scan_add_row(scan, ROWS_PROCESS, pid, &stat, time_ns);
		row->selected = selected;
	}
	*scan_memo(scan, ROWS_PROCESS, row) =
		(struct task_memo){ .progress = progress, .listed_in = scan->snapshot->number };
	task.row = row;
	task_files_fill(&scan->files, &task, false);
	row->ran |= threads_read(scan, &task);
	ledger_update(scan, &task, is_new);
}

static void visit(struct scan *scan, pid_t pid, struct row *row)
{
	uint64_t clock_ns = 0, time_ns;

	/* This fails for an unused id and for a thread's, as well as for a process that is gone. */
	if (scan->host->is_live && !task_read_cpu_clock(pid, &clock_ns))
		return;
	time_ns = now_ns();
	if (!row || !scan->host->is_live || scan->read_everything ||
	    clock_ns != scan_memo(scan, ROWS_PROCESS, row)->progress) {
		read_process(scan, pid, row, clock_ns, time_ns);
		return;
	}
	snapshot_touch(scan->snapshot, row, time_ns);
	scan_sleeper(scan, ROWS_PROCESS, row);
}

static void visit_newcomers(struct scan *scan)
{
	struct sheet *processes = &scan->snapshot->sheets[ROWS_PROCESS];
	int error = newcomers_find(&scan->newcomers, scan->host, scan->proc,
				   scan->read_everything || !(scan->snapshot->for_screen ||
							      follows_only_command(scan)));
	AUTO_FREE char *note =
		error ? xasprintf("cannot list %s/proc: %s", scan->host->root, strerror(error)) :
			NULL;

	/* The command has not begun, so it has no descendants to look for. */
	if (scan->snapshot->number == 1 && follows_only_command(scan))
		scan->newcomers.pids.len = 0;
	vec_for_each(pid, &scan->newcomers.pids) {
		if (!rows_find(&processes->rows, *pid))
			visit(scan, *pid, NULL);
	}
	tracks_for_each(track, processes, &scan->source) {
		if (note)
			track_set_note(track, note);
	}
}

static void read_uptime(struct scan *scan)
{
	struct record record = { 0 };

	scan->previous_uptime_ticks = scan->uptime_ticks;
	if (scan->host->is_live) {
		scan->uptime_ticks = clock_ns(CLOCK_BOOTTIME) / NS_PER_TICK;
		return;
	}
	if (host_read(scan->host, &scan->files.contents, "/proc/uptime") == 0)
		record_parse(&record, scan->files.contents.data, 0, true);
	scan->uptime_ticks = record.numbers[0];
}

static void advance_rota(struct rota *rota, size_t slots, uint64_t interval_ns)
{
	if (rota->next >= (double)slots)
		rota->next = 0;
	rota->from = (size_t)rota->next;
	rota->next += (double)slots * (double)interval_ns / FULL_PASS_NS;
	rota->count = (size_t)rota->next - rota->from;
}

/* With hidepid, even pid 1 is missing. */
static bool proc_hides_processes(const struct scan *scan)
{
	return scan->host->is_procfs && faccessat(scan->proc, "1/stat", R_OK, AT_EACCESS) != 0;
}

/* Returns whether privilege was raised to see all of /proc. */
static bool begin(struct scan *scan, struct snapshot *snapshot)
{
	scan->snapshot = snapshot;
	scan->proc = host_open_directory(scan->host, "/proc");
	return host_raise(scan->host) ||
	       (proc_hides_processes(scan) && privilege_raise(PRIVILEGE_INSPECT));
}

static void end(struct scan *scan, bool raised)
{
	privilege_lower(raised);
	close_indirect(&scan->proc);
}

static void tasks_read(struct source *source, struct snapshot *snapshot)
{
	struct sheet *processes = &snapshot->sheets[ROWS_PROCESS];
	struct scan *scan = scan_of(source);
	bool raised, partial;

	if (!processes->wanted) {
		scan->uptime_ticks = 0;
		return;
	}
	raised = begin(scan, snapshot);
	partial = proc_hides_processes(scan);
	scan->read_everything = processes->expanded || snapshot->sheets[ROWS_THREAD].expanded;
	read_uptime(scan);
	for (enum row_kind kind = ROWS_PROCESS; kind <= ROWS_THREAD; kind++) {
		struct sheet *sheet = &snapshot->sheets[kind];

		sheet->rows.incomplete = partial;
		advance_rota(&scan->rotas[kind], sheet->rows.slots.len, snapshot->interval_ns);
		scan->drifts[kind] = false;
		tracks_for_each(track, sheet, source)
			scan->drifts[kind] |= task_event_drifts(track->spec);
	}

	if (snapshot->target->command && snapshot->number == 1)
		visit(scan, snapshot->target->command, NULL);
	if (snapshot->target->pids.len && !processes->everyone) {
		vec_for_each(pid, &snapshot->target->pids)
			visit(scan, *pid, rows_find(&processes->rows, *pid));
	} else {
		for (size_t slot = 0; slot < processes->rows.slots.len; slot++) {
			struct row *row = &processes->rows.slots.at[slot];

			if (row->serial && !snapshot_has(snapshot, row))
				visit(scan, (pid_t)row->id, row);
		}
		visit_newcomers(scan);
	}
	threads_keep_sleeping(scan);
	ledgers_settle(scan);
	end(scan, raised);
}

static void tasks_freshen(struct source *source, struct snapshot *snapshot)
{
	struct scan *scan = scan_of(source);
	bool raised = begin(scan, snapshot);

	for (enum row_kind kind = ROWS_PROCESS; kind <= ROWS_THREAD; kind++) {
		rows_for_each(row, &snapshot->sheets[kind].rows) {
			if (row->shown && scan_memo(scan, kind, row)->aged)
				scan_read_levels(scan, kind, row);
		}
	}
	end(scan, raised);
}

static bool tasks_find_literal(struct source *source, struct nearest *nearest, struct value *value)
{
	nearest_offer(nearest, "#cpu_clocks");
	*value = value_of(scan_of(source)->host->is_live);
	return strcasecmp(nearest->typed, "#cpu_clocks") == 0;
}

static void tasks_free(struct source *source)
{
	struct scan *scan = scan_of(source);

	task_files_free(&scan->files);
	newcomers_free(&scan->newcomers);
	vec_free(&scan->tids);
	vec_free(&scan->ledgers);
	array_for_each(memos, scan->memos)
		vec_free(memos);
	vec_free(&scan->target_births);
	free(scan);
}

void tasks_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = tasks_free,
		.read = tasks_read,
		.freshen = tasks_freshen,
		.find_literal = tasks_find_literal,
	};
	struct scan *scan = NEW(struct scan);

	scan->source.ops = &ops;
	scan->host = scan->files.host = host;
	scan->files.source = &scan->source;
	events_add_source(events, &scan->source);
	task_files_declare(events, &scan->source, host);
}
