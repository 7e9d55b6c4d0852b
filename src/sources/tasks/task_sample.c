#include "sources/tasks/task_sample.h"

#include "base/privileges.h"

#include <stdio.h>
#include <sys/stat.h>

/* The bits of a task's state that /proc reports, each with its letter. */
#define STATE_LETTERS "RSDTtXZP"
#define REPORTED_STATES 0x7f
#define TASK_IDLE 0x402
/* Waiting for a real-time lock, and frozen. */
#define LIKE_UNINTERRUPTIBLE 0x9000

void task_reader_free(struct task_reader *reader)
{
	kept_files_free(&reader->kept);
	buffer_free(&reader->contents);
	close_indirect(&reader->loadavg);
}

void task_reader_raise(struct task_reader *reader)
{
	if (!reader->is_raised)
		reader->raised = privilege_raise(PRIVILEGE_INSPECT);
	reader->is_raised = true;
}

void task_reader_lower(struct task_reader *reader)
{
	privilege_lower(reader->raised);
	reader->raised = reader->is_raised = false;
}

void task_reader_loadavg(struct task_reader *reader, struct record *record)
{
	*record = (struct record){ 0 };
	if (host_read_again(reader->host, &reader->contents, "/proc/loadavg", &reader->loadavg) ==
	    0)
		record_parse(record, reader->contents.data, 0, true);
}

void task_reader_read(struct task_reader *reader, struct task_path path, enum task_file file,
		      struct record *record)
{
	record->state =
		state_from_errno(kept_files_read(&reader->kept, &reader->contents, path, file));
	record->text = buffer_text(&reader->contents);
	record->valid = 0;
}

uint64_t task_sample_now(void)
{
	return roundup(now_ns(), 1000);
}

bool task_sample_by_clock(struct task_sample *sample, const struct host *host, pid_t pid)
{
	*sample = (struct task_sample){ { pid } };
	if (host->is_live && !task_read_cpu_clock(pid, &sample->runtime_ns))
		return false;
	sample->time_ns = task_sample_now();
	return true;
}

void task_sample_add_up(struct task_sample *sample)
{
	sample->usage = sample->process->ended_threads;
	sample->io = sample->process->ended_io;
	for (size_t i = 0; i < sample->thread_count; i++) {
		usage_add(&sample->usage, sample->threads[i].usage);
		io_add(&sample->io, sample->threads[i].io);
	}
}

struct task_sample task_sample_of_thread(const struct task_sample *process, size_t index)
{
	const struct thread_record *thread = &process->threads[index];

	return (struct task_sample){ { process->path.pid, (pid_t)thread->tid },
				     process->time_ns,
				     .task = thread,
				     .usage = thread->usage,
				     .io = thread->io };
}

char task_state_letter(uint32_t state)
{
	if ((state & TASK_IDLE) == TASK_IDLE)
		return 'I';
	if (state & LIKE_UNINTERRUPTIBLE)
		return 'D';
	state &= REPORTED_STATES;
	return STATE_LETTERS[state ? 32 - __builtin_clz(state) : 0];
}

void usage_add(struct usage *sum, struct usage more)
{
	sum->runtime_ns += more.runtime_ns;
	sum->user_ns += more.user_ns;
	sum->system_ns += more.system_ns;
	sum->minor_faults += more.minor_faults;
	sum->major_faults += more.major_faults;
}

void io_add(struct io_bytes *sum, struct io_bytes more)
{
	sum->read += more.read;
	sum->written += more.written;
}

/* The runtime is shared out as the ticks were, but neither mode's time may fall. */
static struct split split_runtime(struct usage usage, struct split earlier)
{
	uint64_t runtime = usage.runtime_ns, system = 0;

	if (earlier.user_ns + earlier.system_ns >= runtime)
		return earlier;
	if (usage.system_ns)
		system = (uint64_t)((long double)runtime * usage.system_ns /
				    (usage.user_ns + usage.system_ns));
	system = MIN(MAX(system, earlier.system_ns), runtime - earlier.user_ns);
	return (struct split){ runtime - system, system };
}

void usage_to_stat(struct usage usage, struct split earlier, struct task_stat *stat)
{
	struct split split = split_runtime(usage, earlier);

	record_set(&stat->record, STAT_USER_TICKS, split.user_ns / NS_PER_TICK);
	record_set(&stat->record, STAT_SYSTEM_TICKS, split.system_ns / NS_PER_TICK);
	record_set(&stat->record, STAT_MINOR_FAULTS, usage.minor_faults);
	record_set(&stat->record, STAT_MAJOR_FAULTS, usage.major_faults);
}

static void stat_from_iterator(const struct task_sample *sample, struct task_stat *stat)
{
	const struct thread_record *task = sample->task;
	const struct process_record *process = sample->process;
	struct record *record = &stat->record;

	task_stat_begin(stat, task->comm, COMM_SIZE - 1, task_state_letter(task->state));
	usage_to_stat(sample->usage, process ? process->split : task->split, stat);
	record_set(record, STAT_FLAGS, task->flags);
	record_set(record, STAT_PRIORITY, task->priority);
	record_set(record, STAT_NICE, task->nice);
	record_set(record, STAT_THREADS, task->threads);
	record_set(record, STAT_START_TICKS, task->start_ns / NS_PER_TICK);
	record_set(record, STAT_LAST_CPU, task->cpu);
	record_set(record, STAT_IS_ZOMBIE, stat->state[0] == 'Z');
	if (!process)
		return;
	record_set(record, STAT_PPID, process->parent);
	record_set(record, STAT_REAPED_USER_TICKS, process->reaped.user_ns / NS_PER_TICK);
	record_set(record, STAT_REAPED_SYSTEM_TICKS, process->reaped.system_ns / NS_PER_TICK);
	record_set(record, STAT_REAPED_MINOR_FAULTS, process->reaped_minor_faults);
}

/* /proc has a kernel thread's whole name, and adds a worker's workqueue. */
static bool has_longer_name(const struct thread_record *task)
{
	return (task->flags & PF_KTHREAD) &&
	       ((task->flags & PF_WQ_WORKER) || strnlen(task->comm, COMM_SIZE) >= COMM_SIZE - 1);
}

const char *task_sample_name(struct task_reader *reader, const struct task_sample *sample,
			     const struct task_stat *stat)
{
	struct record comm;

	if (!sample->task || !has_longer_name(sample->task))
		return stat->comm;
	task_reader_read(reader, (struct task_path){ sample->path.pid }, FILE_COMM, &comm);
	if (comm.state != KNOWN || !reader->contents.len)
		return stat->comm;
	buffer_truncate(&reader->contents, reader->contents.len - strlen("\n"));
	return buffer_text(&reader->contents);
}

enum value_state task_sample_stat(struct task_reader *reader, const struct task_sample *sample,
				  struct task_stat *stat)
{
	int error;

	if (sample->task) {
		stat_from_iterator(sample, stat);
		return KNOWN;
	}
	error = kept_files_read(&reader->kept, &reader->contents, sample->path, FILE_STAT);
	return task_take_stat(stat, error, reader->contents.data);
}

void task_sample_schedstat(struct task_reader *reader, const struct task_sample *sample,
			   struct record *record)
{
	if (sample->task) {
		record_begin(record);
		record_set(record, 0, sample->task->usage.runtime_ns);
		record_set(record, 1, sample->task->wait_ns);
		record_set(record, 2, sample->task->timeslices);
		return;
	}
	task_reader_read(reader, sample->path, FILE_SCHEDSTAT, record);
	if (record->state == KNOWN)
		record_parse(record, record->text, 0, true);
}

static void read_keys(struct task_reader *reader, struct task_path path, enum task_file file,
		      const char *const keys[static 2], struct record *record)
{
	task_reader_read(reader, path, file, record);
	for (unsigned int i = 0; record->state == KNOWN && i < 2; i++) {
		if (record_find_key(record->text, keys[i], &record->numbers[i]))
			record->valid |= FIELD(i);
	}
}

void task_sample_switches(struct task_reader *reader, const struct task_sample *sample,
			  struct record *record)
{
	static const char *const keys[] = { "voluntary_ctxt_switches",
					    "nonvoluntary_ctxt_switches" };

	if (sample->task) {
		record_begin(record);
		record_set(record, 0, sample->task->voluntary_switches);
		record_set(record, 1, sample->task->forced_switches);
		return;
	}
	read_keys(reader, sample->path, FILE_STATUS, keys, record);
}

void task_sample_io(struct task_reader *reader, const struct task_sample *sample, uid_t owner,
		    struct record *record)
{
	static const char *const keys[] = { "read_bytes", "write_bytes" };

	if (sample->task && sample->task->has_io) {
		record_begin(record);
		record_set(record, 0, sample->io.read);
		record_set(record, 1, sample->io.written);
	} else if (reader->only_owner != (uid_t)-1 && owner != (uid_t)-1 &&
		   owner != reader->only_owner) {
		/* Being refused by the kernel costs as much as reading another file. */
		record->state = UNKNOWN_DENIED;
	} else {
		task_reader_raise(reader);
		read_keys(reader, sample->path, FILE_IO, keys, record);
	}
}

/* The owner of a captured tree's files says nothing. */
static uid_t owner_in_status(struct task_reader *reader, struct task_path path)
{
	struct record status;
	const char *ids;
	char *effective;

	task_reader_read(reader, path, FILE_STATUS, &status);
	ids = status.state == KNOWN ? strstr(status.text, "\nUid:") : NULL;
	if (!ids)
		return -1;
	(void)strtoul(ids + strlen("\nUid:"), &effective, 10);
	return strtoul(effective, NULL, 10);
}

uid_t task_sample_owner(struct task_reader *reader, const struct task_sample *sample)
{
	char name[sizeof("-2147483648")];
	struct stat status;

	if (sample->process)
		return sample->process->uid;
	if (!reader->host->is_procfs)
		return owner_in_status(reader, sample->path);
	snprintf(name, sizeof(name), "%d", sample->path.pid);
	return fstatat(reader->kept.proc, name, &status, 0) == 0 ? status.st_uid : (uid_t)-1;
}
