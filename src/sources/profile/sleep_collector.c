/*
 * Collects blocked time by looking at sleeping threads from outside. So it finds those that never
 * wake, and costs a program nothing however often that blocks.
 */
#include "base/thread.h"
#include "sources/profile/collector.h"
#include "sources/profile/sleeping_threads.h"

#include <sys/prctl.h>

/* Passes over the processes are this far apart on average, or take this part of the time. */
#define USUAL_GAP_NS (20 * NS_PER_MS)
#define TIME_DIVISOR 25
#define LISTING_GAP_NS NS_PER_SECOND
/* Of the pids that were given out since the last pass, so many are tried. */
#define MOST_NEW_PIDS 256
/* Only a process's mappings tell of a dlopen. They are read for this part of the time, and this
 * often. */
#define MAPS_DIVISOR 200
#define MAPS_GAP_NS NS_PER_SECOND
/* A thread that takes longer over one stack is left behind, and another goes on. */
#define PATIENCE_NS (250 * NS_PER_MS)
#define MAX_STUCK 64

#define STUCK_NOTE "a process's memory is locked, so its stacks cannot be read; see blocked_on"

struct watched {
	pid_t pid;
	uint64_t clock_ns; /* its CPU time before the last capture */
	uint64_t maps_at;
	struct blocking_thread *stuck; /* that was left behind in it; may be NULL */
	bool has_ended;
	struct sleeping_threads threads;
};

struct sleep_collector {
	struct collector collector;
	struct sleepers sleepers;
	pthread_t watchdog;
	bool has_watchdog;
	uint64_t listed_ns;
	uint64_t last_pid, last_pid_ns;

	pthread_mutex_t lock; /* for the profile, and all below. It is let go during a capture */
	pthread_cond_t changed;
	bool is_ending, has_passed;
	struct blocking_thread *looker; /* NULL if none could be started */
	struct watched *captured; /* the process that it is reading, or last read */
	size_t stuck_count;
	VEC(struct watched *) processes;
	struct idmap is_watched;
};

/* `absent_ns` is a time at which it did not exist yet, or 0. */
static void watch(struct sleep_collector *self, pid_t pid, uint64_t absent_ns)
{
	if (pid == getpid() || idmap_get(&self->is_watched, pid) != NO_INDEX)
		return;
	idmap_put(&self->is_watched, pid, true);
	vec_push(&self->processes, NEW(struct watched));
	(*vec_last(&self->processes))->pid = pid;
	(*vec_last(&self->processes))->threads.looked_ns = absent_ns;
}

static void unwatch(struct sleep_collector *self, size_t index)
{
	struct watched *process = self->processes.at[index];

	self->stuck_count -= process->stuck != NULL;
	blocking_thread_free(process->stuck);
	address_spaces_exit(&self->collector.profile.unwinder.spaces, process->pid);
	idmap_remove(&self->is_watched, process->pid);
	sleeping_threads_free(&process->threads);
	free(process);
	vec_swap_remove(&self->processes, index);
}

/* Processes that were named are listed once. Any others can join and leave. */
static void list_processes(struct sleep_collector *self)
{
	const struct scope *scope = &self->collector.scope;
	struct idmap listed = { 0 };
	pid_list pids = { 0 };
	bool is_first = !self->listed_ns;

	if (!is_first && now_ns() < self->listed_ns + LISTING_GAP_NS)
		return;
	self->listed_ns = now_ns();
	address_spaces_sweep(&self->collector.profile.unwinder.spaces);
	if (!is_first && scope->pids.len)
		return;
	scope_list(scope, &pids);
	vec_for_each(pid, &pids) {
		idmap_put(&listed, *pid, true);
		watch(self, *pid, 0);
	}
	vec_for_each(process, &self->processes)
		(*process)->has_ended |= idmap_get(&listed, (*process)->pid) == NO_INDEX;
	idmap_free(&listed);
	vec_free(&pids);
}

static void watch_new_processes(struct sleep_collector *self)
{
	const struct scope *scope = &self->collector.scope;
	uint64_t before = self->last_pid, before_ns = self->last_pid_ns, clock_ns;
	AUTO_BUFFER struct buffer text = { 0 };

	self->last_pid_ns = now_ns();
	if (scope->pids.len || host_read(scope->host, &text, "/proc/loadavg") != 0 ||
	    !record_find(text.data, NULL, FIELD(LOADAVG_LAST_PID), &self->last_pid) || !before ||
	    self->last_pid - before > MOST_NEW_PIDS)
		return;
	/* A thread's id has no CPU clock of a process. */
	for (uint64_t pid = before + 1; pid <= self->last_pid; pid++) {
		if (task_read_cpu_clock(pid, &clock_ns) &&
		    scope_asks_proc(scope, (pid_t)pid) == MEMBER_YES)
			watch(self, (pid_t)pid, before_ns);
	}
}

static void take_capture(struct sleep_collector *self, struct watched *process,
			 const struct sleep_capture *capture)
{
	process->has_ended |= !capture->threads.len;
	vec_for_each(child, &capture->children)
		watch(self, *child, process->threads.looked_ns);
	/* Until its exec, a command is a copy of evtop that waits to be started. */
	if (capture->is_before_exec && process->pid == self->collector.scope.target->command)
		return;
	sleeping_threads_take(&process->threads, &self->collector.profile, capture);
	if (capture->has_maps)
		process->maps_at =
			now_ns() + MIN(capture->maps_cost_ns * MAPS_DIVISOR, MAPS_GAP_NS);
}

/* This and its callers return false if the thread has been left behind, without the lock. */
static bool capture_process(struct sleep_collector *self, struct watched *process)
{
	const struct scope *scope = &self->collector.scope;
	struct blocking_thread *thread = self->looker;
	struct sleep_capture *capture = sleep_capture_new(
		scope->host, process->pid, sleepers_program(&self->sleepers, scope->host));
	bool goes_on;

	capture->only_tid = scope->tid;
	capture->wants_children = scope->is_command && !scope->tid;
	capture->wants_maps = now_ns() >= process->maps_at;
	sleeping_threads_prepare(&process->threads, capture);
	self->captured = process;
	blocking_thread_enter(thread);
	pthread_mutex_unlock(&self->lock);
	goes_on = sleep_capture_run(capture, thread);
	if (goes_on) {
		pthread_mutex_lock(&self->lock);
		take_capture(self, process, capture);
	}
	sleep_capture_free(capture);
	return goes_on;
}

static bool look_at(struct sleep_collector *self, struct watched *process)
{
	uint64_t began_ns = now_ns(), clock_ns = 0;

	if (process->stuck && blocking_thread_has_ended(process->stuck)) {
		blocking_thread_free(process->stuck);
		process->stuck = NULL;
		self->stuck_count--;
	}
	process->has_ended |= !task_read_cpu_clock(process->pid, &clock_ns);
	if (process->has_ended || process->stuck)
		return true;
	if (clock_ns == process->clock_ns && sleeping_threads_all_sleep(&process->threads))
		sleeping_threads_go_on(&process->threads, &self->collector.profile, began_ns);
	else if (!capture_process(self, process))
		return false;
	process->clock_ns = clock_ns;
	process->threads.looked_ns = began_ns;
	return true;
}

static bool make_pass(struct sleep_collector *self)
{
	watch_new_processes(self);
	list_processes(self);
	for (size_t i = 0; i < self->processes.len && !self->is_ending; i++) {
		if (!look_at(self, self->processes.at[i]))
			return false;
	}
	for (size_t i = self->processes.len; i-- > 0;) {
		if (self->processes.at[i]->has_ended)
			unwatch(self, i);
	}
	if (!self->has_passed)
		pthread_cond_broadcast(&self->changed);
	self->has_passed = true;
	return true;
}

static void pause_for(struct sleep_collector *self, double ns)
{
	struct timespec until = ns_to_timespec(now_ns() + (uint64_t)ns);

	if (!self->is_ending)
		pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &until);
}

static void keep_looking(struct blocking_thread *thread, void *argument)
{
	struct sleep_collector *self = argument;
	unsigned short seed[3] = { 0 };
	double usual_ns = 0;

	/* With slack, this thread's timer would fire together with the program's own. */
	prctl(PR_SET_TIMERSLACK, 1);
	pthread_mutex_lock(&self->lock);
	while (!self->is_ending) {
		uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		double took_ns;

		if (!make_pass(self))
			return;
		/* By the mean, or else a costly state of the program would be seen less often. */
		took_ns = (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns);
		usual_ns += (MIN(took_ns, 2 * usual_ns + (double)USUAL_GAP_NS / TIME_DIVISOR) -
			     usual_ns) /
			    8;
		/* A steady beat could keep in step with the program. */
		pause_for(self, MAX(usual_ns * TIME_DIVISOR, USUAL_GAP_NS) * (0.5 + erand48(seed)));
	}
	pthread_mutex_unlock(&self->lock);
}

static void *replace_stuck_lookers(void *argument)
{
	struct sleep_collector *self = argument;

	pthread_mutex_lock(&self->lock);
	while (!self->is_ending) {
		if (self->looker && self->stuck_count < MAX_STUCK &&
		    blocking_thread_give_up(self->looker, PATIENCE_NS)) {
			self->captured->stuck = self->looker;
			self->stuck_count++;
			self->looker = NULL;
		}
		self->looker = self->looker ?: blocking_thread_start(keep_looking, self);
		pause_for(self, PATIENCE_NS);
	}
	pthread_mutex_unlock(&self->lock);
	return NULL;
}

/* Waits a while for the first pass, so that the first interval is whole. */
static bool start_looking(struct sleep_collector *self)
{
	uint64_t until_ns = now_ns() + 8 * PATIENCE_NS;

	self->looker = blocking_thread_start(keep_looking, self);
	self->has_watchdog =
		self->looker && thread_start(&self->watchdog, replace_stuck_lookers, self) == 0;
	while (self->has_watchdog && !self->has_passed && now_ns() < until_ns)
		pause_for(self, PATIENCE_NS);
	return self->has_watchdog;
}

static bool is_all_denied(const struct sleep_collector *self)
{
	vec_for_each(process, &self->processes) {
		if (!(*process)->threads.is_denied)
			return false;
	}
	return self->processes.len;
}

static enum value_state sleep_start(struct collector *collector, struct error *reason)
{
	struct sleep_collector *self = (struct sleep_collector *)collector;
	const struct scope *scope = &collector->scope;
	enum value_state state = UNKNOWN_UNSUPPORTED;

	if (sleepers_program(&self->sleepers, scope->host) >= 0)
		unwinder_prepare_kernel(&collector->profile.unwinder);
	pthread_mutex_init(&self->lock, NULL);
	pthread_cond_init(&self->changed, NULL);
	pthread_mutex_lock(&self->lock);
	if (!host_has(scope->host, "/proc/self/schedstat")) {
		error_set(reason,
			  "this kernel does not account for tasks' time (CONFIG_SCHED_INFO)");
	} else if (!start_looking(self)) {
		error_set(reason, NO_THREAD_NOTE);
	} else if (is_all_denied(self)) {
		error_set(reason, "%s", sleep_explain_denial(scope->host));
		state = UNKNOWN_DENIED;
	} else if (scope->pids.len && self->has_passed && !self->processes.len) {
		error_set(reason, *scope->pids.at == getpid() ? "evtop cannot watch itself sleep" :
								ENDED_NOTE);
	}
	pthread_mutex_unlock(&self->lock);
	return reason->message ? state : KNOWN;
}

static struct collector_status sleep_hold(struct collector *collector)
{
	struct sleep_collector *self = (struct sleep_collector *)collector;
	bool is_denied = false;

	pthread_mutex_lock(&self->lock);
	vec_for_each(process, &self->processes) {
		is_denied |= (*process)->threads.is_denied;
		sleeping_threads_go_on(&(*process)->threads, &collector->profile, now_ns());
	}
	if (self->stuck_count)
		return (struct collector_status){ MARK_PARTIAL, STUCK_NOTE, .is_waiting = true };
	if (is_denied)
		return (struct collector_status){ MARK_PARTIAL,
						  sleep_explain_denial(collector->scope.host) };
	return (struct collector_status){ 0 };
}

static void sleep_release(struct collector *collector)
{
	pthread_mutex_unlock(&((struct sleep_collector *)collector)->lock);
}

static void sleep_stop(struct collector *collector)
{
	struct sleep_collector *self = (struct sleep_collector *)collector;

	pthread_mutex_lock(&self->lock);
	self->is_ending = true;
	pthread_cond_broadcast(&self->changed);
	if (self->looker)
		blocking_thread_give_up(self->looker, 0);
	pthread_mutex_unlock(&self->lock);
	if (self->has_watchdog)
		pthread_join(self->watchdog, NULL);
	blocking_thread_free(self->looker);
	while (self->processes.len)
		unwatch(self, self->processes.len - 1);
	vec_free(&self->processes);
	idmap_free(&self->is_watched);
	sleepers_free(&self->sleepers);
}

const struct collector_ops sleep_collector = { sizeof(struct sleep_collector), sleep_start,
					       sleep_hold, sleep_release, sleep_stop };
