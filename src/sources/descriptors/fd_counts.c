/* How many descriptors each process has, and may have. */
#include "sources/descriptors/descriptors.h"
#include "sources/descriptors/fd_pass.h"
#include "sources/files/find_number.h"
#include "sources/procfs/fd_table.h"
#include "sources/procfs/file_source.h"
#include "sources/procfs/task.h"

#include <errno.h>
#include <sys/stat.h>

enum {
	PART_COUNT,
	PART_LIMIT
};

/* clang-format off */
static const struct event_spec specs[] = {
	{ "task_fds", "FDS", EVENT_LEVEL, UNIT_COUNT, ON_PROCESS, PART_COUNT,
	  .description = "Open descriptors", .flags = EVENT_STEADY },
	{ "task_fd_limit", "FD-LIMIT", EVENT_LEVEL, UNIT_COUNT, ON_PROCESS, PART_LIMIT,
	  .description = "The soft limit on descriptors, as ulimit -n sets it", .flags = EVENT_NO_TOTAL },
};
/* clang-format on */

struct fd_counts {
	struct file_source file;
	struct fd_pass pass;
	VEC(uint64_t) counts; /* by slot: the count when the limit was last read */
};

struct sample {
	struct file_source *file;
	const struct request *request;
	int proc;
	const struct raw_column *counts; /* may be NULL */
	bool sizes_are_counts; /* of /proc/PID/fd, from Linux 6.2 on. Anyone may see those */
};

static off_t size_of_table(int proc, const char *process)
{
	AUTO_FREE char *path = xasprintf("%s/fd", process);
	struct stat status;

	return fstatat(proc, path, &status, 0) == 0 ? status.st_size : 0;
}

/* 0 is right for a kernel thread or a zombie, but not for a leader whose threads live on. */
static bool has_no_files(const struct sample *sample, pid_t pid)
{
	AUTO_CLOSE int directory = task_open(sample->proc, pid);
	struct task_stat stat;

	return task_read_stat(&stat, &sample->file->contents, directory) == KNOWN &&
	       (sample->sizes_are_counts ? !task_has_lost_leader(&stat) : !task_has_memory(&stat));
}

static struct reading read_count(const struct sample *sample, pid_t pid)
{
	AUTO_FREE char *name = xasprintf("%d", pid);
	struct reading count = {
		{ sample->sizes_are_counts ? size_of_table(sample->proc, name) : 0 }, KNOWN
	};
	AUTO_FD_TABLE struct fd_table table = { 0 };

	if (count.raw || has_no_files(sample, pid))
		return count;
	count.state = state_from_errno(fd_table_open(&table, sample->proc, pid));
	while (fd_table_next(&table))
		count.raw++;
	return count;
}

static struct reading read_limit(const struct sample *sample, pid_t pid)
{
	AUTO_CLOSE int directory = task_open(sample->proc, pid);
	struct buffer *limits = &sample->file->contents;
	int error = directory < 0 ? ESRCH : task_read_file(limits, directory, "", "limits");
	struct value limit;

	if (error || !limits->len)
		return (struct reading){ .state = state_from_errno(
						 task_error(directory, "", error ?: ESRCH)) };
	limit = find_number(limits->data, "Max open files", 1);
	if (limit.number < 0 || limit.number > INT_MAX)
		return (struct reading){ .state = UNKNOWN_UNREADABLE };
	return (struct reading){ { (uint64_t)limit.number }, limit.state };
}

/* Only a process itself opens and closes files, but prlimit can change a sleeper's limit. */
static bool is_due(const struct raw_column *column, const struct row *row,
		   const struct request *request)
{
	uint32_t slot = row_slot(column->rows, row);

	return row->ran || column->readings.at[slot].state == UNKNOWN_YET ||
	       (column->readings.at[slot].marks & MARK_OLD) ||
	       request_shows(request, ROWS_PROCESS, slot) ||
	       (event_drifts(column->spec) && !request->max_age_ns);
}

/* Returns whether the count differs from the one that was last noted. */
static bool note_count(struct fd_counts *self, const struct raw_column *counts, uint32_t slot)
{
	uint64_t before;

	vec_grow(&self->counts, slot + 1);
	before = self->counts.at[slot];
	self->counts.at[slot] = counts->readings.at[slot].raw;
	return self->counts.at[slot] != before;
}

static bool needs_reading(const struct raw_column *column, const struct row *row,
			  const struct request *request)
{
	return raw_column_wants(column, row) && (row->ended || is_due(column, row, request));
}

static struct reading count_of(struct fd_counts *self, const struct sample *sample,
			       const struct row *row, uint32_t slot)
{
	const struct fd_record *record = fd_pass_find(&self->pass, slot);

	if (record || row->is_kernel_thread)
		return (struct reading){ { record ? record->count : 0 }, KNOWN };
	return read_count(sample, (pid_t)row->id);
}

/*
 * The limit's file is slow to read. Where nothing sorts or filters by it, that of a process out of
 * view waits until the count has changed.
 */
static struct reading limit_of(struct fd_counts *self, const struct sample *sample,
			       const struct row *row, uint32_t slot, struct reading last)
{
	const struct fd_record *record = fd_pass_find(&self->pass, slot);
	bool may_differ = !sample->counts || note_count(self, sample->counts, slot);

	if (record)
		return (struct reading){ { record->limit }, KNOWN };
	if (may_differ || last.state == UNKNOWN_YET ||
	    request_needs(sample->request, ROWS_PROCESS, slot))
		return read_limit(sample, (pid_t)row->id);
	last.marks |= MARK_OLD;
	return last;
}

static void read_column(struct fd_counts *self, const struct sample *sample,
			struct raw_column *column)
{
	rows_for_each(row, column->rows) {
		uint32_t slot = row_slot(column->rows, row);
		struct reading reading;

		if (!needs_reading(column, row, sample->request))
			continue;
		if (row->ended)
			reading = (struct reading){ .state = UNKNOWN_INAPPLICABLE };
		else if (column->spec->part == PART_COUNT)
			reading = count_of(self, sample, row, slot);
		else
			reading = limit_of(self, sample, row, slot, column->readings.at[slot]);
		raw_column_store(column, slot, reading);
		if (reading.state == UNKNOWN_DENIED && !column->note)
			raw_column_explain_gaps(column, task_explain_denial());
	}
}

/* So that those that ran meanwhile are read when the rest is over. */
static void mark_old(struct raw_column *column)
{
	vec_for_each(slot, &column->rows->changed) {
		if (column->rows->slots.at[*slot].ran)
			raw_column_mark(column, *slot, MARK_OLD);
	}
}

static void read_all(struct fd_counts *self, struct raw_column *column,
		     const struct raw_column *counts, const struct request *request)
{
	const struct host *host = self->file.host;
	capability_set raised = privilege_raise(PRIVILEGE_INSPECT);
	AUTO_CLOSE int proc = host_open_directory(host, "/proc");
	struct sample sample = { &self->file, request, proc, counts,
				 host->is_procfs && size_of_table(proc, "self") };

	read_column(self, &sample, column);
	privilege_lower(raised);
}

static size_t count_due(const struct raw_column *column, const struct request *request)
{
	size_t due = 0;

	rows_for_each(row, column->rows)
		due += needs_reading(column, row, request);
	return due;
}

static void fd_counts_read(struct source *source, struct snapshot *snapshot,
			   const struct request *request)
{
	struct fd_counts *self = (struct fd_counts *)source;
	struct row_set *processes = &snapshot->sets[ROWS_PROCESS];
	struct raw_column *by_part[ARRAY_SIZE(specs)] = { 0 };
	size_t reads = 0;

	raw_columns_for_each(column, processes, source) {
		by_part[column->spec->part] = column;
		reads += column->rests ? 0 : count_due(column, request);
	}
	if (!row_set_has_columns(processes, source))
		hook_keep(&self->pass.hook, false);
	fd_pass_run(&self->pass, &processes->rows, reads);
	array_for_each(column, by_part) {
		if (*column && (*column)->rests)
			mark_old(*column);
		else if (*column)
			read_all(self, *column, by_part[PART_COUNT], request);
	}
	fd_pass_end(&self->pass);
}

static void fd_counts_free(struct source *source)
{
	struct fd_counts *self = (struct fd_counts *)source;

	hook_free(&self->pass.hook);
	vec_free(&self->counts);
	file_source_free(source);
}

void fd_counts_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = fd_counts_free,
		.read[PHASE_SLOW] = fd_counts_read,
	};
	struct source *source = file_source_register(events, host, sizeof(struct fd_counts), &ops);

	((struct fd_counts *)source)->pass.hook = (struct hook){ host, PROGRAM_FD_COUNTS };
	events_declare_yielding(events, source, specs, ARRAY_SIZE(specs));
}
