/* /dev/kmsg: a row for each of the kernel's latest errors, with the victim of an OOM kill. */
#include "base/clock.h"
#include "sources/procfs/file_source.h"
#include "sources/system/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <syslog.h>

#define MAX_ERRORS 32
/* More than the kernel's longest record. */
#define RECORD_SIZE 16384
/* A kernel that logs without pause must not hold a sample up for good. */
#define MAX_READS 200000

enum {
	PART_NUMBER,
	PART_AGE,
	PART_TEXT,
	PART_VICTIM_PID,
	PART_VICTIM,
	PART_VICTIM_CGROUP,
};

/* clang-format off */
static const struct event_spec specs[] = {
	{ "kernel_error", "NUMBER", EVENT_PROPERTY, UNIT_ID, ON_KERNEL_ERROR, PART_NUMBER,
	  .description = "The message's number in the kernel's log" },
	{ "kernel_error_age", "AGO", EVENT_LEVEL, UNIT_SECONDS, ON_KERNEL_ERROR, PART_AGE,
	  .description = "Time since it was logged, without any suspend", .flags = EVENT_NO_TOTAL },
	{ "kernel_error_text", "KERNEL'S ERROR", EVENT_PROPERTY, UNIT_TEXT, ON_KERNEL_ERROR, PART_TEXT,
	  .description = "The message", .flags = EVENT_LONG_TEXT | EVENT_CHANGING_TEXT },
};

/* These are known if the message reports an OOM kill. */
static const struct event_spec victim_specs[] = {
	{ "pid", "PID", EVENT_PROPERTY, UNIT_ID, ON_KERNEL_ERROR, PART_VICTIM_PID },
	{ "comm", "COMMAND", EVENT_PROPERTY, UNIT_TEXT, ON_KERNEL_ERROR, PART_VICTIM },
	{ "cgroup", "CGROUP", EVENT_PROPERTY, UNIT_TEXT, ON_KERNEL_ERROR, PART_VICTIM_CGROUP },
};
/* clang-format on */

struct kernel_error {
	uint64_t number, time_ns;
	char *text; /* NULL in an unused place */
	pid_t victim_pid;
	char *victim, *victim_cgroup;
};

struct kernel_log {
	struct file_source file; /* its contents are what has been read of a line */
	int fd;
	bool has_read_past; /* what was logged before it was opened */
	struct kernel_error errors[MAX_ERRORS];
	size_t count; /* of all so far */
	/* From the latest "oom-kill:" line, which comes before the kill's own. */
	pid_t chosen_pid;
	char *chosen_cgroup;
};

static void kernel_error_free(struct kernel_error *error)
{
	free(error->text);
	free(error->victim);
	free(error->victim_cgroup);
}

/* The kernel writes every byte outside ASCII's printable ones as \xNN. */
static char *unescape(const char *text)
{
	struct buffer plain = { 0 };

	buffer_puts(&plain, "");
	for (; *text; text++) {
		uint64_t byte;

		if (text[0] == '\\' && text[1] == 'x' && text[2] && text[3] &&
		    text_to_unsigned((char[]){ text[2], text[3], 0 }, 16, UINT8_MAX, &byte) &&
		    byte) {
			buffer_putc(&plain, (char)byte);
			text += 3;
		} else {
			buffer_putc(&plain, *text);
		}
	}
	return buffer_take(&plain);
}

/* A name can hold anything, so what follows it is looked for from the end. */
static const char *find_last(const char *text, const char *part)
{
	const char *last = NULL;

	while ((text = strstr(text, part)))
		last = text++;
	return last;
}

/* "oom-kill:constraint=...,task_memcg=/a/b,task=name,pid=812,uid=0" */
static void note_choice(struct kernel_log *log, const char *text)
{
	const char *start = strstr(text, ",task_memcg="), *pid = find_last(text, ",pid=");
	const char *end = start ? strstr(start, ",task=") : NULL;

	if (!end || !pid)
		return;
	start += strlen(",task_memcg=");
	free(log->chosen_cgroup);
	log->chosen_cgroup = xstrndup(start, end - start);
	log->chosen_pid = (pid_t)strtol(pid + strlen(",pid="), NULL, 10);
}

/* "Out of memory: Killed process 812 (name) total-vm:..." */
static void find_victim(const struct kernel_log *log, struct kernel_error *error)
{
	const char *said = strstr(error->text, ": Killed process ");
	const char *end = find_last(error->text, ") total-vm:");
	char *name;
	long pid;

	if (!said || !end ||
	    !(text_after(error->text, "Out of memory") ||
	      text_after(error->text, "Memory cgroup out of memory")))
		return;
	pid = strtol(said + strlen(": Killed process "), &name, 10);
	if (pid <= 0 || pid > INT32_MAX || !text_after(name, " (") || name + 2 > end)
		return;
	error->victim_pid = (pid_t)pid;
	error->victim = xstrndup(name + 2, end - name - 2);
	error->victim_cgroup = pid == log->chosen_pid ? xstrdup(log->chosen_cgroup) : NULL;
}

/* "PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT". Programs write to the log too, as other facilities. */
static void take_line(struct kernel_log *log, const char *line)
{
	const char *text = text_after(strchrnul(line, ';'), ";");
	char *rest;
	unsigned long priority = strtoul(line, &rest, 10);
	struct kernel_error error = { 0 };

	if (*line == ' ' || !text || *rest != ',' || priority > LOG_DEBUG ||
	    (priority > LOG_ERR && !text_after(text, "oom-kill:")))
		return;
	error.text = unescape(text);
	if (priority > LOG_ERR) {
		note_choice(log, error.text);
		free(error.text);
		return;
	}
	error.number = strtoull(rest + 1, &rest, 10);
	error.time_ns = *rest == ',' ? strtoull(rest + 1, NULL, 10) * NS_PER_US : 0;
	find_victim(log, &error);
	kernel_error_free(&log->errors[log->count % MAX_ERRORS]);
	log->errors[log->count++ % MAX_ERRORS] = error;
}

/* The device gives a record at a time, and a captured copy any part of a line. */
static void read_lines(struct kernel_log *log)
{
	struct buffer *pending = &log->file.contents;
	char record[RECORD_SIZE];

	for (int reads = 0; reads < MAX_READS; reads++) {
		ssize_t length = read(log->fd, record, sizeof(record));

		/* That error says that older records were overwritten. */
		if (length <= 0 && !(length < 0 && errno == EPIPE))
			break;
		for (ssize_t i = 0; i < length; i++) {
			if (record[i] != '\n') {
				buffer_add(pending, &record[i], pending->len < RECORD_SIZE);
				continue;
			}
			take_line(log, buffer_text(pending));
			buffer_truncate(pending, 0);
		}
	}
}

/* Returns 0 or an errno. */
static int open_log(struct kernel_log *log)
{
	AUTO_FREE char *path = NULL;
	capability_set raised;

	if (log->fd >= 0)
		return 0;
	path = xasprintf("%s/dev/kmsg", log->file.host->root);
	raised = privilege_raise(PRIVILEGE_KERNEL_LOG);
	log->fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	privilege_lower(raised);
	return log->fd < 0 ? errno : 0;
}

static void store(struct raw_column *column, uint32_t slot, const struct kernel_error *error,
		  uint64_t time_ns)
{
	unsigned int part = column->spec->part;
	const char *text = part == PART_TEXT   ? error->text :
			   part == PART_VICTIM ? error->victim :
						 error->victim_cgroup;

	if (part == PART_NUMBER)
		raw_column_set(column, slot, error->number);
	else if (part == PART_AGE)
		raw_column_set(column, slot,
			       (time_ns - MIN(error->time_ns, time_ns)) / NS_PER_SECOND);
	else if (part == PART_VICTIM_PID && error->victim)
		raw_column_set(column, slot, error->victim_pid);
	else if (part != PART_VICTIM_PID && text)
		raw_column_set_text(column, slot, text);
	else
		raw_column_set_unknown(column, slot, UNKNOWN_INAPPLICABLE);
}

/* The log's clock is not slewed, so in months it drifts from evtop's. What is new is dated now. */
static void read_errors(struct kernel_log *log, uint64_t time_ns)
{
	size_t before = log->count;

	read_lines(log);
	for (size_t i = MAX(before, log->count - MIN(log->count, MAX_ERRORS));
	     log->has_read_past && i < log->count; i++)
		log->errors[i % MAX_ERRORS].time_ns = time_ns;
	log->has_read_past = true;
}

static void kernel_log_read(struct source *source, struct snapshot *snapshot,
			    const struct request *request)
{
	struct kernel_log *log = (struct kernel_log *)source;
	struct row_set *set = &snapshot->sets[ROWS_KERNEL_ERROR];
	int error = set->wanted ? open_log(log) : 0;

	if (error) {
		AUTO_FREE char *note =
			xasprintf("cannot read the kernel's log: %s%s", strerror(error),
				  error == ENOENT ? "" : "; run as root");

		snapshot_fail_columns(snapshot, source, state_from_errno(error), note);
	} else if (set->wanted) {
		read_errors(log, snapshot->time_ns);
	}
	log->has_read_past &= set->wanted;
	for (size_t i = 0; set->wanted && i < MIN(log->count, MAX_ERRORS); i++) {
		struct row *row =
			snapshot_visit(snapshot, ROWS_KERNEL_ERROR, log->errors[i].number);

		raw_columns_for_each(column, set, source)
			store(column, row_slot(&set->rows, row), &log->errors[i],
			      snapshot->time_ns);
	}
	snapshot_remove_unvisited(snapshot, ROWS_KERNEL_ERROR);
}

static void kernel_log_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	diagnosis_add_event(diagnosis, "the kernel's errors (/dev/kmsg)", "kernel_error_text");
}

static void kernel_log_free(struct source *source)
{
	struct kernel_log *log = (struct kernel_log *)source;

	close_indirect(&log->fd);
	array_for_each(error, log->errors)
		kernel_error_free(error);
	free(log->chosen_cgroup);
	file_source_free(source);
}

void kernel_log_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = kernel_log_free,
		.read[PHASE_SLOW] = kernel_log_read,
		.diagnose = kernel_log_diagnose,
		.can_rest = true,
	};
	struct source *source = file_source_register(events, host, sizeof(struct kernel_log), &ops);

	((struct kernel_log *)source)->fd = -1;
	events_declare_yielding(events, source, specs, ARRAY_SIZE(specs));
	events_declare(events, source, victim_specs, ARRAY_SIZE(victim_specs));
}
