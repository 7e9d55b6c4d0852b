/*
 * Collects blocked time by looking at sleeping threads from outside. So it finds those that never
 * wake, and costs a program nothing however often that blocks.
 */
#include "base/thread.h"
#include "sources/profile/collector.h"
#include "sources/profile/sleeping_threads.h"

#include <sys/prctl.h>

/* Passes over the processes are this far apart on average, or take this part of the time. */
#define USUAL_GAP_NS (10 * NS_PER_MS)
#define TIME_DIVISOR 25
#define LISTING_GAP_NS NS_PER_SECOND
/* Of the pids that were given out since the last pass, so many are tried. */
#define MOST_NEW_PIDS 256
/* Only a process's mappings tell of a dlopen. They are read for this part of the time, and this
 * often. */
#define MAPS_DIVISOR 200
#define MAPS_GAP_NS NS_PER_SECOND
/* A capture that takes longer is left to finish while the others go on. */
#define PATIENCE_NS (100 * NS_PER_MS)
#define STUCK_NS NS_PER_SECOND

#define STUCK_NOTE "a process's memory is locked, so its stacks cannot be read; see blocked_on"

struct watched {
	pid_t pid;
	uint64_t clock_ns; /* its CPU time before the last capture */
	struct sleep_capture *capture; /* one that has not finished */
	uint64_t submitted_ns, maps_at;
	bool has_ended;
	struct sleeping_threads threads;
};

struct sleep_collector {
	struct collector collector;
	struct pool *pool;
	struct sleepers sleepers;
	pthread_t thread;
	bool has_thread;
	uint64_t listed_ns;
	uint64_t last_pid, last_pid_ns;

	pthread_mutex_t lock; /* for the profile, and all below. It is let go during a capture */
	pthread_cond_t must_end;
	bool is_ending;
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

	if (process->capture)
		pool_abandon(self->pool, &process->capture->job);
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

static void submit(struct sleep_collector *self, struct watched *process)
{
	struct collector *collector = &self->collector;
	struct sleep_capture *capture =
		sleep_capture_new(collector->scope.host, process->pid,
				  sleepers_program(&self->sleepers, collector->scope.host));

	capture->only_tid = collector->scope.tid;
	capture->wants_children = collector->scope.is_command && !collector->scope.tid;
	capture->wants_maps = now_ns() >= process->maps_at;
	sleeping_threads_prepare(&process->threads, capture);
	process->capture = capture;
	process->submitted_ns = now_ns();
	pool_submit(self->pool, &capture->job, false);
	pthread_mutex_unlock(&self->lock);
	pool_wait(self->pool, PATIENCE_NS, PATIENCE_NS);
	pthread_mutex_lock(&self->lock);
}

static void collect(struct sleep_collector *self, struct watched *process)
{
	struct sleep_capture *capture = process->capture;
	uint64_t looked_ns = process->threads.looked_ns;

	if (!capture || pool_collect(self->pool, &capture->job) != JOB_DONE)
		return;
	process->has_ended |= !capture->threads.len;
	/* Until its exec, a command is a copy of evtop that waits to be started. */
	capture->is_before_exec &= process->pid == self->collector.scope.target->command;
	if (!capture->is_before_exec)
		sleeping_threads_take(&process->threads, &self->collector.profile, capture);
	process->threads.looked_ns = process->submitted_ns;
	if (capture->has_maps && !capture->is_before_exec)
		process->maps_at =
			now_ns() + MIN(capture->maps_cost_ns * MAPS_DIVISOR, MAPS_GAP_NS);
	vec_for_each(child, &capture->children)
		watch(self, *child, looked_ns);
	pool_abandon(self->pool, &capture->job);
	process->capture = NULL;
}

static void look_at(struct sleep_collector *self, struct watched *process)
{
	uint64_t clock_ns = 0;

	process->has_ended |= !task_read_cpu_clock(process->pid, &clock_ns);
	if (!process->has_ended && !process->capture &&
	    (clock_ns != process->clock_ns || !sleeping_threads_all_sleep(&process->threads))) {
		process->clock_ns = clock_ns;
		submit(self, process);
	} else if (!process->has_ended && !process->capture) {
		sleeping_threads_go_on(&process->threads, &self->collector.profile, now_ns());
		process->threads.looked_ns = now_ns();
	}
	collect(self, process);
}

static void make_pass(struct sleep_collector *self)
{
	watch_new_processes(self);
	list_processes(self);
	for (size_t i = 0; i < self->processes.len && !self->is_ending; i++)
		look_at(self, self->processes.at[i]);
	for (size_t i = self->processes.len; i-- > 0;) {
		if (self->processes.at[i]->has_ended)
			unwatch(self, i);
	}
}

static void *keep_looking(void *argument)
{
	struct sleep_collector *self = argument;
	unsigned short seed[3] = { 0 };
	double usual_ns = 0, took_ns;

	/* With slack, this thread's timer would fire together with the program's own. */
	prctl(PR_SET_TIMERSLACK, 1);
	pthread_mutex_lock(&self->lock);
	for (;;) {
		/* A steady beat could keep in step with the program. */
		double gap_ns = MAX(usual_ns * TIME_DIVISOR, USUAL_GAP_NS) * (0.5 + erand48(seed));
		struct timespec until = ns_to_timespec(now_ns() + (uint64_t)gap_ns);
		uint64_t began_ns;

		if (!self->is_ending)
			pthread_cond_clockwait(&self->must_end, &self->lock, CLOCK_MONOTONIC,
					       &until);
		if (self->is_ending)
			break;
		began_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
		make_pass(self);
		/* By the mean, or else a costly state of the program would be seen less often. */
		took_ns = (double)(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - began_ns);
		usual_ns += (MIN(took_ns, 2 * usual_ns + (double)USUAL_GAP_NS / TIME_DIVISOR) -
			     usual_ns) /
			    8;
	}
	pthread_mutex_unlock(&self->lock);
	return NULL;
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

	if (sleepers_program(&self->sleepers, collector->scope.host) >= 0)
		unwinder_prepare_kernel(&collector->profile.unwinder);
	self->pool = pool_new(&sleep_capture_ops);
	pthread_mutex_init(&self->lock, NULL);
	pthread_cond_init(&self->must_end, NULL);
	pthread_mutex_lock(&self->lock);
	make_pass(self);
	pthread_mutex_unlock(&self->lock);
	if (is_all_denied(self)) {
		error_set(reason, "%s", sleep_explain_denial(collector->scope.host));
		return UNKNOWN_DENIED;
	}
	if (!host_has(collector->scope.host, "/proc/self/schedstat"))
		error_set(reason,
			  "this kernel does not account for tasks' time (CONFIG_SCHED_INFO)");
	else if (collector->scope.pids.len && !self->processes.len)
		error_set(reason, *collector->scope.pids.at == getpid() ?
					  "evtop cannot watch itself sleep" :
					  ENDED_NOTE);
	else if (!(self->has_thread = thread_start(&self->thread, keep_looking, self) == 0))
		error_set(reason, NO_THREAD_NOTE);
	return reason->message ? UNKNOWN_UNSUPPORTED : KNOWN;
}

static struct collector_status sleep_hold(struct collector *collector)
{
	struct sleep_collector *self = (struct sleep_collector *)collector;
	bool is_stuck = false, is_denied = false;

	pthread_mutex_lock(&self->lock);
	vec_for_each(each, &self->processes) {
		struct watched *process = *each;

		is_stuck |= process->capture && now_ns() > process->submitted_ns + STUCK_NS;
		is_denied |= process->threads.is_denied;
		sleeping_threads_go_on(&process->threads, &collector->profile, now_ns());
	}
	if (!is_stuck && !is_denied)
		return (struct collector_status){ 0 };
	return (struct collector_status){ MARK_PARTIAL,
					  is_stuck ? STUCK_NOTE :
						     sleep_explain_denial(collector->scope.host) };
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
	pthread_cond_signal(&self->must_end);
	pthread_mutex_unlock(&self->lock);
	if (self->has_thread)
		pthread_join(self->thread, NULL);
	while (self->processes.len)
		unwatch(self, self->processes.len - 1);
	vec_free(&self->processes);
	idmap_free(&self->is_watched);
	pool_free(self->pool);
	sleepers_free(&self->sleepers);
}

const struct collector_ops sleep_collector = { sizeof(struct sleep_collector), sleep_start,
					       sleep_hold, sleep_release, sleep_stop };
