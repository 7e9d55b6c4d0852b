/* Collects a profile from perf events: those of some threads, or of every CPU. */
#include "sources/profile/sampler.h"

#include <errno.h>

/* Samples a second: for a busy thread, for all together, and at least. None is a round number. */
#define USUAL_RATE 499
#define TOTAL_RATE 8000
#define LEAST_RATE 49

#define LOSS_NOTE                                                                             \
	"samples were lost; their share is estimated, under [lost samples] if their path is " \
	"unclear"
#define FILTERED_LOSS_NOTE "samples were lost, and some may have been of these processes"
#define UNSAMPLED_NOTE                                                                          \
	UNSAMPLED_PATH " has threads that ended before their first sample; a profile of their " \
		       "process name or of the machine finds them"
#define UNSAMPLED_KERNEL_NOTE                                                                    \
	UNSAMPLED_PATH " has the kernel, and threads that ended before their first sample; run " \
		       "as root, or see evtop --doctor"
#define GAP_NOTE \
	"a thread or a CPU came while sampling was being set up or later, and may be left out"
#define OWN_ONLY_NOTE                                                                           \
	"only your own processes are sampled, with those that they start; run as root, or see " \
	"evtop --doctor"

struct perf_collector {
	struct collector collector;
	struct samples samples;
	struct sampler *sampler;
	struct perf_cpu_map *cpus;
	/* They began while the events were being opened, and may not have inherited them. */
	pid_list doubtful;
	bool lacks_others; /* it should have every process of some sort, but may not sample CPUs */
};

static void list_threads(const struct scope *scope, const pid_list *pids, pid_list *tids)
{
	vec_for_each(pid, pids)
		scope_add_threads(scope, *pid, tids);
}

static void keep_new_tids(pid_list *now, const pid_list *before)
{
	struct idmap known = { 0 };

	vec_for_each(tid, before)
		idmap_put(&known, *tid, 0);
	for (size_t i = now->len; i-- > 0;) {
		if (idmap_get(&known, now->at[i]) != NO_INDEX)
			vec_swap_remove(now, i);
	}
	idmap_free(&known);
}

static void keep_permitted(pid_list *pids)
{
	for (size_t i = pids->len; i-- > 0;) {
		if (rings_try_task(pids->at[i]) != 0)
			vec_swap_remove(pids, i);
	}
}

static enum inheritance inheritance_of(const struct perf_collector *self)
{
	const struct collector *collector = &self->collector;

	if (collector->scope.tid)
		return INHERIT_NOTHING;
	return collector->scope.is_command || self->lacks_others ||
			       !collector->access->inherits_threads ?
		       INHERIT_DESCENDANTS :
		       INHERIT_THREADS;
}

static unsigned int rate_for(const struct perf_collector *self, size_t threads)
{
	size_t busy = MIN(threads, (size_t)(self->cpus ? perf_cpu_map__nr(self->cpus) : 1));

	return MAX(MIN(TOTAL_RATE / MAX(busy, 1), USUAL_RATE) | 1, LEAST_RATE);
}

static int open_on_tasks(struct perf_collector *self, struct rings_request request,
			 struct rings **rings)
{
	struct collector *collector = &self->collector;
	pid_list pids = { 0 }, tids = { 0 };
	int error;

	self->lacks_others = !collector->scope.pids.len;
	scope_list(&collector->scope, &pids);
	if (self->lacks_others)
		keep_permitted(&pids);
	list_threads(&collector->scope, &pids, &tids);
	request.tids = &tids;
	request.inheritance = inheritance_of(self);
	request.from_exec = collector->scope.is_command;
	request.rate = rate_for(self, request.from_exec ? SIZE_MAX : tids.len);
	error = self->lacks_others && !pids.len ? EACCES : rings_open(rings, request);
	list_threads(&collector->scope, &pids, &self->doubtful);
	keep_new_tids(&self->doubtful, &tids);
	/* A process may have ended by the time of its first sample. */
	for (size_t i = 0; !error && i < pids.len; i++)
		address_spaces_find(&collector->profile.unwinder.spaces, pids.at[i], pids.at[i]);
	vec_free(&tids);
	vec_free(&pids);
	return error;
}

static int open_sampler(struct perf_collector *self)
{
	struct collector *collector = &self->collector;
	const struct scope *scope = &collector->scope;
	bool is_on_cpus = !scope->pids.len && collector->access->cpus;
	struct rings_request request = { collector->kind, scope->host,
					 .with_kernel = collector->access->kernel_mode,
					 .rate = rate_for(self, SIZE_MAX) };
	struct rings *rings = NULL;
	int error = is_on_cpus ? rings_open(&rings, request) : open_on_tasks(self, request, &rings);

	samples_init(&self->samples, collector, !scope->pids.len && scope_has_filter(scope));
	if (!error)
		self->sampler = sampler_new(collector->kind, rings, &self->samples);
	return error ?: self->sampler ? 0 : EAGAIN;
}

/* NULL if it means the same as for any perf event. */
static const char *reason_for(const struct collector *collector, int error)
{
	switch (error) {
	case ESRCH:
		return ENDED_NOTE;
	case EINVAL:
	case EOPNOTSUPP:
		return collector->kind->old_kernel_note;
	case E2BIG:
		return "sampling so many threads on so many CPUs would pin too much of the "
		       "kernel's memory; choose fewer processes";
	case EAGAIN:
		return NO_THREAD_NOTE;
	case ENOMEM:
		return "no memory may be locked for samples; raise the limit with ulimit -l";
	case EACCES:
		if (collector->access->error)
			return NULL;
		return "only your own processes can be sampled, and not setuid ones; "
		       "run as root, or see evtop --doctor";
	default:
		return NULL;
	}
}

static enum value_state perf_start(struct collector *collector, struct error *reason)
{
	struct perf_collector *self = (struct perf_collector *)collector;
	int error;

	if (collector->access->kernel_mode &&
	    (collector->kind->sample_type & PERF_SAMPLE_CALLCHAIN))
		unwinder_prepare_kernel(&collector->profile.unwinder);
	self->cpus = host_online_cpus(collector->scope.host);
	error = collector->access->error ?: open_sampler(self);
	if (!error)
		return KNOWN;
	reason->message = xstrdup(reason_for(collector, error));
	if (reason->message)
		return error == EACCES ? UNKNOWN_DENIED : UNKNOWN_UNSUPPORTED;
	return access_explain(collector->access, error, false, &reason->message) == UNKNOWN_DENIED ?
		       UNKNOWN_DENIED :
		       UNKNOWN_UNSUPPORTED;
}

static bool has_gaps(struct perf_collector *self)
{
	const struct host *host = self->collector.scope.host;

	for (size_t i = self->doubtful.len; i-- > 0;) {
		AUTO_CLOSE int directory =
			host_open_directory(host, "/proc/%d", self->doubtful.at[i]);

		if (directory < 0)
			vec_swap_remove(&self->doubtful, i);
	}
	return self->doubtful.len || (self->cpus && host_has_cpu_beyond(host, self->cpus));
}

static struct collector_status perf_hold(struct collector *collector)
{
	struct perf_collector *self = (struct perf_collector *)collector;
	struct collector_status status = { 0 };

	sampler_hold(self->sampler);
	if (!collector->access->kernel_mode)
		status = (struct collector_status){ MARK_USER_ONLY,
						    collector->kind->user_mode_note };
	if (self->samples.has_unsampled)
		status.note =
			collector->access->kernel_mode ? UNSAMPLED_NOTE : UNSAMPLED_KERNEL_NOTE;
	if (self->lacks_others || has_gaps(self)) {
		status.marks |= MARK_PARTIAL;
		status.note = self->lacks_others ? OWN_ONLY_NOTE : GAP_NOTE;
	}
	if (self->samples.has_losses) {
		status.marks |= self->samples.is_filtered ? MARK_PARTIAL : 0;
		status.note = self->samples.is_filtered ? FILTERED_LOSS_NOTE : LOSS_NOTE;
	}
	return status;
}

static void perf_release(struct collector *collector)
{
	sampler_release(((struct perf_collector *)collector)->sampler);
}

static void perf_stop(struct collector *collector)
{
	struct perf_collector *self = (struct perf_collector *)collector;

	sampler_free(self->sampler);
	samples_free(&self->samples);
	perf_cpu_map__put(self->cpus);
	vec_free(&self->doubtful);
}

const struct collector_ops perf_collector = { sizeof(struct perf_collector), perf_start, perf_hold,
					      perf_release, perf_stop };
