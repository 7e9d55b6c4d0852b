/* What sets one kind of profile apart: its events, and where the weights of its paths come from. */
#pragma once

#include "model/event_spec.h"
#include "model/host.h"

#include <linux/perf_event.h>
#include <perf/cpumap.h>

#define MAX_PROFILE_EVENTS 4
/* For the specs. */
#define PROFILE_MARKS (MARK_ESTIMATE | MARK_PARTIAL | MARK_USER_ONLY)

/* The `part` of an event on stack rows. */
enum {
	/* A counter is the sum of a path's positive weights, and a level is the sum of all. */
	PART_WEIGHT,
	PART_BLOCKS,
	PART_WAIT_KIND,
	/* These two are the machine's. */
	PART_SLOWDOWN,
	PART_SLOWDOWN_LIMIT,
	/* Every path has these. */
	PART_STACK,
	PART_PROCESS_NAME,
	PART_SAMPLES,
};

/* While events come too fast for each to be sampled, sampling is thinned. */
enum sampled_while {
	SAMPLED_ALWAYS = 1,
	SAMPLED_UNLESS_THINNED,
	SAMPLED_IF_THINNED,
};

struct profile_event {
	enum sampled_while when;
	/* Its type, its config, and a period or a frequency. With neither, it gets the usual rate.
	 */
	struct perf_event_attr attr;
	const struct perf_cpu_map *cpus; /* of its kind of core; NULL for all */
};

/* The parts of a sample that a kind can ask for. They are 0 if it did not. */
struct sample_fields {
	uint64_t address; /* PERF_SAMPLE_ADDR */
	uint64_t page_size; /* PERF_SAMPLE_DATA_PAGE_SIZE */
};

struct profile_kind {
	const char *title; /* in --doctor; NULL to leave it out */
	struct event_spec specs[5]; /* one with no name ends them */
	bool is_released; /* its names are the first release's, and do not yield */
	/* NULL in a build that lacks what it takes. */
	const struct collector_ops *collector;
	/* Why it cannot run, if that is known without trying. It may be NULL, and may give NULL. */
	const char *(*problem)(const struct host *host);
	/* A frame with no symbol is named by its own offset rather than by its function's. */
	bool names_sites;

	/* The rest is for perf_collector. The first event must be SAMPLED_ALWAYS. */
	struct profile_event events[MAX_PROFILE_EVENTS];
	uint64_t sample_type; /* the sample_fields that it needs; PERF_SAMPLE_CALLCHAIN for the
				 kernel's */
	/*
	 * The weight of each event that a sample stands for; NULL for 1. A negative one takes back
	 * what the path was given earlier. Lost samples are weighed with zeroed fields.
	 */
	int64_t (*weigh)(const struct sample_fields *fields);
	const char *user_mode_note; /* what is missed if kernel mode may not be sampled */
	const char *old_kernel_note; /* for EINVAL */
};

static inline int64_t profile_weigh(const struct profile_kind *kind,
				    const struct sample_fields *fields)
{
	return kind->weigh ? kind->weigh(fields) : 1;
}

static inline int64_t profile_usual_weight(const struct profile_kind *kind)
{
	return profile_weigh(kind, &(struct sample_fields){ 0 });
}

/* Whether it samples so many a second, rather than every event that it can. */
static inline bool profile_has_steady_rate(const struct profile_kind *kind)
{
	return !kind->events->attr.sample_period;
}

static inline bool profile_samples_clock(const struct profile_kind *kind)
{
	return kind->events->attr.type == PERF_TYPE_SOFTWARE &&
	       kind->events->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}

static inline bool profile_kind_declares(const struct profile_kind *kind,
					 const struct event_spec *spec)
{
	array_for_each(own, kind->specs) {
		if (own == spec)
			return true;
	}
	return false;
}

#if HAVE_LIBDW
extern const struct collector_ops perf_collector, sleep_collector;
#define COLLECTOR(name) (&(name))
#else
#define COLLECTOR(name) NULL
#endif

extern const struct profile_kind allocations_profile, cpu_profile, blocked_profile;
