/*
 * One look at a process or a thread. The BPF iterator gives its numbers all at once. Without those,
 * each of these functions reads a file in /proc. Callers need not know which it is.
 */
#pragma once

#include "model/snapshot.h"
#include "sources/bpf/programs/shared.h"
#include "sources/tasks/kept_files.h"

struct task_sample {
	struct task_path path;
	uint64_t time_ns;
	uint64_t runtime_ns; /* of a process: its CPU clock, or 0 where the host is not live */
	bool is_followed; /* as in its row */

	/* The rest is from the iterator. `task` is NULL if that gave nothing. */
	const struct thread_record *task; /* for a process, its leader */
	struct usage usage;
	struct io_bytes io;
	/* These are for a process only. */
	const struct process_record *process;
	const struct thread_record *threads; /* all, or at least those that have run */
	size_t thread_count;
};

/* One that leaves everything to the task's files. */
static inline struct task_sample task_sample_of_row(const struct snapshot *snapshot,
						    enum row_kind kind, const struct row *row)
{
	return (struct task_sample){ { snapshot_pid_of(snapshot, kind, row),
				       kind == ROWS_THREAD ? (pid_t)row->id : 0 } };
}

static inline bool task_sample_has_all_threads(const struct task_sample *sample)
{
	return sample->task && sample->thread_count == sample->task->threads;
}

/* Called for each process. It may be called twice for one, and for one that has just ended. */
typedef void task_visitor(void *context, const struct task_sample *sample);

typedef VEC(uint64_t) task_ids; /* made by TASK_ID */

static inline struct task_path task_path_of(uint64_t id)
{
	return (struct task_path){ (pid_t)(id >> 32), (pid_t)(uint32_t)id };
}

struct task_reader {
	const struct host *host;
	int loadavg; /* begins as -1 */
	struct kept_files kept;
	struct buffer contents;
	uid_t only_owner; /* of the tasks whose io may be read; -1 for anyone's */
	bool is_raised;
	capability_set raised;
};

void task_reader_free(struct task_reader *reader);
/* Raising a capability costs more than a read, so once raised it stays so until the scan ends. */
void task_reader_raise(struct task_reader *reader);
void task_reader_lower(struct task_reader *reader);
/* It has no fields if the file cannot be read. */
void task_reader_loadavg(struct task_reader *reader, struct record *record);
/* The record's text lasts until the reader is used again. */
void task_reader_read(struct task_reader *reader, struct task_path path, enum task_file file,
		      struct record *record);

/* Finer digits than microseconds would be noise that fills recordings. */
uint64_t task_sample_now(void);
/* Reads a process's CPU clock. False if there is no such process, as for a thread's id. */
bool task_sample_by_clock(struct task_sample *sample, const struct host *host, pid_t pid);
/* Gives a process the sums of its threads' counts. */
void task_sample_add_up(struct task_sample *sample);
/* One of the threads that the iterator gave with a process. */
struct task_sample task_sample_of_thread(const struct task_sample *process, size_t index);

/* These give what the file of the same name has. */
enum value_state task_sample_stat(struct task_reader *reader, const struct task_sample *sample,
				  struct task_stat *stat);
/* The name in that stat, or a kernel thread's longer one. It lasts until the next read. */
const char *task_sample_name(struct task_reader *reader, const struct task_sample *sample,
			     const struct task_stat *stat);
void task_sample_schedstat(struct task_reader *reader, const struct task_sample *sample,
			   struct record *record);
/* Voluntary switches, and then forced ones. */
void task_sample_switches(struct task_reader *reader, const struct task_sample *sample,
			  struct record *record);
/* The bytes read, and then those written. A process's include its ended threads and children. */
void task_sample_io(struct task_reader *reader, const struct task_sample *sample, uid_t owner,
		    struct record *record);
/* The effective user, or -1. */
uid_t task_sample_owner(struct task_reader *reader, const struct task_sample *sample);

/* The letter that /proc has for the kernel's bits. */
char task_state_letter(uint32_t state);
/* Sets the CPU times and faults of a stat. */
void usage_to_stat(struct usage usage, struct split earlier, struct task_stat *stat);
void usage_add(struct usage *sum, struct usage more);
void io_add(struct io_bytes *sum, struct io_bytes more);
