#include "sources/tasks/slow_files.h"

#include "base/clock.h"
#include "base/label.h"
#include "base/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#define STUCK_NS (2 * NS_PER_SECOND)

/* When reads are spread out: how old a value may get, if its process has run and if it has not. */
#define RAN_MAX_AGE_NS (3 * NS_PER_SECOND)
#define MAX_AGE_NS (30 * NS_PER_SECOND)
/* When they are, a huge process is held up for one part in this many at most. */
#define DUTY_DIVISOR 20
/* Reads that are quicker than this hold nobody up. */
#define QUICK_NS (2 * NS_PER_MS)

#define NO_HELPER_NOTE \
	"no thread can be started to read it; raise the limit on processes or on memory"

/* One for each process, used again at each reading. */
struct read {
	struct job job;
	const struct slow_file *file;
	const char *root; /* a label */
	uint64_t pid, birth;

	/* The helper's while the job is busy. */
	uint64_t cost_ns;
	struct reading *readings;

	/* The source's. */
	uint32_t serial;
	uint64_t submitted_ns;
	uint64_t stored_in; /* the number of the sample */
	bool ran_since, in_flight;
};

struct slow_source {
	struct source source;
	const struct slow_file *file;
	const char *root; /* a label */
	struct pool *pool;
	bool has_helper;
	const struct request *request; /* of the current sample */
	VEC(struct read *) reads; /* by slot */
};

static void read_fail(struct read *read, enum value_state reason)
{
	for (size_t i = 0; i < read->file->spec_count; i++)
		read->readings[i].state = reason;
}

static int read_contents(const struct read *read, struct buffer *contents, int directory,
			 const struct task_stat *stat)
{
	pid_t tid = task_has_lost_leader(stat) ? task_other_thread(directory, (pid_t)read->pid) : 0;
	char prefix[TASK_PREFIX_SIZE] = "", path[TASK_PREFIX_SIZE + NAME_MAX];
	int error = ESRCH;

	if (tid)
		task_thread_prefix(prefix, tid);
	stpcpy(stpcpy(path, prefix), read->file->name);
	/* The file binds to an address space when it is opened, and an exec can take that away. */
	for (int attempt = 0; attempt < 2 && error == ESRCH; attempt++)
		error = buffer_read_file(contents, directory, path, read->file->limit,
					 READ_ONE_RECORD);
	return error == EFBIG ? 0 : task_error(directory, prefix, error);
}

static enum value_state read_and_parse(struct read *read)
{
	AUTO_BUFFER struct buffer contents = { 0 };
	AUTO_CLOSE int directory = -1;
	struct task_stat stat;
	char path[PATH_MAX];
	int error = 0;

	snprintf(path, sizeof(path), "%s/proc/%" PRIu64, read->root, read->pid);
	directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return state_from_errno(errno == ENOENT ? ESRCH : errno);
	if (task_read_stat(&stat, &contents, directory) != KNOWN)
		return stat.record.state;
	if (stat.record.numbers[STAT_START_TICKS] != read->birth)
		return UNKNOWN_GONE;
	if (task_has_memory(&stat))
		error = read_contents(read, &contents, directory, &stat);
	if (!error)
		read->file->parse(read->readings, task_has_memory(&stat) ? &contents : NULL, &stat);
	return state_from_errno(error);
}

static void read_run(struct job *job)
{
	struct read *read = (struct read *)job;
	uint64_t start = now_ns();
	capability_set raised = privilege_raise(read->file->privilege);
	enum value_state state = read_and_parse(read);

	privilege_lower(raised);
	if (state != KNOWN)
		read_fail(read, state);
	read->cost_ns = now_ns() - start;
}

static void read_free(struct job *job)
{
	struct read *read = (struct read *)job;

	for (size_t i = 0; i < read->file->spec_count; i++) {
		if (read->file->specs[i].unit == UNIT_TEXT)
			read->readings[i].text = label_replace(read->readings[i].text, NULL);
	}
	label_share(&read->root, NULL);
	free(read->readings);
	free(read);
}

static void forget(struct slow_source *slow, size_t slot)
{
	if (slow->reads.at[slot])
		pool_abandon(slow->pool, &slow->reads.at[slot]->job);
	slow->reads.at[slot] = NULL;
}

static struct read *read_for(struct slow_source *slow, const struct row *row, size_t slot)
{
	struct read *read = slow->reads.at[slot];

	if (read && read->serial == row->serial)
		return read;
	forget(slow, slot);
	read = slow->reads.at[slot] = NEW(struct read);
	read->file = slow->file;
	label_share(&read->root, slow->root);
	read->pid = row->id;
	read->birth = row->birth;
	read->serial = row->serial;
	read->readings = xcalloc(slow->file->spec_count, sizeof(*read->readings));
	return read;
}

static void store(struct slow_source *slow, struct row_set *processes, const struct read *read,
		  uint32_t slot)
{
	raw_columns_for_each(column, processes, &slow->source) {
		const struct reading *reading = &read->readings[column->spec - slow->file->specs];

		if (reading->state != KNOWN)
			raw_column_set_unknown(column, slot, reading->state);
		else if (column->spec->unit == UNIT_TEXT)
			raw_column_set_text(column, slot, reading->text);
		else
			raw_column_set(column, slot, reading->raw);

		if (reading->state == UNKNOWN_DENIED && !column->note)
			raw_column_explain_gaps(column, task_explain_denial());
		else if (reading->state == UNKNOWN_UNSUPPORTED)
			raw_column_explain_gaps(column, "this kernel does not report it");
	}
}

/* Stores a read's results if it has ended, perhaps since an earlier refresh. */
static void collect(struct slow_source *slow, struct snapshot *snapshot, struct read *read,
		    uint32_t slot)
{
	if (!read->in_flight || pool_collect(slow->pool, &read->job) != JOB_DONE)
		return;
	read->in_flight = false;
	read->stored_in = snapshot->number;
	store(slow, &snapshot->sets[ROWS_PROCESS], read, slot);
}

static bool is_current(const struct slow_source *slow, const struct snapshot *snapshot,
		       const struct read *read)
{
	if (slow->file->steady)
		return read->stored_in && !read->ran_since && !read->in_flight;
	return read->stored_in == snapshot->number;
}

static bool spreads_reads(const struct slow_source *slow)
{
	return slow->request->max_wait_ns != NO_LIMIT;
}

static bool is_visible(const struct slow_source *slow, uint32_t slot)
{
	return request_shows(slow->request, ROWS_PROCESS, slot);
}

static bool is_due(const struct slow_source *slow, const struct read *read, uint32_t slot)
{
	uint64_t age = now_ns() - read->submitted_ns;
	/* Processes that were first read together must not fall due together. */
	uint64_t max_age = MAX_AGE_NS - read->serial % 16 * MAX_AGE_NS / 32;

	if (!spreads_reads(slow) || !read->stored_in)
		return true;
	if (read->cost_ns > QUICK_NS && age < read->cost_ns * DUTY_DIVISOR)
		return false;
	return is_visible(slow, slot) || age > (read->ran_since ? RAN_MAX_AGE_NS : max_age);
}

static void pass_over(struct slow_source *slow, struct snapshot *snapshot, uint32_t slot)
{
	raw_columns_for_each(column, &snapshot->sets[ROWS_PROCESS], &slow->source) {
		if (!slow->has_helper) {
			raw_column_set_unknown(column, slot, UNKNOWN_UNREADABLE);
			raw_column_explain_gaps(column, NO_HELPER_NOTE);
			continue;
		}
		if (spreads_reads(slow)) {
			raw_column_mark(column, slot, MARK_OLD);
			continue;
		}
		raw_column_set_unknown(column, slot, UNKNOWN_BLOCKED);
		raw_column_explain_gaps(
			column, "a process is stuck holding its memory lock, and is left out");
	}
}

static void submit_due(struct slow_source *slow, struct snapshot *snapshot, struct row *row,
		       bool only_visible)
{
	struct row_set *processes = &snapshot->sets[ROWS_PROCESS];
	uint32_t slot = row_slot(&processes->rows, row);
	struct read *read = read_for(slow, row, slot);

	read->ran_since |= row->ran && !only_visible;
	/* A raw column that is new can have what was read for the others. */
	if (processes->expanded && read->stored_in && !read->in_flight)
		store(slow, processes, read, slot);
	collect(slow, snapshot, read, slot);
	if (read->in_flight || is_current(slow, snapshot, read) || !is_due(slow, read, slot))
		return;
	read->in_flight = true;
	read->ran_since = false;
	read->submitted_ns = now_ns();
	pool_submit(slow->pool, &read->job, is_visible(slow, slot));
}

/* Like a zombie, it has a name and no address space. */
static void store_without_memory(struct slow_source *slow, struct row_set *processes,
				 const struct row *row)
{
	uint32_t slot = row_slot(&processes->rows, row);
	struct task_stat stat;
	struct read *read;

	task_stat_begin(&stat, "", 0, 'X');
	vec_for_each(column, &processes->columns) {
		if (strcmp((*column)->spec->name, "comm") == 0 && (*column)->readings.at[slot].text)
			task_stat_begin(&stat, (*column)->readings.at[slot].text, SIZE_MAX, 'X');
	}
	forget(slow, slot);
	read = read_for(slow, row, slot);
	slow->file->parse(read->readings, NULL, &stat);
	store(slow, processes, read, slot);
	forget(slow, slot);
}

static void refresh(struct slow_source *slow, struct snapshot *snapshot,
		    const struct request *request, bool only_visible)
{
	struct row_set *processes = &snapshot->sets[ROWS_PROCESS];
	bool wanted = row_set_has_columns(processes, &slow->source), everyone = false;

	slow->request = request;
	raw_columns_for_each(column, processes, &slow->source)
		everyone |= column->everyone;
	if (wanted)
		vec_grow(&slow->reads, processes->rows.slots.len);
	for (size_t slot = 0; slot < slow->reads.len; slot++) {
		struct row *row = &processes->rows.slots.at[slot];

		if (!wanted || !row->serial || !(row->selected || everyone))
			forget(slow, slot);
		else if (row->ended || (row->shares_memory && slow->file->counts_memory))
			store_without_memory(slow, processes, row);
		else if (is_visible(slow, slot) || !only_visible)
			submit_due(slow, snapshot, row, only_visible);
	}
	if (!wanted) {
		vec_free(&slow->reads);
		return;
	}

	slow->has_helper = pool_wait(slow->pool, request->max_wait_ns, STUCK_NS);
	for (size_t slot = 0; slot < slow->reads.len; slot++) {
		struct read *read = slow->reads.at[slot];

		if (!read)
			continue;
		collect(slow, snapshot, read, slot);
		if (!is_current(slow, snapshot, read))
			pass_over(slow, snapshot, slot);
	}
}

static void slow_read(struct source *source, struct snapshot *snapshot,
		      const struct request *request)
{
	refresh((struct slow_source *)source, snapshot, request, false);
}

static void slow_refresh_visible(struct source *source, struct snapshot *snapshot,
				 const struct request *request)
{
	refresh((struct slow_source *)source, snapshot, request, true);
}

static void slow_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	const struct slow_file *file = ((struct slow_source *)source)->file;

	if (file->diagnose)
		file->diagnose(diagnosis);
}

static void slow_free(struct source *source)
{
	struct slow_source *slow = (struct slow_source *)source;

	for (size_t slot = 0; slot < slow->reads.len; slot++)
		forget(slow, slot);
	vec_free(&slow->reads);
	pool_free(slow->pool);
	label_share(&slow->root, NULL);
	free(slow);
}

void slow_file_register(struct events *events, const struct host *host,
			const struct slow_file *file)
{
	static const struct job_ops job_ops = { read_run, read_free };
	static const struct source_ops ops = {
		.free = slow_free,
		.read[PHASE_SLOW] = slow_read,
		.diagnose = slow_diagnose,
		.refresh_visible = slow_refresh_visible,
	};
	struct slow_source *slow = NEW(struct slow_source);

	slow->source.ops = &ops;
	slow->file = file;
	slow->pool = pool_new(&job_ops);
	label_set(&slow->root, host->root);
	events_add_source(events, &slow->source);
	events_declare(events, &slow->source, file->specs, file->spec_count);
}
