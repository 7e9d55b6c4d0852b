#include "sources/profile/rings.h"

#include "base/clock.h"
#include "base/privileges.h"
#include "sources/perf/access.h"

#include <errno.h>
#include <perf/core.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
#include <sys/resource.h>

/* libperf never lets go of the maps that it gives an evlist's events. That is a few bytes. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define LEAKED_BY_LIBPERF(map) __lsan_ignore_object(map)
#else
#define LEAKED_BY_LIBPERF(map) (void)(map)
#endif

#define LARGEST_RING (4 << 20)
#define SMALLEST_RING (64 << 10)
/* Every user may lock this much for each CPU, beside the limit on locked memory. */
#define USUAL_RING (512 << 10)
#define OPEN_ATTEMPTS 20
/* Only the first kind of core's rings are waited for. */
#define HYBRID_WAIT_MS 20
#define CONFIRMATIONS 2
#define CONFIRMATION_GAP_NS (10 * NS_PER_MS)
/* A ring can fill as fast as it is read, and thinning must begin meanwhile. */
#define MOST_PER_PASS (LARGEST_RING / 2)

struct ring_position {
	const char *start; /* of the ring, which is where its first record was */
	size_t offset;
	uint64_t time_ns; /* of its latest record */
	size_t backlog; /* what has been read since it was last empty */
};

struct rings {
	struct rings
		*next; /* of another kind of core, since libperf gives a list one set of CPUs */
	struct perf_evlist *list;
	const struct profile_kind *kind;
	const struct profile_event *wanted; /* the first of its events among the kind's */
	struct perf_evsel *events[MAX_PROFILE_EVENTS];
	size_t event_count;
	int confirmations_due;
	bool is_starting; /* the first enabling has yet to be confirmed */
	uint64_t switched_ns;
	int cpu_count, thread_count;
	uint64_t later_threads; /* that those have started */
	size_t ring_size;
	struct ring_position *positions; /* by ring */
	uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

static void add_event(struct rings *rings, struct rings_request request, size_t ring_size,
		      size_t index)
{
	const struct profile_event *event = &rings->wanted[index];
	struct perf_event_attr attr = event->attr;
	long most_per_second;

	if (!attr.sample_period) {
		attr.freq = !profile_samples_clock(rings->kind);
		attr.sample_period = attr.freq ? request.rate : NS_PER_SECOND / request.rate;
	}
	if (attr.freq &&
	    host_read_number(request.host, "/proc/sys/kernel/perf_event_max_sample_rate",
			     &most_per_second))
		attr.sample_freq = MIN(attr.sample_freq, (uint64_t)most_per_second);
	attr.size = sizeof(attr);
	attr.enable_on_exec = request.from_exec && event->when != SAMPLED_IF_THINNED;
	attr.disabled = true;
	attr.inherit = request.inheritance != INHERIT_NOTHING;
	attr.inherit_thread = request.inheritance == INHERIT_THREADS;
	attr.exclude_kernel |= !request.with_kernel;
	attr.exclude_callchain_kernel = !request.with_kernel;
	attr.exclude_hv |= !request.with_kernel;
	attr.watermark = true;
	attr.wakeup_watermark = MIN(ring_size, USUAL_RING) / 2;
	/* One event reports the changes to address spaces. */
	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = index == 0;
	perf_record_prepare_event(rings->kind, &attr);
	rings->events[index] = allocated(perf_evsel__new(&attr));
	perf_evlist__add(rings->list, rings->events[index]);
}

static int try_open(struct rings *rings, struct rings_request request, struct perf_cpu_map *cpus,
		    size_t ring_size)
{
	struct perf_thread_map *threads =
		allocated(perf_thread_map__new_array((int)request.tids->len, request.tids->at));
	capability_set raised =
		privilege_raise(PRIVILEGE_COUNT) | privilege_raise(PRIVILEGE_INSPECT);
	int error;

	perf_evlist__delete(rings->list);
	rings->list = allocated(perf_evlist__new());
	for (size_t i = 0; i < rings->event_count; i++)
		add_event(rings, request, ring_size, i);
	perf_evlist__set_maps(rings->list, cpus, threads);
	LEAKED_BY_LIBPERF(cpus);
	LEAKED_BY_LIBPERF(threads);
	perf_thread_map__put(threads);
	error = -perf_evlist__open(rings->list);
	if (!error && perf_evlist__mmap(rings->list, (int)ring_size / getpagesize()) != 0)
		error = errno == EPERM ? ENOMEM : errno;
	privilege_lower(raised);
	return error;
}

int rings_try_task(pid_t tid)
{
	const struct perf_event_attr nothing = { PERF_TYPE_SOFTWARE, sizeof(nothing),
						 PERF_COUNT_SW_DUMMY, .exclude_kernel = true };

	return group_try((const struct perf_event_attr *[]){ &nothing }, 1,
			 (struct place){ ANY_CPU, tid });
}

/* One thread that has ended fails libperf's whole open. */
static void drop_ended(pid_list *tids)
{
	for (size_t i = tids->len; i-- > 0;) {
		if (rings_try_task(tids->at[i]) == ESRCH)
			vec_swap_remove(tids, i);
	}
}

static size_t largest_ring(int cpu_count)
{
	struct rlimit locked = { 0 };
	size_t size = LARGEST_RING;

	getrlimit(RLIMIT_MEMLOCK, &locked);
	while (size > USUAL_RING &&
	       (size - USUAL_RING) * cpu_count > MIN(locked.rlim_cur, 64 << 20))
		size /= 2;
	return size;
}

/* libperf fails on a CPU that is offline. */
static struct perf_cpu_map *cpus_for(struct rings_request request, const struct perf_cpu_map *only)
{
	struct perf_cpu_map *all =
		access_cpus_for(request.host, request.tids->at, request.tids->len);
	AUTO_BUFFER struct buffer list = { 0 };

	if (!only)
		return all;
	for (int i = 0; i < perf_cpu_map__nr(all); i++) {
		if (perf_cpu_map__has(only, perf_cpu_map__cpu(all, i)))
			buffer_printf(&list, "%s%d", list.len ? "," : "",
				      perf_cpu_map__cpu(all, i).cpu);
	}
	perf_cpu_map__put(all);
	return list.len ? perf_cpu_map__new(list.data) : NULL;
}

static int open_list(struct rings *rings, struct rings_request request, struct perf_cpu_map *cpus)
{
	int error = ESRCH;

	rings->cpu_count = perf_cpu_map__nr(cpus);
	rings->ring_size = largest_ring(rings->cpu_count);
	for (int attempt = 0; attempt < OPEN_ATTEMPTS && request.tids->len; attempt++) {
		error = request.tids->len * rings->cpu_count * rings->event_count >
					most_open_events() ?
				E2BIG :
				try_open(rings, request, cpus, rings->ring_size);
		if (error == ESRCH)
			drop_ended(request.tids);
		else if (error == ENOMEM && rings->ring_size > SMALLEST_RING)
			rings->ring_size /= 2;
		else
			break;
	}
	rings->thread_count = (int)request.tids->len;
	rings->positions = xcalloc(rings->cpu_count, sizeof(*rings->positions));
	rings->is_starting = !request.from_exec;
	if (!error && rings->is_starting)
		rings_thin(rings, false);
	return error;
}

int rings_open(struct rings **out, struct rings_request request)
{
	const struct profile_event *events = request.kind->events;
	pid_list everyone = { &(pid_t){ ANY_TASK }, 1 };
	int error = 0;

	/* That is where libperf learns the size of a page. */
	libperf_init(NULL);
	request.tids = request.tids ?: &everyone;
	*out = NULL;
	for (size_t first = 0, end; !error && first < MAX_PROFILE_EVENTS && events[first].when;
	     first = end) {
		struct perf_cpu_map *cpus = cpus_for(request, events[first].cpus);
		struct rings *rings = cpus ? NEW(struct rings) : NULL;

		end = first + 1;
		while (end < MAX_PROFILE_EVENTS && events[end].when && !events[end].cpus)
			end++;
		if (!rings)
			continue;
		*rings = (struct rings){ *out, .kind = request.kind, .wanted = &events[first],
					 .event_count = end - first };
		*out = rings;
		error = open_list(rings, request, cpus);
		perf_cpu_map__put(cpus);
	}
	if (error)
		rings_close(*out);
	return error ?: *out ? 0 : ENODEV;
}

void rings_close(struct rings *rings)
{
	if (!rings)
		return;
	rings_close(rings->next);
	perf_evlist__delete(rings->list);
	free(rings->positions);
	free(rings);
}

bool rings_wait(struct rings *rings, int milliseconds)
{
	return perf_evlist__poll(rings->list, rings->next ? HYBRID_WAIT_MS : milliseconds) > 0;
}

/* Of a record that wraps around the ring's end, libperf 6.1 copies only the first 4 KiB. */
static const struct perf_event_header *make_whole(struct rings *rings,
						  struct ring_position *position,
						  const struct perf_event_header *record)
{
	size_t offset = position->offset, before_end = rings->ring_size - offset;

	position->start = position->start ?: (const char *)record;
	position->offset = (offset + record->size) % rings->ring_size;
	if (record->size <= before_end)
		return record;
	memcpy(mempcpy(rings->joined, position->start + offset, before_end), position->start,
	       record->size - before_end);
	return (const void *)rings->joined;
}

/* Returns how many bytes it took. */
static size_t drain_ring(struct rings *rings, struct perf_mmap *ring,
			 struct ring_position *position, perf_records *out)
{
	const struct perf_event_header *header;
	size_t taken = 0, first = out->len;

	if (perf_mmap__read_init(ring) != 0)
		return 0;
	while (taken < MOST_PER_PASS && (header = (void *)perf_mmap__read_event(ring))) {
		struct perf_record *record =
			perf_record_new(rings->kind, make_whole(rings, position, header));

		taken += header->size;
		rings->later_threads += header->type == PERF_RECORD_FORK;
		perf_mmap__consume(ring);
		if (!record)
			continue;
		/* The kernel dates a loss after the record that follows it. */
		if (record->type == RECORD_LOSS)
			record->time_ns = position->time_ns;
		position->time_ns = record->time_ns;
		/* In a burst, fresh memory for each sample would take too long to touch. */
		if (out->len > first && perf_record_merge(*vec_last(out), record))
			free(record);
		else
			vec_push(out, record);
	}
	return taken;
}

bool rings_drain(struct rings *rings, perf_records *out)
{
	struct ring_position *position = rings->positions;
	bool emptied = !rings->next || rings_drain(rings->next, out);

	for (struct perf_mmap *ring = NULL;
	     (ring = perf_evlist__next_mmap(rings->list, ring, false)); position++) {
		size_t taken = drain_ring(rings, ring, position, out);

		emptied &= taken < MOST_PER_PASS;
		position->backlog += taken;
		if (taken >= MOST_PER_PASS)
			continue;
		/* The kernel reports a loss with the ring's next record, which may never come. */
		if (position->backlog + 2 * STACK_COPY_SIZE > rings->ring_size) {
			vec_push(out, perf_record_of_loss(0));
			(*vec_last(out))->time_ns = position->time_ns;
		}
		position->backlog = 0;
	}
	return emptied;
}

uint64_t rings_read_count(const struct rings *rings)
{
	struct perf_evsel *event;
	uint64_t total = rings->next ? rings_read_count(rings->next) : 0;

	perf_evlist__for_each_evsel(rings->list, event) {
		for (int i = 0; i < rings->cpu_count * rings->thread_count; i++) {
			struct perf_counts_values count = { 0 };

			perf_evsel__read(event, i % rings->cpu_count, i / rings->cpu_count, &count);
			total += count.val;
		}
	}
	return total;
}

uint64_t rings_first_period(const struct rings *rings)
{
	const struct perf_event_attr *attr = perf_evsel__attr(rings->events[0]);

	return attr->freq ? 1 : attr->sample_period;
}

uint64_t rings_most_unsampled(const struct rings *rings)
{
	const struct perf_event_attr *attr = perf_evsel__attr(rings->events[0]);

	if (attr->freq || attr->exclude_kernel || attr->exclude_user)
		return UINT64_MAX;
	return (rings->thread_count + rings->later_threads) * rings->cpu_count *
	       attr->sample_period;
}

bool rings_are_inherited(const struct rings *rings)
{
	return perf_evsel__attr(rings->events[0])->inherit;
}

bool rings_can_thin(const struct rings *rings)
{
	array_for_each(event, rings->kind->events) {
		if (event->when == SAMPLED_IF_THINNED)
			return true;
	}
	return false;
}

static void set_enabled(struct rings *rings, int cpu, enum sampled_while when, bool enabled)
{
	for (size_t i = 0; i < rings->event_count; i++) {
		if (rings->wanted[i].when == when)
			(enabled ? perf_evsel__enable_cpu :
				   perf_evsel__disable_cpu)(rings->events[i], cpu);
	}
}

/* A CPU at a time, so that an event is counted twice only for a moment. */
static void switch_events(struct rings *rings, bool thinned)
{
	for (int cpu = 0; cpu < rings->cpu_count; cpu++) {
		if (rings->is_starting)
			set_enabled(rings, cpu, SAMPLED_ALWAYS, true);
		set_enabled(rings, cpu, thinned ? SAMPLED_IF_THINNED : SAMPLED_UNLESS_THINNED,
			    true);
		set_enabled(rings, cpu, thinned ? SAMPLED_UNLESS_THINNED : SAMPLED_IF_THINNED,
			    false);
	}
	rings->switched_ns = now_ns();
}

void rings_thin(struct rings *rings, bool thinned)
{
	rings->confirmations_due = CONFIRMATIONS;
	switch_events(rings, thinned);
}

/*
 * A thread that is being started can inherit an event's old state. The kernel may
 * then swap its events with its parent's, and all later threads inherit that too.
 */
void rings_confirm(struct rings *rings, bool thinned)
{
	if (rings->next)
		rings_confirm(rings->next, thinned);
	if (!rings->confirmations_due || now_ns() < rings->switched_ns + CONFIRMATION_GAP_NS)
		return;
	switch_events(rings, thinned);
	if (--rings->confirmations_due == 0)
		rings->is_starting = false;
}
