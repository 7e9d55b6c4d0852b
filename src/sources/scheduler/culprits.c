/*
 * Who had the CPU that a task waited for. BPF sees each wait as it ends. Without it, and for a task
 * that is starved, the wait is divided among those that last ran on the same CPU.
 */
#include "sources/bpf/task_counts.h"
#include "sources/cgroup/throttling.h"
#include "sources/scheduler/blame.h"
#include "sources/scheduler/scheduler.h"
#include "sources/scheduler/thread_times.h"

#include <math.h>
#include <stdio.h>

/* A task that waits for less of the time than this has no culprit. */
#define LEAST_WAIT_SHARE 0.01

enum {
	PART_NAME,
	PART_PID,
	PART_SHARE
};

static const struct ingredient ingredients[] = {
	THREAD_TIMES_INGREDIENTS, { "comm", ROWS_PROCESS }, { "cgroup", ROWS_PROCESS }, { 0 }
};

#define COMMON                                                             \
	.marks = MARK_ESTIMATE | MARK_PARTIAL, .of_everyone = ingredients, \
	.why_unknown = "a task that hardly waits is behind no process"

/* clang-format off */
static const struct event_spec specs[] = {
	{ "runq_culprit", "WAITS-BEHIND", EVENT_PROPERTY, UNIT_TEXT, ON_TASKS, PART_NAME,
	  .description = "The process that had its CPU for most of its wait; or [own threads], "
			 "[cgroup limit] or [idle CPU]. Empty if it hardly waited",
	  .flags = EVENT_HOT_PATH | EVENT_STEADY | EVENT_CHANGING_TEXT, COMMON },
	{ "runq_culprit_pid", "BEHIND-PID", EVENT_PROPERTY, UNIT_ID, ON_TASKS, PART_PID,
	  .description = "The id of that process", .flags = EVENT_HOT_PATH | EVENT_STEADY, COMMON },
	{ "runq_culprit_share", "SHARE", EVENT_STATISTIC, UNIT_NONE, ON_TASKS, PART_SHARE,
	  .description = "The part of its wait that is due to runq_culprit, from 0 to 1",
	  .flags = EVENT_HOT_PATH | EVENT_STEADY | EVENT_REAL, COMMON },
};
/* clang-format on */

struct culprits {
	struct source source;
	struct hook hook;
	struct thread_times times;
	struct throttling throttling;

	/* During one sample. */
	struct snapshot *snapshot;
	struct blame blame;
	VEC(int64_t) throttled_ns; /* by a process's slot */
};

static const struct row *row_at(const struct culprits *self, enum row_kind kind, uint32_t slot)
{
	return &self->snapshot->sets[kind].rows.slots.at[slot];
}

static double time_throttled(const struct culprits *self, uint32_t thread)
{
	return fmin(
		(double)MAX(self->throttled_ns.at[row_at(self, ROWS_THREAD, thread)->parent], 0),
		(double)self->times.by_slot.at[thread].waited_ns);
}

/* While a thread is throttled, whatever runs on its CPU is not what keeps it from running. */
static void charge_thread(struct culprits *self, uint32_t thread, struct charge charge)
{
	double throttled_ns = time_throttled(self, thread);

	if (throttled_ns > 0 && charge.culprit != CULPRIT_LIMIT)
		charge.ns *= 1 - throttled_ns / (double)self->times.by_slot.at[thread].waited_ns;
	blame_charge(&self->blame, ROWS_THREAD, thread, charge);
	blame_charge(&self->blame, ROWS_PROCESS, row_at(self, ROWS_THREAD, thread)->parent, charge);
}

static void take_measured(void *context, const void *key, const void *value)
{
	struct culprits *self = context;
	const struct rows *threads = &self->snapshot->sets[ROWS_THREAD].rows;
	const struct culprit_key *pair = key;
	const struct culprit_time *time = value;
	const struct row *thread = rows_find(threads, pair->victim.tid);
	struct charge charge = { (pid_t)pair->pid, (double)time->ns, time->is_scaled };

	memcpy(charge.comm, time->comm, sizeof(charge.comm) - 1);
	if (thread)
		charge_thread(self, row_slot(threads, thread), charge);
}

static void estimate_one(struct culprits *self, uint32_t thread, uint32_t process, uint64_t ran_ns)
{
	const struct thread_time *time = &self->times.by_slot.at[thread];
	double others_ns = (double)(self->times.by_cpu.at[time->cpu].ran_ns - time->ran_ns);

	if (ran_ns)
		charge_thread(self, thread,
			      (struct charge){ (pid_t)row_at(self, ROWS_PROCESS, process)->id,
					       (double)ran_ns *
						       fmin((double)time->waited_ns / others_ns, 1),
					       true });
}

static void estimate(struct culprits *self, uint32_t thread)
{
	const struct thread_time *time = &self->times.by_slot.at[thread];
	uint32_t own = row_at(self, ROWS_THREAD, thread)->parent;

	if (time->cpu >= self->times.by_cpu.len)
		return;
	estimate_one(self, thread, own,
		     thread_times_on_cpu(&self->times, time->cpu, own) - time->ran_ns);
	array_for_each(runner, self->times.by_cpu.at[time->cpu].top) {
		if (runner->process != own)
			estimate_one(self, thread, runner->process, runner->ran_ns);
	}
}

static void read_throttling(struct culprits *self)
{
	const struct row_set *set = &self->snapshot->sets[ROWS_PROCESS];

	self->throttled_ns.len = 0;
	vec_grow(&self->throttled_ns, set->rows.slots.len);
	rows_for_each(row, &set->rows) {
		uint32_t slot = row_slot(&set->rows, row);
		const char *path = row->ran ? row_set_text(set, "cgroup", slot) : NULL;

		if (path)
			self->throttled_ns.at[slot] =
				throttling_read(&self->throttling, self->snapshot, path);
	}
}

static void add_waits(struct culprits *self)
{
	const struct rows *threads = &self->snapshot->sets[ROWS_THREAD].rows;

	rows_for_each(row, threads) {
		uint32_t slot = row_slot(threads, row);
		double waited_ns = (double)self->times.by_slot.at[slot].waited_ns;
		double throttled_ns = time_throttled(self, slot);
		struct victim *victim =
			waited_ns > 0 ? blame_victim(&self->blame, ROWS_THREAD, slot, true) : NULL;

		if (!victim)
			continue;
		victim->waited_ns = waited_ns;
		/* The hook passes over very short waits, of which a thread can have a good many. */
		if (victim->charged_ns < (waited_ns - throttled_ns) / 2 &&
		    (!self->hook.state ||
		     waited_ns >= LEAST_WAIT_SHARE * (double)self->snapshot->interval_ns))
			estimate(self, slot);
		if (throttled_ns > 0)
			charge_thread(self, slot,
				      (struct charge){ CULPRIT_LIMIT, throttled_ns, true });
		blame_victim(&self->blame, ROWS_PROCESS, row->parent, true)->waited_ns += waited_ns;
	}
}

static const char *name_of(const struct culprits *self, const struct charge *charge, pid_t own)
{
	const struct row_set *processes = &self->snapshot->sets[ROWS_PROCESS];
	const struct row *row = rows_find(&processes->rows, charge->culprit);

	if (charge->culprit <= 0)
		return charge->culprit == CULPRIT_LIMIT ? "[cgroup limit]" : "[idle CPU]";
	if (charge->culprit == own)
		return "[own threads]";
	return (row ? row_set_text(processes, "comm", row_slot(&processes->rows, row)) : NULL) ?:
		       charge->comm;
}

static void store(struct culprits *self, struct raw_column *column, enum row_kind kind,
		  const struct row *row, uint8_t marks)
{
	uint32_t slot = row_slot(column->rows, row),
		 process = kind == ROWS_THREAD ? row->parent : slot;
	const struct victim *victim = blame_victim(&self->blame, kind, slot, false);
	bool waits = victim &&
		     victim->waited_ns >= LEAST_WAIT_SHARE * (double)self->snapshot->interval_ns;
	struct reading reading = { .state = KNOWN };

	if (!self->snapshot->interval_ns || (waits && self->throttled_ns.at[process] < 0))
		reading.state = UNKNOWN_YET;
	else if (waits && victim->largest.ns <= 0)
		reading.state = UNKNOWN_UNDEFINED;
	else if (column->spec->part == PART_NAME)
		raw_column_set_text(
			column, slot,
			waits ? name_of(self, &victim->largest,
					(pid_t)row_at(self, ROWS_PROCESS, process)->id) :
				"");
	else if (!waits || (column->spec->part == PART_PID && victim->largest.culprit <= 0))
		reading.state = UNKNOWN_INAPPLICABLE;
	else if (column->spec->part == PART_PID)
		reading.raw = victim->largest.culprit;
	else
		reading.real = victim->largest.ns /
			       fmax(victim->charged_ns,
				    victim->largest.is_estimate ? victim->waited_ns : 0);
	if (column->spec->part != PART_NAME || reading.state != KNOWN)
		raw_column_store(column, slot, reading);
	if (waits && reading.state == KNOWN)
		raw_column_mark(column, slot,
				marks | (victim->largest.is_estimate ? MARK_ESTIMATE : 0));
}

static void store_all(struct culprits *self, uint8_t marks)
{
	row_kinds_for_each(kind) {
		raw_columns_for_each(column, &self->snapshot->sets[kind], &self->source) {
			rows_for_each(row, column->rows)
				store(self, column, kind, row, marks);
		}
	}
}

static void culprits_read(struct source *source, struct snapshot *snapshot,
			  const struct request *request)
{
	struct culprits *self = (struct culprits *)source;
	bool is_wanted = snapshot_has_columns(snapshot, source), was_attached = self->hook.state;
	bool is_whole = true;

	snapshot->is_poor_baseline |= hook_keep(&self->hook, is_wanted) && !was_attached;
	if (!is_wanted) {
		thread_times_free(&self->times);
		return;
	}
	self->snapshot = snapshot;
	thread_times_update(&self->times, snapshot);
	read_throttling(self);
	if (self->hook.state)
		is_whole = task_maps_drain(&self->hook, sizeof(struct culprit_key),
					   sizeof(struct culprit_time), take_measured, self);
	add_waits(self);
	store_all(self, is_whole ? 0 : MARK_PARTIAL);
	blame_free(&self->blame);
}

static void culprits_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	hook_diagnose(diagnosis, ((struct culprits *)source)->hook.host, PROGRAM_CULPRITS,
		      "BPF: who takes a task's CPU (runq_culprit)");
}

static void culprits_free(struct source *source)
{
	struct culprits *self = (struct culprits *)source;

	hook_free(&self->hook);
	thread_times_free(&self->times);
	throttling_free(&self->throttling);
	vec_free(&self->throttled_ns);
	free(self);
}

void culprits_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = culprits_free,
		.read[PHASE_TASKS] = culprits_read,
		.diagnose = culprits_diagnose,
	};
	struct culprits *self = NEW(struct culprits);

	*self = (struct culprits){ { &ops }, { host, PROGRAM_CULPRITS }, .throttling = { host } };
	events_add_source(events, &self->source);
	events_declare_yielding(events, &self->source, specs, ARRAY_SIZE(specs));
}
