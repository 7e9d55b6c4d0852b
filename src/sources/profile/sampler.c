#include "sources/profile/sampler.h"

#include "base/clock.h"
#include "base/thread.h"

#include <math.h>
#include <sys/syscall.h>

/* Events are sampled one by one at this rate on average, and in bursts of this many. */
#define EXACT_PER_SECOND 1000.0
#define EXACT_BURST 1100.0
/* Thinning ends when the events slow to this rate, if there is budget for a burst. */
#define CALM_PER_SECOND 10000.0
#define LEAST_BUDGET 100.0
/* With many threads and CPUs switching is slow. It may take this share of the time. */
#define CHANGE_SHARE 0.02

/* Less than these is put down to periods that have begun and will yet end in a sample. */
#define LEAST_UNSAMPLED_PERIODS 10
#define LEAST_UNSAMPLED_SHARE 0.1

#define IDLE_WAIT_MS 50
#define MAX_EMPTY_WAKEUPS 8
#define MAX_PASSES 8
#define SHORT_SLICE_NS (200 * NS_PER_US)
#define TICK_NS (2 * NS_PER_MS)
#define STEADY_TICK_NS (20 * NS_PER_MS)
#define MAX_QUEUED_BYTES (64 << 20)

struct thinning {
	bool is_on;
	double budget; /* exact samples that may be taken */
	uint64_t time_ns, steady_until_ns;
	/* Since it was last adjusted. */
	uint64_t samples, count;
	bool saw_heavy_sample, fell_behind;
};

struct sampler {
	int64_t usual_weight;
	bool has_steady_rate;
	struct rings *rings;
	struct samples *samples;
	pthread_t threads[2];
	size_t thread_count;

	pthread_mutex_t queue_lock; /* for the rings, and for all down to the next lock */
	pthread_cond_t has_records;
	perf_records queue;
	size_t queued_bytes;
	/* These two are by perf's clock, which is not evtop's in a time namespace. */
	uint64_t latest_ns; /* of all records so far */
	uint64_t complete_until_ns; /* every record up to this is in the queue or past it */
	/* Of the events that all records stand for. A lost sample is taken as one period. */
	uint64_t count;
	uint64_t compared_count; /* the kernel's, when the two last agreed */
	uint64_t found_missing; /* of those, what the kernel may yet report as lost */
	uint64_t unsampled; /* and what has been put down to periods that did not end */
	bool has_uncounted_losses;
	uint64_t latest_period;
	struct thinning thinning;
	bool ending;

	pthread_mutex_t profile_lock; /* taken first */
	perf_records batch;
};

static void account(struct sampler *sampler, struct perf_record **slot)
{
	struct perf_record *record = *slot;
	struct thinning *thinning = &sampler->thinning;

	sampler->latest_ns = MAX(sampler->latest_ns, record->time_ns);
	if (record->type == RECORD_LOSS && sampler->has_steady_rate) {
		/* A clock counts idle time too, so the events' counts would not tell. */
		record->count *= sampler->latest_period;
		sampler->count += record->count;
	} else if (record->type == RECORD_LOSS) {
		uint64_t known = MIN(record->count, sampler->found_missing);

		thinning->samples += record->count;
		thinning->fell_behind = true;
		record->count -= known;
		sampler->found_missing -= known;
		sampler->count += record->count;
		sampler->has_uncounted_losses = true;
	} else if (record->type == RECORD_SAMPLE) {
		thinning->samples += record->samples;
		thinning->count += record->count;
		thinning->saw_heavy_sample |= record->weight > sampler->usual_weight;
		sampler->count += record->count;
		sampler->latest_period = record->count / record->samples;
	}
	/* Unwinding has fallen behind. */
	if (record->type == RECORD_SAMPLE && sampler->queued_bytes > MAX_QUEUED_BYTES) {
		record->type = RECORD_LOSS;
		record->length = 0;
		*slot = record = allocated(realloc(record, sizeof(*record) + 1));
	}
	sampler->queued_bytes += record->length;
}

/*
 * Returns whether the rings were emptied. If so, this pass has found all that is older than the
 * records of the pass before, on any CPU.
 */
static bool drain(struct sampler *sampler)
{
	size_t first = sampler->queue.len;
	uint64_t seen_until_ns = sampler->latest_ns;
	bool emptied = rings_drain(sampler->rings, &sampler->queue);

	for (size_t i = first; i < sampler->queue.len; i++)
		account(sampler, &sampler->queue.at[i]);
	sampler->thinning.fell_behind |= !emptied;
	if (emptied)
		sampler->complete_until_ns = seen_until_ns;
	return emptied;
}

/*
 * Left to the kernel, the period stays long well after a burst, and one sample of a huge page
 * would then stand for a hundred. So thinning is only for bursts.
 */
static void adjust_thinning(struct sampler *sampler)
{
	struct thinning *thinning = &sampler->thinning;
	uint64_t now = now_ns();
	double seconds = (double)(now - thinning->time_ns) / NS_PER_SECOND;
	bool is_calm = (double)thinning->count < CALM_PER_SECOND * seconds,
	     thinned = thinning->is_on;

	thinning->budget = fmin(thinning->budget + seconds * EXACT_PER_SECOND, EXACT_BURST) -
			   (thinned ? 0 : (double)thinning->samples);
	if (!thinned)
		thinned = (thinning->budget < 0 || thinning->fell_behind) &&
			  rings_can_thin(sampler->rings);
	else if (now > thinning->steady_until_ns && thinning->budget > LEAST_BUDGET)
		thinned = !is_calm && !thinning->saw_heavy_sample;
	if (thinned != thinning->is_on) {
		rings_thin(sampler->rings, thinned);
		if (thinned)
			thinning->steady_until_ns =
				now + (uint64_t)((double)(now_ns() - now) / CHANGE_SHARE);
	}
	*thinning = (struct thinning){ thinned, fmax(thinning->budget, -EXACT_BURST), now,
				       thinning->steady_until_ns };
}

/* From Linux 6.12 on, a thread that asks for short slices gets its CPU as soon as it wakes. */
static void ask_for_short_slices(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice, priority;
		uint64_t runtime_ns, deadline_ns, period_ns;
	} attributes;

	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0)
		return;
	attributes.runtime_ns = SHORT_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *drain_thread(void *argument)
{
	struct sampler *sampler = argument;
	bool ticks = false, emptied = true, ending = false;

	ask_for_short_slices();
	/* Once a sampled thread has ended, libperf's poll returns at once for good. */
	for (int empty_wakeups = 0; !ending;) {
		bool woken = emptied && !ticks && rings_wait(sampler->rings, IDLE_WAIT_MS);
		size_t queued;

		if (emptied && ticks)
			nanosleep(&(struct timespec){ .tv_nsec = sampler->has_steady_rate ?
									 STEADY_TICK_NS :
									 TICK_NS },
				  NULL);
		pthread_mutex_lock(&sampler->queue_lock);
		queued = sampler->queue.len;
		emptied = drain(sampler);
		if (woken)
			empty_wakeups = sampler->queue.len > queued ? 0 : empty_wakeups + 1;
		adjust_thinning(sampler);
		rings_confirm(sampler->rings, sampler->thinning.is_on);
		ticks = sampler->thinning.is_on || empty_wakeups > MAX_EMPTY_WAKEUPS;
		ending = sampler->ending;
		/* Unwinding could take this thread's CPU, just as exact samples pour in. */
		if (sampler->queue.len &&
		    (!woken || sampler->has_steady_rate ||
		     sampler->queued_bytes > MAX_QUEUED_BYTES / 8) &&
		    emptied)
			pthread_cond_signal(&sampler->has_records);
		pthread_mutex_unlock(&sampler->queue_lock);
	}
	return NULL;
}

static int compare_times(const void *first, const void *second)
{
	const struct perf_record *const *a = first, *const *b = second;

	/* A loss has the time of the record before it. */
	return COMPARE((*a)->time_ns, (*b)->time_ns) ?:
		       COMPARE((*a)->type == RECORD_LOSS, (*b)->type == RECORD_LOSS);
}

/* A library can be mapped on one CPU and run on another, so records are taken in order of time. */
static void process_queue(struct sampler *sampler)
{
	perf_records *batch = &sampler->batch;
	uint64_t until_ns;
	size_t kept = 0;

	pthread_mutex_lock(&sampler->queue_lock);
	drain(sampler); /* which completes the records of the pass before */
	vec_for_each(record, &sampler->queue)
		vec_push(batch, *record);
	sampler->queue.len = sampler->queued_bytes = 0;
	until_ns = sampler->complete_until_ns;
	pthread_mutex_unlock(&sampler->queue_lock);

	if (batch->len)
		qsort(batch->at, batch->len, sizeof(void *), compare_times);
	vec_for_each(record, batch) {
		if ((*record)->time_ns > until_ns) {
			batch->at[kept++] = *record;
			continue;
		}
		samples_take(sampler->samples, *record);
		free(*record);
	}
	batch->len = kept;
}

static void *unwind_thread(void *argument)
{
	struct sampler *sampler = argument;

	for (;;) {
		bool ending;

		pthread_mutex_lock(&sampler->queue_lock);
		if (!sampler->ending)
			pthread_cond_wait(&sampler->has_records, &sampler->queue_lock);
		ending = sampler->ending;
		pthread_mutex_unlock(&sampler->queue_lock);
		if (ending)
			return NULL;
		pthread_mutex_lock(&sampler->profile_lock);
		process_queue(sampler);
		pthread_mutex_unlock(&sampler->profile_lock);
	}
}

/* Returns whether the rings were emptied. */
static bool catch_up(struct sampler *sampler)
{
	for (int pass = 0; pass < MAX_PASSES; pass++) {
		if (drain(sampler))
			return true;
		adjust_thinning(sampler);
	}
	return false;
}

/* A lost sample takes its period with it, so only the events' counts tell what it stood for. */
static uint64_t count_missing(struct sampler *sampler)
{
	uint64_t counted, missing;

	if (!sampler->has_uncounted_losses)
		return 0;
	sampler->has_uncounted_losses = false;
	counted = rings_read_count(sampler->rings);
	if (!catch_up(sampler)) {
		sampler->has_uncounted_losses = true;
		return 0;
	}
	missing = counted - MIN(counted, sampler->count);
	sampler->count += missing;
	sampler->found_missing += missing;
	return missing;
}

/* Each new thread begins a period of its own, and one that ends within it leaves no sample. */
static uint64_t count_unsampled(struct sampler *sampler)
{
	uint64_t counted, shortfall, unsampled, growth;

	if (!sampler->has_steady_rate || !rings_are_inherited(sampler->rings))
		return 0;
	counted = rings_read_count(sampler->rings);
	if (!catch_up(sampler))
		return 0;
	shortfall = counted - MIN(counted, sampler->count);
	unsampled = MIN(shortfall, rings_most_unsampled(sampler->rings) - sampler->unsampled);
	/* The rest is no thread's time: a clock counts on while a hypervisor has the CPU. */
	sampler->count += shortfall - unsampled;
	if (unsampled && unsampled < LEAST_UNSAMPLED_PERIODS * sampler->latest_period)
		return 0;
	growth = counted - sampler->compared_count;
	sampler->compared_count = counted;
	sampler->count += unsampled;
	sampler->unsampled += unsampled;
	return (double)unsampled < LEAST_UNSAMPLED_SHARE * (double)growth ? 0 : unsampled;
}

void sampler_hold(struct sampler *sampler)
{
	uint64_t missing, unsampled;

	pthread_mutex_lock(&sampler->profile_lock);
	pthread_mutex_lock(&sampler->queue_lock);
	catch_up(sampler);
	missing = count_missing(sampler);
	unsampled = count_unsampled(sampler);
	pthread_mutex_unlock(&sampler->queue_lock);
	process_queue(sampler);
	samples_charge_losses(sampler->samples, missing);
	samples_charge_unsampled(sampler->samples, unsampled);
}

void sampler_release(struct sampler *sampler)
{
	pthread_mutex_unlock(&sampler->profile_lock);
}

struct sampler *sampler_new(const struct profile_kind *kind, struct rings *rings,
			    struct samples *samples)
{
	void *(*const bodies[])(void *) = { drain_thread, unwind_thread };
	struct sampler *sampler = NEW(struct sampler);

	*sampler = (struct sampler){
		.usual_weight = profile_usual_weight(kind),
		.has_steady_rate = profile_has_steady_rate(kind),
		.rings = rings,
		.latest_period = rings_first_period(rings),
		.samples = samples,
		.queue_lock = PTHREAD_MUTEX_INITIALIZER,
		.has_records = PTHREAD_COND_INITIALIZER,
		.thinning = { .budget = EXACT_BURST, .time_ns = now_ns() },
		.profile_lock = PTHREAD_MUTEX_INITIALIZER,
	};
	array_for_each(body, bodies) {
		if (thread_start(&sampler->threads[sampler->thread_count], *body, sampler) != 0) {
			sampler_free(sampler);
			return NULL;
		}
		sampler->thread_count++;
	}
	return sampler;
}

static void free_records(perf_records *list)
{
	vec_for_each(record, list)
		free(*record);
	vec_free(list);
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	pthread_mutex_lock(&sampler->queue_lock);
	sampler->ending = true;
	pthread_cond_signal(&sampler->has_records);
	pthread_mutex_unlock(&sampler->queue_lock);
	for (size_t i = 0; i < sampler->thread_count; i++)
		pthread_join(sampler->threads[i], NULL);
	rings_close(sampler->rings);
	free_records(&sampler->queue);
	free_records(&sampler->batch);
	free(sampler);
}
