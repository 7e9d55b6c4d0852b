/* Collects one process's live heap, and stops by itself where going on would harm or mislead. */
#include "base/clock.h"
#include "base/thread.h"
#include "sources/bpf/calls.h"
#include "sources/heap/blocks.h"
#include "sources/heap/heap.h"
#include "sources/heap/probed_process.h"
#include "sources/heap/slowdown.h"
#include "sources/profile/collector.h"

#define WINDOW_NS NS_PER_SECOND
#define FIRST_WINDOW_NS (50 * NS_PER_MS) /* so that the first interval has a figure */
#define SLOW_WINDOWS 3
#define TICK_MS 20
/* Reading the mappings, and sparing children, may each take one part of the time in so many. */
#define UPDATE_DIVISOR 100
#define SPARING_DIVISOR 10
/* A program loads its libraries just after its exec, so it is watched more closely then. */
#define STARTING_NS (300 * NS_PER_MS)
#define STARTING_TICK_MS 1

#define NO_ALLOCATOR_NOTE                                                                        \
	"it has no malloc to probe: it has an allocator of its own, as Go does, or is stripped " \
	"and static, or 32-bit; a shows what it touches"
#define MISSED_NOTE "some of the allocator's calls were not seen to return, and are left out"
#define YOUNG_NOTE                                                                               \
	"its allocator is part of the program, which is not probed in its first 3 s: it may be " \
	"moving its code"
#define LOST_NOTE "evtop was too slow for some stacks, whose blocks are under [lost samples]"

struct heap_collector {
	struct collector collector;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock; /* for the profile, and all below */
	struct probed_process process;
	struct blocks blocks;
	struct slowdown slowdown;
	struct reading slowdown_pct;
	int slow_windows;
	uint64_t execed_ns, update_at, spare_at;
	bool is_waiting_for_exec;
	bool is_ending;
	struct error why_stopped;
};

static void take_record(void *context, const struct probe_record *record)
{
	struct heap_collector *self = context;

	if ((pid_t)record->pid == getpid())
		return;
	slowdown_count(&self->slowdown, record);
	if (!self->why_stopped.message && self->blocks.live.len < MAX_BLOCKS)
		blocks_take(&self->blocks, record);
}

static bool is_starting(const struct heap_collector *self)
{
	return self->is_waiting_for_exec || now_ns() < self->execed_ns + STARTING_NS;
}

static bool check_slowdown(struct heap_collector *self, struct error *error)
{
	double limit = self->collector.scope.host->max_slowdown_pct;
	bool is_first = self->slowdown_pct.state != KNOWN;

	self->slowdown_pct = (struct reading){ .real = slowdown_end_window(&self->slowdown),
					       .state = KNOWN,
					       .marks = MARK_ESTIMATE };
	self->slow_windows =
		self->slowdown_pct.real > limit && !is_first ? self->slow_windows + 1 : 0;
	return self->slow_windows < SLOW_WINDOWS ||
	       fail(error,
		    "it slowed a thread by over %.0f%% for %d s; --max-slowdown raises that limit",
		    limit, SLOW_WINDOWS);
}

/* The names of code that was unloaded stay until the mappings are read again. */
static bool follow_mappings(struct heap_collector *self, struct error *error)
{
	uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	bool is_fine;

	if (self->is_waiting_for_exec || (now_ns() < self->update_at && !is_starting(self)))
		return true;
	is_fine = probed_process_update(&self->process, error);
	self->update_at =
		now_ns() +
		MIN((clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) * UPDATE_DIVISOR, WINDOW_NS);
	return is_fine;
}

static void spare_children(struct heap_collector *self)
{
	uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (now_ns() < self->spare_at)
		return;
	uprobes_spare_children(self->process.uprobes);
	self->spare_at =
		now_ns() + (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) * SPARING_DIVISOR;
}

static bool take_records(struct heap_collector *self, struct error *error)
{
	uint64_t now = self->process.present_stack_start, then = self->blocks.stack_start;

	/* The new program's first allocation would show an exec too, but it may never make one. */
	if (now && then && now != then)
		blocks_release_all(&self->blocks);
	uprobes_drain(self->process.uprobes);
	if (uprobes_have_dropped(self->process.uprobes))
		return fail(error,
			    "evtop fell behind, and a free that is missed would show as a leak");
	return self->blocks.live.len < MAX_BLOCKS ||
	       fail(error, "%d blocks are live, which is the limit", MAX_BLOCKS);
}

/* An exec or an exit also leaves none mapped. Only a check after the mappings were read tells. */
static bool lacks_allocator(const struct heap_collector *self)
{
	return !self->process.has_allocator && self->process.present_stack_start &&
	       !is_starting(self);
}

/* Returns false once there is nothing more to track. That is no error if the process has ended. */
static bool keep_up(struct heap_collector *self, struct error *error)
{
	enum process_change change = probed_process_check(&self->process);
	uint64_t window_ns = self->slowdown_pct.state == KNOWN ? WINDOW_NS : FIRST_WINDOW_NS;
	bool ends_window = now_ns() >= self->slowdown.began_ns + window_ns,
	     lives = change != PROCESS_ENDED;

	self->execed_ns = change == PROCESS_EXECED ? now_ns() : self->execed_ns;
	self->is_waiting_for_exec &= change == PROCESS_FORKED;
	if (lacks_allocator(self))
		return fail(error, NO_ALLOCATOR_NOTE);
	if ((lives && !(probed_process_is_untraced(&self->process, error) &&
			follow_mappings(self, error))) ||
	    !take_records(self, error) || !lives)
		return false;
	spare_children(self);
	/* While a process exits, its main thread can go a moment before the others. */
	if (change == PROCESS_LOST_LEADER && ends_window)
		return fail(error, "its main thread has ended, and probes go with that");
	return !ends_window || check_slowdown(self, error);
}

static void step(struct heap_collector *self)
{
	struct error *why = &self->why_stopped;

	self->is_ending = self->is_ending || !keep_up(self, why);
	if (why->message && !text_after(why->message, "tracking has stopped"))
		error_set(why, "tracking has stopped, and these are its last figures: %s",
			  why->message);
}

static void *track(void *argument)
{
	struct heap_collector *self = argument;

	for (bool is_ending = false; !is_ending;) {
		int wait_ms;

		pthread_mutex_lock(&self->lock);
		step(self);
		is_ending = self->is_ending;
		wait_ms = is_starting(self) ? STARTING_TICK_MS : TICK_MS;
		pthread_mutex_unlock(&self->lock);
		if (!is_ending)
			uprobes_wait(self->process.uprobes, wait_ms);
	}
	uprobes_remove(self->process.uprobes);
	return NULL;
}

/* Probes are in files, so those that a command gets before its exec see its first allocations. */
static bool begin(struct heap_collector *self, struct error *reason)
{
	struct collector *collector = &self->collector;
	struct probed_process *process = &self->process;
	enum process_change change = probed_process_check(process);
	int failure;

	if (change == PROCESS_ENDED || change == PROCESS_LOST_LEADER)
		return fail(reason, change == PROCESS_ENDED ?
					    ENDED_NOTE :
					    "its main thread has ended, and probes need that");
	failure =
		uprobes_open(&process->uprobes, collector->scope.host, process->pid, take_record, self) ?:
			slowdown_calibrate(&self->slowdown, process->uprobes, process->unwinder);
	if (failure) {
		probes_explain(failure, reason);
		return false;
	}
	self->is_waiting_for_exec = collector->scope.is_command && change == PROCESS_FORKED;
	if (!probed_process_update(process, reason) && !self->is_waiting_for_exec)
		return false;
	error_clear(reason);
	/* Its name and its code are about to change. */
	if (self->is_waiting_for_exec)
		blocks_release_all(&self->blocks);
	if (!process->has_allocator && !self->is_waiting_for_exec)
		return fail(reason, NO_ALLOCATOR_NOTE);
	self->slowdown.began_ns = now_ns();
	self->has_thread = thread_start(&self->thread, track, self) == 0;
	return self->has_thread || fail(reason, NO_THREAD_NOTE);
}

static enum value_state heap_start(struct collector *collector, struct error *reason)
{
	struct heap_collector *self = (struct heap_collector *)collector;
	const struct scope *scope = &collector->scope;
	struct obstacle obstacle = obstacle_to_bpf_tasks(scope->host);
	pid_t pid = scope->pids.len == 1 ? *scope->pids.at : 0;

	pthread_mutex_init(&self->lock, NULL);
	if (obstacle.reason) {
		error_set(reason, "%s", obstacle.reason);
		return obstacle.state;
	}
	self->process = (struct probed_process){ pid, &collector->profile.unwinder };
	self->blocks = (struct blocks){ &collector->profile, pid };
	self->slowdown = (struct slowdown){ scope->host, pid };
	if (!pid || pid == getpid())
		error_set(reason, pid ? "evtop cannot track its own heap" :
					"one process's heap is tracked at a time; give -p one pid");
	return !reason->message && begin(self, reason) ? KNOWN : UNKNOWN_UNSUPPORTED;
}

static const char *note_of(const struct heap_collector *self)
{
	if (self->why_stopped.message)
		return self->why_stopped.message;
	if (self->process.is_too_young)
		return YOUNG_NOTE;
	if (self->blocks.has_missed_returns)
		return MISSED_NOTE;
	return self->blocks.has_lost_stacks ? LOST_NOTE : NULL;
}

static struct collector_status heap_hold(struct collector *collector)
{
	struct heap_collector *self = (struct heap_collector *)collector;
	struct collector_status status = { 0 };

	pthread_mutex_lock(&self->lock);
	step(self);
	status.marks = self->blocks.has_missed_returns ? MARK_PARTIAL : 0;
	status.note = note_of(self);
	status.is_waiting = self->process.is_too_young;
	status.has_stopped = self->why_stopped.message;
	status.slowdown = self->slowdown_pct;
	if (self->is_ending && status.slowdown.state == KNOWN)
		status.slowdown.real = 0;
	return status;
}

static void heap_release(struct collector *collector)
{
	pthread_mutex_unlock(&((struct heap_collector *)collector)->lock);
}

static void heap_stop(struct collector *collector)
{
	struct heap_collector *self = (struct heap_collector *)collector;

	pthread_mutex_lock(&self->lock);
	self->is_ending = true;
	pthread_mutex_unlock(&self->lock);
	if (self->has_thread)
		pthread_join(self->thread, NULL);
	uprobes_close(self->process.uprobes);
	probed_process_free(&self->process);
	blocks_free(&self->blocks);
	slowdown_free(&self->slowdown);
	error_clear(&self->why_stopped);
}

const struct collector_ops heap_collector = { sizeof(struct heap_collector), heap_start, heap_hold,
					      heap_release, heap_stop };
