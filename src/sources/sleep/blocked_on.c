/* What each task waits for, in words. It cannot change until the task has run. */
#include "sources/procfs/file_source.h"
#include "sources/procfs/timed_reads.h"
#include "sources/sleep/blocked_tasks.h"
#include "sources/sleep/wait_text.h"

#include <errno.h>
#include <inttypes.h>

static const struct event_spec spec = {
	"blocked_on",
	"BLOCKED ON",
	EVENT_PROPERTY,
	UNIT_TEXT,
	ON_TASKS,
	.description = "The system call that it sleeps in, and its file; empty while it runs",
	.flags = EVENT_CHANGING_TEXT | EVENT_LONG_TEXT,
};

/* Of a process's threads, the one that ranks highest speaks for it. */
enum rank {
	RANK_NONE,
	RANK_IDLE,
	RANK_FUTEX, /* most are idle, which cannot be told without their callers */
	RANK_RUNNING,
	RANK_BUSY,
	RANK_STUCK,
};

/* A row that is being read. */
struct pending {
	struct raw_column *column;
	uint32_t slot;
	pid_t pid, tid;
	struct sleep sleep;
};

struct blocked_on {
	struct file_source file;
	struct wait_texts texts;
	struct timed_reads reads;
	VEC(struct pending) pending;
};

static enum rank rank_of(const struct sleep *sleep, int directory, pid_t tid)
{
	struct wait wait;

	if (!sleep_is_asleep(sleep))
		return sleep->state == 'R' ? RANK_RUNNING : RANK_NONE;
	if (sleep->state == 'D')
		return RANK_STUCK;
	wait = wait_classify(sleep, &(struct buffer){ 0 }, directory, tid);
	wait_free(&wait);
	return wait.is_idle ? RANK_IDLE : wait.needs_callers ? RANK_FUTEX : RANK_BUSY;
}

/* Fills in its thread and that one's sleep. Returns 0 or an errno. */
static int choose_thread(struct blocked_on *self, struct pending *task)
{
	AUTO_CLOSE int directory = host_open_directory(self->file.host, "/proc/%d", task->pid);
	pid_list threads = { 0 };
	int best = -1, error;

	if (task->tid)
		return sleep_read(&task->sleep, directory, task->tid, &self->file.contents);
	error = task_list(&threads, directory, "task");
	vec_for_each(tid, &threads) {
		struct sleep sleep;
		int rank;

		error = sleep_read(&sleep, directory, *tid, &self->file.contents);
		rank = error ? -1 : threads.len > 1 ? (int)rank_of(&sleep, directory, *tid) : 0;
		if (rank > best)
			*task = (struct pending){ task->column, task->slot, task->pid, *tid,
						  sleep };
		best = MAX(best, rank);
	}
	vec_free(&threads);
	return best >= 0 ? 0 : error ?: ESRCH;
}

/* The "path" is a thread, an address and a size. */
static int read_operand(const char *path, struct buffer *out)
{
	char *rest;
	pid_t tid = (pid_t)strtol(path, &rest, 10);
	uint64_t address = strtoull(rest, &rest, 10), size = strtoull(rest, NULL, 10);

	buffer_truncate(out, process_read_memory(tid, address, buffer_resize(out, size), size));
	return 0;
}

static uint64_t read_id(const struct pending *task)
{
	return id_combine(id_combine(task->tid, wait_operand(&task->sleep).address),
			  (uintptr_t)task->column);
}

static void begin(struct blocked_on *self, struct pending task)
{
	int error = choose_thread(self, &task);
	struct operand operand = wait_operand(&task.sleep);
	AUTO_FREE char *path = NULL;

	if (error) {
		raw_column_set_unknown(task.column, task.slot,
				       error == ENOENT ? UNKNOWN_GONE : state_from_errno(error));
		return;
	}
	if (!sleep_is_asleep(&task.sleep)) {
		raw_column_set_text(task.column, task.slot, "");
		return;
	}
	vec_push(&self->pending, task);
	if (!operand.size || !self->file.host->is_live)
		return;
	path = xasprintf("%d %" PRIu64 " %zu", task.tid, operand.address, operand.size);
	timed_reads_request(&self->reads, read_id(&task), read_operand, path);
}

static void finish(struct blocked_on *self, const struct pending *task)
{
	const struct host *host = self->file.host;
	AUTO_CLOSE int directory = host_open_directory(host, "/proc/%d", task->pid);
	struct read_result read = wait_operand(&task->sleep).size && host->is_live ?
					  timed_reads_take(&self->reads, read_id(task)) :
					  (struct read_result){ 0 };
	AUTO_BUFFER struct buffer operand = read.contents;
	struct wait wait = wait_classify(&task->sleep, &operand, directory, task->tid);
	AUTO_FREE char *text = wait_text(&self->texts, &wait, &task->sleep, task->pid);
	/* Without the right, the kernel gives no function for a kernel thread either. */
	bool is_denied = task->sleep.is_denied || task->sleep.is_kernel_thread;

	if (text)
		raw_column_set_text(task->column, task->slot, text);
	else
		raw_column_set_unknown(task->column, task->slot,
				       is_denied ? UNKNOWN_DENIED : UNKNOWN_YET);
	/* So that it is read again, although the task sleeps on. */
	if (text && read.error == READ_BLOCKED)
		raw_column_mark(task->column, task->slot, MARK_OLD);
	if (!text && is_denied && !task->column->note)
		raw_column_explain_gaps(task->column, sleep_explain_denial(host));
	wait_free(&wait);
}

/* A file's lock can pass to another, and a thread that was awake can have gone to sleep since. */
static bool can_have_changed(const struct row *row, const struct reading *reading)
{
	return row->ran || reading->state == UNKNOWN_YET || (reading->marks & MARK_OLD) ||
	       (reading->state == KNOWN && (!*reading->text || strstr(reading->text, " held by ")));
}

static void begin_column(struct blocked_on *self, struct snapshot *snapshot, enum row_kind kind,
			 struct raw_column *column, const struct request *request)
{
	rows_for_each(row, column->rows) {
		struct pending task = { column, row_slot(column->rows, row),
					snapshot_pid_of(snapshot, kind, row),
					kind == ROWS_THREAD ? (pid_t)row->id : 0 };

		if (row->ended)
			raw_column_set_unknown(column, task.slot, UNKNOWN_INAPPLICABLE);
		else if (!raw_column_wants(column, row) ||
			 !can_have_changed(row, &column->readings.at[task.slot]))
			continue;
		else if (!request_needs(request, kind, task.slot))
			raw_column_mark(column, task.slot, MARK_OLD);
		else
			begin(self, task);
	}
}

/* The names of other users' files are not for whoever runs a copy with file capabilities. */
static void blocked_on_read(struct source *source, struct snapshot *snapshot,
			    const struct request *request)
{
	static const enum row_kind kinds[] = { ROWS_PROCESS, ROWS_THREAD };
	struct blocked_on *self = (struct blocked_on *)source;
	capability_set raised;

	if (!snapshot_has_columns(snapshot, source))
		return;
	raised = privilege_raise(PRIVILEGE_READ);
	array_for_each(kind, kinds) {
		raw_columns_for_each(column, &snapshot->sets[*kind], source)
			begin_column(self, snapshot, *kind, column, request);
	}
	timed_reads_wait(&self->reads, snapshot, request);
	vec_for_each(task, &self->pending)
		finish(self, task);
	self->pending.len = 0;
	wait_texts_end_sample(&self->texts);
	privilege_lower(raised);
}

static void blocked_on_free(struct source *source)
{
	struct blocked_on *self = (struct blocked_on *)source;

	wait_texts_free(&self->texts);
	timed_reads_free(&self->reads);
	vec_free(&self->pending);
	file_source_free(source);
}

void blocked_on_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = blocked_on_free,
		.read[PHASE_SLOW] = blocked_on_read,
		.refresh_visible = blocked_on_read,
	};
	struct source *source = file_source_register(events, host, sizeof(struct blocked_on), &ops);

	((struct blocked_on *)source)->texts.host = host;
	events_declare_yielding(events, source, &spec, 1);
}
