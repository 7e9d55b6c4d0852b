#include "sources/tasks/task_events.h"

#include <pwd.h>

#define STATM(name, title, position, text)                                                     \
	{                                                                                      \
		name, title, EVENT_LEVEL, UNIT_BYTES, ON_PROCESS, PART_STATM, FIELD(position), \
			.description = (text)                                                  \
	}

/*
 * What is declared for threads alone is summed for a process. Its own schedstat
 * and status describe only the leader. Its io has the threads that have ended,
 * but also jumps when it reaps a child, and the sum then serves.
 */
/* clang-format off */
static const struct event_spec specs[] = {
	{ "comm", "COMMAND", EVENT_PROPERTY, UNIT_TEXT, ON_TASKS, PART_COMM,
	  .description = "The task's short name", .flags = EVENT_STEADY },
	{ "state", "S", EVENT_PROPERTY, UNIT_TEXT, ON_TASKS, PART_STATE,
	  .description = "R running, S sleeping, D uninterruptible, I idle, T stopped, Z zombie, X ended",
	  .flags = EVENT_CHANGING_TEXT },
	{ "user", "USER", EVENT_PROPERTY, UNIT_TEXT, ON_PROCESS, PART_USER,
	  .description = "The effective user's name", .flags = EVENT_STEADY },
	{ "uid", "UID", EVENT_PROPERTY, UNIT_ID, ON_PROCESS, PART_UID, FIELD(0),
	  .description = "The effective user's id", .flags = EVENT_STEADY },
	{ "cgroup", "CGROUP", EVENT_PROPERTY, UNIT_TEXT, ON_PROCESS, PART_CGROUP,
	  .description = "The process's control group", .flags = EVENT_PATH },
	{ "ppid", "PPID", EVENT_PROPERTY, UNIT_ID, ON_PROCESS, PART_STAT, FIELD(STAT_PPID),
	  .description = "The parent's process id" },
	{ "nice", "NI", EVENT_PROPERTY, UNIT_ID, ON_TASKS, PART_STAT, FIELD(STAT_NICE),
	  .description = "Nice value, from -20 (favoured) to 19" },
	{ "priority", "PR", EVENT_PROPERTY, UNIT_ID, ON_TASKS, PART_STAT, FIELD(STAT_PRIORITY),
	  .description = "The scheduler's priority; negative for real-time tasks" },
	{ "last_cpu", "LAST-CPU", EVENT_PROPERTY, UNIT_ID, ON_TASKS, PART_STAT, FIELD(STAT_LAST_CPU),
	  .description = "The CPU that the task last ran on", .flags = EVENT_STEADY },
	{ "threads", "THR", EVENT_LEVEL, UNIT_COUNT, ON_PROCESS, PART_STAT, FIELD(STAT_THREADS),
	  .description = "Threads", .flags = EVENT_STEADY },
	{ "zombies", "ZOMBIES", EVENT_LEVEL, UNIT_COUNT, ON_PROCESS, PART_STAT, FIELD(STAT_IS_ZOMBIE),
	  .description = "Processes that have ended and wait to be reaped", .flags = EVENT_STEADY },
	{ "processes_ended", "ENDED", EVENT_COUNTER, UNIT_COUNT, ON_PROCESS, PART_EXITS, FIELD(0),
	  .description = "Processes that ended during the interval" },
	{ "user_time", "USER", EVENT_COUNTER, UNIT_SECONDS, ON_TASKS, PART_STAT,
	  FIELD(STAT_USER_TICKS), .description = "CPU time in user mode", .scale = TICK_SECONDS },
	{ "system_time", "SYS", EVENT_COUNTER, UNIT_SECONDS, ON_TASKS, PART_STAT,
	  FIELD(STAT_SYSTEM_TICKS), .description = "CPU time in the kernel", .scale = TICK_SECONDS },
	{ "task_total_time", "TIME", EVENT_LEVEL, UNIT_SECONDS, ON_TASKS, PART_STAT,
	  FIELD(STAT_USER_TICKS) | FIELD(STAT_SYSTEM_TICKS),
	  .description = "CPU time since the task began", .flags = EVENT_STEADY, .scale = TICK_SECONDS },
	{ "task_faults_minor", "MINFLT", EVENT_COUNTER, UNIT_COUNT, ON_TASKS, PART_STAT,
	  FIELD(STAT_MINOR_FAULTS), .description = "Page faults that needed no I/O" },
	{ "task_faults_major", "MAJFLT", EVENT_COUNTER, UNIT_COUNT, ON_TASKS, PART_STAT,
	  FIELD(STAT_MAJOR_FAULTS), .description = "Page faults that waited for I/O" },
	{ "task_runtime", "RAN", EVENT_COUNTER, UNIT_NANOSECONDS, ON_THREAD, PART_SCHEDSTAT, FIELD(0),
	  .description = "Time on a CPU", .of_cgroup = "cgroup_cpu_time" },
	{ "task_wait", "WAITED", EVENT_COUNTER, UNIT_NANOSECONDS, ON_THREAD, PART_SCHEDSTAT, FIELD(1),
	  .description = "Time ready to run but waiting for a CPU",
	  .flags = EVENT_FOLLOWS_CPU },
	{ "task_timeslices", "SLICES", EVENT_COUNTER, UNIT_COUNT, ON_THREAD, PART_SCHEDSTAT, FIELD(2),
	  .description = "Times that the task was given a CPU", .flags = EVENT_FOLLOWS_CPU },
	{ "task_switches_voluntary", "VCSW", EVENT_COUNTER, UNIT_COUNT, ON_THREAD, PART_STATUS, FIELD(0),
	  .description = "Times that the task went to sleep",
	  .flags = EVENT_FOLLOWS_CPU },
	{ "task_switches_forced", "ICSW", EVENT_COUNTER, UNIT_COUNT, ON_THREAD, PART_STATUS, FIELD(1),
	  .description = "Times that the task was preempted",
	  .flags = EVENT_FOLLOWS_CPU },
	{ "io_read_bytes", "READ", EVENT_COUNTER, UNIT_BYTES, ON_THREAD, PART_IO, FIELD(0),
	  .description = "Bytes fetched from storage",
	  .of_all_threads = "all_threads_read_bytes" },
	{ "io_write_bytes", "WRITTEN", EVENT_COUNTER, UNIT_BYTES, ON_THREAD, PART_IO, FIELD(1),
	  .description = "Bytes sent to storage, or dirtied for it",
	  .of_all_threads = "all_threads_write_bytes" },
	{ "all_threads_read_bytes", "READ", EVENT_COUNTER, UNIT_BYTES, ON_PROCESS, PART_PROCESS_IO,
	  FIELD(0),
	  .description = "The kernel's own sum behind io_read_bytes; unknown when a child is reaped" },
	{ "all_threads_write_bytes", "WRITTEN", EVENT_COUNTER, UNIT_BYTES, ON_PROCESS, PART_PROCESS_IO,
	  FIELD(1),
	  .description = "The kernel's own sum behind io_write_bytes; unknown when a child is reaped" },
	STATM("memory_size", "VIRT", 0, "Address space, resident or not"),
	STATM("memory_resident", "RES", 1, "Resident memory, from the kernel's quick counters"),
	STATM("memory_shared", "SHR", 2, "Resident memory that is backed by files or shared memory"),
	STATM("memory_text", "CODE", 3, "Address space of the program's code"),
	STATM("memory_data", "DATA", 5, "Address space of data and stack"),
};

/* Unlike a sum of threads, the process's CPU clock includes those that have ended. */
static const struct event_spec runtime_from_clock = {
	"task_runtime", "RAN", EVENT_COUNTER, UNIT_NANOSECONDS, ON_PROCESS, PART_CLOCK, FIELD(0),
	.description = "Time on a CPU", .marks = MARK_ESTIMATE | MARK_PARTIAL,
};

static const struct event_spec yielding_specs[] = {
	{ "reaped_time", "REAPED", EVENT_COUNTER, UNIT_SECONDS, ON_PROCESS, PART_STAT,
	  FIELD(STAT_REAPED_USER_TICKS) | FIELD(STAT_REAPED_SYSTEM_TICKS), .scale = TICK_SECONDS,
	  .description = "All the CPU time of the children that it reaped during the interval" },
	{ "kernel_thread", "KTHREAD", EVENT_PROPERTY, UNIT_ID, ON_PROCESS, PART_KERNEL_THREAD, FIELD(0),
	  .description = "1 for a thread of the kernel, and 0 for a program", .flags = EVENT_STEADY },
};
/* clang-format on */

void task_events_declare(struct events *events, struct source *source, const struct host *host)
{
	events_declare(events, source, specs, ARRAY_SIZE(specs));
	events_declare_yielding(events, source, yielding_specs, ARRAY_SIZE(yielding_specs));
	if (host->is_live)
		events_declare(events, source, &runtime_from_clock, 1);
}

void task_events_free(struct task_events *events)
{
	task_reader_free(&events->reader);
	idmap_free(&events->name_by_uid);
	strings_free(&events->user_names);
}

bool task_events_need_thread_directory(const struct task_events *events,
				       const struct row_set *threads)
{
	raw_columns_for_each(column, threads, events->source) {
		if ((column->spec->part == PART_IO && !events->reader.host->is_procfs) ||
		    (column->spec->part == PART_STAT && column->spec->type != EVENT_PROPERTY))
			return true;
	}
	return false;
}

static const char *user_name(struct task_events *events, uid_t uid)
{
	uint32_t index = idmap_get(&events->name_by_uid, uid);

	if (index == NO_INDEX) {
		struct passwd entry, *found = NULL;
		bool was_raised = events->reader.is_raised;
		char space[4096];

		/* The lookup can run other people's modules. */
		task_reader_lower(&events->reader);
		getpwuid_r(uid, &entry, space, sizeof(space), &found);
		if (was_raised)
			task_reader_raise(&events->reader);
		index = events->user_names.len;
		idmap_put(&events->name_by_uid, uid, index);
		vec_push(&events->user_names,
			 found ? xstrdup(found->pw_name) : xasprintf("%u", uid));
	}
	return events->user_names.at[index];
}

/* Where a process's other files serve for its only thread, its io does not: that has children's. */
static void read_thread_io(struct task_events *events, struct record *record,
			   const struct task *task)
{
	struct task_sample own = task->sample;

	if (!own.path.tid && events->reader.host->is_procfs)
		own.path.tid = own.path.pid;
	task_sample_io(&events->reader, &own, task->uid, record);
}

/* A captured tree can come from a machine with other pages; stat has the size in bytes. */
static uint64_t page_size(const struct task_events *events, const struct task *task, uint64_t pages)
{
	uint64_t bytes = task->stat->record.numbers[STAT_VIRTUAL_BYTES];

	if (!events->reader.host->is_procfs && pages && bytes % pages == 0 &&
	    bytes / pages >= 4096 && powerof2(bytes / pages))
		return bytes / pages;
	return getpagesize();
}

struct task_path task_live_path(const struct task_events *events, const struct task *task)
{
	struct task_path path = task->sample.path;

	if (task_has_lost_leader(task->stat)) {
		AUTO_CLOSE int directory = task_open(events->reader.kept.proc, path.pid);

		path.tid = task_other_thread(directory, path.pid);
	}
	return path;
}

static void read_statm(struct task_events *events, struct record *record, const struct task *task)
{
	uint64_t size;

	if (task->row->shares_memory) {
		record->state = UNKNOWN_INAPPLICABLE;
		return;
	}
	task_reader_read(&events->reader, task_live_path(events, task), FILE_STATM, record);
	if (record->state != KNOWN)
		return;
	record_parse(record, record->text, 0, true);
	size = page_size(events, task, record->valid & FIELD(0) ? record->numbers[0] : 0);
	for (unsigned int i = 0; record->valid & FIELD(i) && i + 1 < RECORD_MAX_FIELDS; i++)
		record->numbers[i] *= size;
}

static void read_cgroup(struct task_events *events, struct record *record, const struct task *task)
{
	record->text = task->last_cgroup;
	if (record->text)
		return;
	task_reader_read(&events->reader, task_live_path(events, task), FILE_CGROUP, record);
	record->text = task_cgroup_path(events->reader.contents.data);
	if (record->state == KNOWN && !record->text)
		record->state = UNKNOWN_UNSUPPORTED;
}

/* Returns the part's record. For a text, that is in its `text`. */
static const struct record *read_part(struct task_events *events, const struct task *task,
				      enum task_part part, struct record *record)
{
	record->state = KNOWN;
	record->valid = FIELD(0);
	switch (part) {
	case PART_STAT:
		return &task->stat->record;
	case PART_SCHEDSTAT:
		return task->schedstat;
	case PART_COMM:
		record->text = task_sample_name(&events->reader, &task->sample, task->stat);
		break;
	case PART_STATE:
		record->text = task->stat->state;
		break;
	case PART_KERNEL_THREAD:
		record->numbers[0] = !!(task_stat_field(task, STAT_FLAGS) & PF_KTHREAD);
		break;
	case PART_EXITS:
		record->state = events->exit_hook->state ? KNOWN : events->exit_hook->failure;
		record->numbers[0] = task->row->exits;
		break;
	case PART_STATUS:
		task_sample_switches(&events->reader, &task->sample, record);
		break;
	case PART_IO:
		read_thread_io(events, record, task);
		break;
	case PART_PROCESS_IO:
		task_sample_io(&events->reader, &task->sample, task->uid, record);
		break;
	case PART_STATM:
		read_statm(events, record, task);
		break;
	case PART_CGROUP:
		read_cgroup(events, record, task);
		break;
	case PART_UID:
	case PART_USER:
		record->state = task->uid == (uid_t)-1 ? UNKNOWN_UNREADABLE : KNOWN;
		record->numbers[0] = task->uid;
		record->text = part == PART_USER ? user_name(events, task->uid) : NULL;
		break;
	default:
		record->numbers[0] = task->sample.runtime_ns;
	}
	return record;
}

static const char *note_for(const struct task_events *events, enum task_part part,
			    enum value_state state)
{
	if (part == PART_EXITS)
		return events->exit_hook->reason;
	if (state == UNKNOWN_DENIED)
		return task_explain_denial();
	if (state == UNKNOWN_UNSUPPORTED && (part == PART_IO || part == PART_PROCESS_IO))
		return "this kernel does not account I/O to tasks (CONFIG_TASK_IO_ACCOUNTING)";
	if (state == UNKNOWN_UNSUPPORTED && part == PART_SCHEDSTAT)
		return "this kernel keeps no scheduler statistics for tasks (CONFIG_SCHED_INFO)";
	return NULL;
}

/* Whether what is left of a task that has ended has this event. */
static bool outlasts(const struct event_spec *spec, const struct task *task)
{
	if (spec->part == PART_STAT)
		return !(spec->fields & ~task->stat->record.valid);
	if (spec->part == PART_COMM || spec->part == PART_CLOCK)
		return true;
	if (spec->part == PART_KERNEL_THREAD)
		return task->stat->record.valid & FIELD(STAT_FLAGS);
	if (spec->part == PART_CGROUP)
		return task->last_cgroup;
	return task->row->exits && spec->part != PART_STATM && spec->part != PART_PROCESS_IO;
}

static bool keeps_cgroup(const struct raw_column *column, const struct task *task)
{
	return column->spec->part == PART_CGROUP && !task->row->ended && task_is_exiting(task) &&
	       column->readings.at[row_slot(column->rows, task->row)].state == KNOWN;
}

static bool is_among(enum task_fill which, const struct raw_column *column, const struct row *row)
{
	if (which == FILL_UNREAD_MEMORY)
		return column->spec->part == PART_STATM &&
		       column->readings.at[row_slot(column->rows, row)].state == UNKNOWN_YET;
	return which == FILL_ALL || event_drifts(column->spec);
}

static bool is_due(const struct raw_column *column, const struct task *task, enum task_fill which)
{
	return raw_column_wants(column, task->row) && is_among(which, column, task->row) &&
	       !(task->defers_memory && column->spec->part == PART_STATM) &&
	       !keeps_cgroup(column, task) && (!task->row->ended || outlasts(column->spec, task));
}

/* The columns that are to be filled in from one part. */
struct due {
	size_t count;
	struct raw_column *columns[ARRAY_SIZE(specs)];
};

static void fill_part(struct task_events *events, const struct task *task, enum task_part part,
		      const struct due *due)
{
	uint32_t slot = row_slot(&task->set->rows, task->row);
	struct record own;
	const struct record *record = read_part(events, task, part, &own);

	for (size_t i = 0; i < due->count; i++) {
		struct raw_column *column = due->columns[i];

		if (column->spec->unit == UNIT_TEXT && record->state == KNOWN)
			raw_column_set_text(column, slot, record->text);
		else
			record_store(record, column, slot);
		if (record->state != KNOWN && !column->note)
			raw_column_explain_gaps(column, note_for(events, part, record->state));
	}
}

/*
 * Reaping a child adds its I/O to the parent's io, and its faults to the parent's stat.
 * So if those have moved by the time that io has been read, counting starts again.
 */
static void restart_io_if_reaped(struct task_events *events, const struct task *task,
				 const struct due *due)
{
	struct task in_proc = *task;
	struct task_stat now;

	if (task_sample_stat(&events->reader, &task->sample, &now) == KNOWN) {
		uint32_t faults = now.record.numbers[STAT_REAPED_MINOR_FAULTS];

		if (faults == *task->reaped_faults)
			return;
		*task->reaped_faults = faults;
		/* Unlike the iterator, the file waits for a reaping that is under way. */
		in_proc.sample = (struct task_sample){ task->sample.path };
		fill_part(events, &in_proc, PART_PROCESS_IO, due);
	}
	for (size_t i = 0; i < due->count; i++)
		raw_column_mark(due->columns[i], row_slot(&task->set->rows, task->row),
				MARK_RESTARTED);
}

/* It rises whenever one of them does. */
static uint64_t sum_of_process_io(const struct task *task, const struct due *due)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < due->count; i++) {
		const struct reading *reading =
			&due->columns[i]->readings.at[row_slot(&task->set->rows, task->row)];

		sum += reading->state == KNOWN ? reading->raw : 0;
	}
	return sum;
}

static void fill_process_io(struct task_events *events, const struct task *task,
			    const struct due *due)
{
	uint64_t before = sum_of_process_io(task, due);

	fill_part(events, task, PART_PROCESS_IO, due);
	/* Then the children that were reaped before its stat was read have added nothing. */
	if (!task->sample.task && sum_of_process_io(task, due) == before)
		*task->reaped_faults = task_stat_field(task, STAT_REAPED_MINOR_FAULTS);
	else
		restart_io_if_reaped(events, task, due);
}

void task_events_fill(struct task_events *events, const struct task *task, enum task_fill which)
{
	struct due by_part[TASK_PARTS];

	array_for_each(due, by_part)
		due->count = 0;
	task->row->is_old = false;
	raw_columns_for_each(column, task->set, events->source) {
		struct due *due = &by_part[column->spec->part];

		if (is_due(column, task, which))
			due->columns[due->count++] = column;
		/* A process stays in its cgroup, so that its last counts go there. */
		else if (task->row->ended &&
			 (column->spec->part != PART_CGROUP || row_is_exited_group(task->row)))
			raw_column_set_unknown(column, row_slot(&task->set->rows, task->row),
					       UNKNOWN_INAPPLICABLE);
	}
	for (enum task_part part = 0; part < TASK_PARTS; part++) {
		if (by_part[part].count && part != PART_PROCESS_IO)
			fill_part(events, task, part, &by_part[part]);
	}
	if (by_part[PART_PROCESS_IO].count)
		fill_process_io(events, task, &by_part[PART_PROCESS_IO]);
}
