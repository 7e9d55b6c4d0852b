#include "sources/tasks/waits.h"

#include "base/clock.h"

/* The kernel's figure stands while it is this close, as it is when tasks take turns. */
#define TOLERANCE_NS ((int64_t)(40 * NS_PER_MS))
/* Searching for threads that woke and have not run takes one part of the time in this many. */
#define SEARCH_DIVISOR 500
/* Until a search has been timed, it is taken to cost this much for each thread. */
#define USUAL_SEARCH_NS 10000
/* Where a search is costly, it waits for its sign in so many samples. Chance seldom gives that. */
#define SIGNS_IN_A_ROW 3

/* A thread that is runnable, or whose reading has had to differ from the kernel's. */
struct waiter {
	uint32_t slot, serial;
	uint64_t sample; /* the number of the last one that saw to it */
	uint64_t sleeps; /* its voluntary switches */
	int64_t offset_ns; /* its reading less the kernel's */
	/* Of its present wait: the least that the kernel has yet to book, and what was reported. */
	int64_t unbooked_ns, advance_ns;
	bool is_runnable, is_on_cpu;
};

static struct rows *threads_of(const struct waits *waits)
{
	return &waits->snapshot->sets[ROWS_THREAD].rows;
}

static struct waiter *find_waiter(const struct waits *waits, const struct row *thread)
{
	uint32_t index = idmap_get(&waits->index_by_serial, thread->serial);

	return index == NO_INDEX ? NULL : &waits->waiters.at[index];
}

static struct waiter *add_waiter(struct waits *waits, const struct row *thread)
{
	idmap_put(&waits->index_by_serial, thread->serial, waits->waiters.len);
	vec_push(&waits->waiters,
		 (struct waiter){ row_slot(threads_of(waits), thread), thread->serial });
	return vec_last(&waits->waiters);
}

static bool is_waiting(const struct waiter *waiter)
{
	return waiter->is_runnable && !waiter->is_on_cpu;
}

/* Returns whether the thread has stayed runnable since it was last looked at. */
static bool look_at(struct waits *waits, struct waiter *waiter, const struct task *thread)
{
	const struct waiter before = *waiter;
	struct record switches = { .state = UNKNOWN_INAPPLICABLE };

	if (thread->stat->state[0] == 'R')
		task_sample_switches(&waits->events->reader, &thread->sample, &switches);
	waiter->sample = waits->snapshot->number;
	waiter->is_runnable = switches.state == KNOWN && switches.valid == (FIELD(0) | FIELD(1));
	waiter->sleeps = switches.numbers[0];
	/* It has been given a CPU once more than it has left one. */
	waiter->is_on_cpu = thread->schedstat && thread->schedstat->numbers[2] >
							 switches.numbers[0] + switches.numbers[1];
	return before.is_runnable && waiter->is_runnable && waiter->sleeps == before.sleeps;
}

/* Returns the wait to report for an interval in which the kernel booked so much. */
static int64_t settle(struct waiter *waiter, const struct row *thread, int64_t booked_ns,
		      int64_t ran_ns, bool stayed_runnable)
{
	int64_t off_cpu_ns = MAX((int64_t)thread->interval_ns - ran_ns, 0);
	int64_t wait_ns = MAX(booked_ns - waiter->advance_ns, 0);

	/* Interrupts and a hypervisor take time that is neither runtime nor a wait. */
	waiter->unbooked_ns =
		stayed_runnable && is_waiting(waiter) ?
			MAX(waiter->unbooked_ns + off_cpu_ns - booked_ns - ran_ns / 2, 0) :
			0;
	if (waiter->unbooked_ns > TOLERANCE_NS || wait_ns > off_cpu_ns + TOLERANCE_NS)
		wait_ns = off_cpu_ns;
	waiter->advance_ns =
		is_waiting(waiter) ? MAX(waiter->advance_ns + wait_ns - booked_ns, 0) : 0;
	waiter->offset_ns += wait_ns - booked_ns;
	return wait_ns;
}

static void report(struct waits *waits, const struct waiter *waiter, uint64_t raw, bool is_estimate)
{
	raw_column_store(waits->column, waiter->slot,
			 (struct reading){ .raw = raw,
					   .state = KNOWN,
					   .marks = is_estimate ? MARK_ESTIMATE : 0 });
}

void waits_begin(struct waits *waits, struct snapshot *snapshot)
{
	waits->snapshot = snapshot;
	waits->column = NULL;
	raw_columns_for_each(column, &snapshot->sets[ROWS_THREAD], waits->events->source) {
		/* No time passes in a captured tree. */
		if (strcmp(column->spec->name, "task_wait") == 0 &&
		    waits->events->reader.host->is_procfs)
			waits->column = column;
	}
	if (!waits->column)
		waits_free(waits);
}

struct reading waits_reading(const struct waits *waits, const struct row *thread)
{
	return waits->column ? waits->column->readings.at[row_slot(threads_of(waits), thread)] :
			       (struct reading){ 0 };
}

void waits_take_thread(struct waits *waits, const struct task *thread, struct reading before)
{
	const struct reading now = waits_reading(waits, thread->row);
	struct waiter *waiter = find_waiter(waits, thread->row);
	int64_t ran_ns = (int64_t)(thread->sample.runtime_ns - thread->previous_runtime_ns),
		booked_ns, wait_ns;
	bool stayed_runnable;

	if (now.state != KNOWN)
		return;
	booked_ns = (int64_t)(now.raw - before.raw) + (waiter ? waiter->offset_ns : 0);
	if (!waiter && thread->stat->state[0] != 'R' &&
	    (before.state != KNOWN || booked_ns + ran_ns <= (int64_t)thread->row->interval_ns))
		return;
	waiter = waiter ?: add_waiter(waits, thread->row);
	stayed_runnable = look_at(waits, waiter, thread);
	if (before.state != KNOWN || booked_ns < 0) {
		waiter->offset_ns = waiter->unbooked_ns = waiter->advance_ns = 0;
		return;
	}
	wait_ns = settle(waiter, thread->row, booked_ns, ran_ns, stayed_runnable);
	report(waits, waiter, before.raw + wait_ns, wait_ns != booked_ns);
}

/*
 * Its runtime has not moved, but it may sleep all the same: it can have done so between the reads
 * of its state and of its runtime, or after a run that the kernel booked as no time.
 */
static bool read_again(struct waits *waits, const struct waiter *waiter, struct row *row,
		       struct reading before)
{
	struct task_stat stat;
	struct record schedstat;
	struct task thread = { NULL, row, task_sample_of_row(waits->snapshot, ROWS_THREAD, row),
			       &stat, &schedstat };

	task_sample_schedstat(&waits->events->reader, &thread.sample, &schedstat);
	if (!(schedstat.valid & FIELD(1)) ||
	    task_sample_stat(&waits->events->reader, &thread.sample, &stat) != KNOWN)
		return false;
	report(waits, waiter, schedstat.numbers[1], false);
	waits_take_thread(waits, &thread, before);
	return true;
}

static void pass_over(struct waits *waits, struct waiter *waiter, struct row *thread)
{
	const struct reading before = waits_reading(waits, thread);

	if (before.state == KNOWN && waiter->is_runnable &&
	    read_again(waits, waiter, thread, before))
		return;
	waiter->is_runnable = false;
	waiter->unbooked_ns = waiter->advance_ns = 0;
	if (before.state == KNOWN)
		report(waits, waiter, before.raw, false);
}

/* Returns how many are runnable. */
static size_t sweep(struct waits *waits)
{
	size_t runnable = 0;

	for (size_t index = waits->waiters.len; index-- > 0;) {
		struct waiter *waiter = &waits->waiters.at[index];
		struct row *thread = &threads_of(waits)->slots.at[waiter->slot];
		bool lives = thread->serial == waiter->serial;

		if (lives && waiter->sample != waits->snapshot->number)
			pass_over(waits, waiter, thread);
		runnable += lives && waiter->is_runnable;
		if (lives && (waiter->is_runnable || waiter->offset_ns ||
			      waits_reading(waits, thread).marks))
			continue;
		idmap_remove(&waits->index_by_serial, waiter->serial);
		vec_swap_remove(&waits->waiters, index);
		if (index < waits->waiters.len)
			idmap_put(&waits->index_by_serial, waiter->serial, index);
	}
	return runnable;
}

static void search_thread(struct waits *waits, struct task_sample sample)
{
	const struct row *row = rows_find(threads_of(waits), sample.path.tid);
	struct task_stat stat;

	if (row && !row->ran && waits_reading(waits, row).state == KNOWN &&
	    task_sample_stat(&waits->events->reader, &sample, &stat) == KNOWN &&
	    stat.state[0] == 'R')
		look_at(waits, find_waiter(waits, row) ?: add_waiter(waits, row),
			&(struct task){ .sample = sample, .stat = &stat });
}

static void search_process(void *waits, const struct task_sample *process)
{
	if (!process->task)
		search_thread(waits,
			      (struct task_sample){ { process->path.pid, process->path.pid } });
	for (size_t i = 0; i < process->thread_count; i++)
		search_thread(waits, task_sample_of_thread(process, i));
}

/* A thread that woke and has not run looks like one that sleeps, until its state is read. */
static void search(struct waits *waits)
{
	uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	kept_files_pause(&waits->events->reader.kept);
	if (!iterator_finder_rerun(waits->iterator, search_process, waits)) {
		rows_for_each(thread, threads_of(waits))
			search_thread(waits,
				      task_sample_of_row(waits->snapshot, ROWS_THREAD, thread));
	}
	kept_files_resume(&waits->events->reader.kept);
	waits->searched_ns = now_ns();
	waits->search_gap_ns = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) * SEARCH_DIVISOR;
}

/* A pass over all tasks has seen their states already. */
static void look_at_runnable(struct waits *waits, const task_ids *runnable)
{
	vec_for_each(id, runnable) {
		const struct row *row = rows_find(threads_of(waits), task_path_of(*id).tid);
		const struct waiter *known = row ? find_waiter(waits, row) : NULL;

		if (!known || !known->is_runnable)
			search_thread(waits, (struct task_sample){ task_path_of(*id) });
	}
}

static bool more_are_runnable_than(struct waits *waits, size_t known)
{
	struct record loadavg;

	task_reader_loadavg(&waits->events->reader, &loadavg);
	/* One that is starved makes three, with evtop and whatever starves it. */
	return (loadavg.valid & FIELD(LOADAVG_RUNNABLE)) &&
	       loadavg.numbers[LOADAVG_RUNNABLE] > MAX(known, 2);
}

static bool search_is_costly(const struct waits *waits)
{
	uint64_t usual_gap_ns =
		(uint64_t)threads_of(waits)->slot_by_id.count * USUAL_SEARCH_NS * SEARCH_DIVISOR;

	return (waits->search_gap_ns ?: usual_gap_ns) >
	       MAX(waits->snapshot->interval_ns, NS_PER_SECOND);
}

void waits_end(struct waits *waits, const struct task_search *scan)
{
	size_t runnable = sweep(waits);

	if (!waits->column || scan->reads_everything)
		return;
	if (scan->method == SCAN_BY_ITERATOR) {
		look_at_runnable(waits, &scan->runnable);
		return;
	}
	waits->signs = more_are_runnable_than(waits, runnable) ? waits->signs + 1 : 0;
	if (waits->signs >= (search_is_costly(waits) ? SIGNS_IN_A_ROW : 1) &&
	    now_ns() >= waits->searched_ns + waits->search_gap_ns)
		search(waits);
}

void waits_free(struct waits *waits)
{
	vec_free(&waits->waiters);
	idmap_free(&waits->index_by_serial);
}
