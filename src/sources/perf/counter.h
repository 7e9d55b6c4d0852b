/* A perf event as the user named it, and how the kernel is asked for it. */
#pragma once

#include "model/source.h"

#include <linux/perf_event.h>
#include <perf/cpumap.h>

/* What is opened on one PMU. */
struct encoding {
	struct perf_event_attr attr;
	struct perf_cpu_map *cpus; /* where it can be opened; NULL for anywhere */
	/* The PMU whose counters it competes for; 0 if it needs none. */
	uint32_t domain;
	bool is_core;
	bool is_hybrid; /* it is for one of several kinds of core */
	bool is_uncore; /* counts for part of the machine, never for a task */
	bool needs_slots; /* one of Intel's topdown events, which only `slots` can lead */
};

struct counter {
	struct event_spec spec; /* first, so that a raw column's spec leads here */
	/* One for each kind of core, or for each uncore instance. Their counts are added. */
	VEC(struct encoding) encodings;
	bool levels_chosen; /* it has a u, k or h modifier */
	bool user_only; /* though not asked to be */
	bool pmu_chosen; /* its name has a PMU, so other kinds of core are rightly left out */
	bool on_some_cores; /* a kind of core has no encoding */
	bool is_common; /* all code causes it, so a steady 0 is not to be believed */
	const char *cores_note; /* names the kinds of core that count it, if others lack it */
	/* Why it cannot be counted here; KNOWN if it may be. */
	enum value_state failure;
	char *reason;
	strings texts; /* those of the spec */

	/* The reader's, unlike the rest. */
	bool is_over_limit; /* it is a tracepoint, and too many are wanted */
	bool has_counted;
};

typedef VEC(const struct counter *) counter_list;

/* Intel's fixed counter of issue slots: event 0, umask 4. */
#define SLOTS_CONFIG 0x400

/* The leader that a topdown event needs. It borrows that event's CPUs. */
static inline struct encoding encoding_of_slots(const struct encoding *topdown)
{
	struct encoding slots = *topdown;

	slots.attr.config = SLOTS_CONFIG;
	slots.needs_slots = false;
	return slots;
}

static inline bool encoding_covers(const struct encoding *encoding, int cpu)
{
	return !encoding->cpus ||
	       perf_cpu_map__has(encoding->cpus, (struct perf_cpu){ .cpu = cpu });
}

/* Whether a kind of core cannot count it, though it was asked for on all. */
static inline bool counter_lacks_cores(const struct counter *counter)
{
	return counter->on_some_cores && !counter->pmu_chosen;
}

static inline bool counter_may_open(const struct counter *counter)
{
	return counter->failure == KNOWN && !counter->is_over_limit;
}

static inline const struct counter *counter_of(const struct event_spec *spec)
{
	return (const struct counter *)spec;
}

struct counter *counter_new(const char *name);
void counter_free(struct counter *counter);
/* Returns a copy that lasts as long as the counter. */
const char *counter_keep_text(struct counter *counter, const char *text);
/* The pointer lasts until the next is added. */
struct encoding *counter_add_encoding(struct counter *counter, uint32_t type, uint64_t config);
struct availability counter_availability(const struct counter *counter);
/* What its counts leave out, or NULL. */
const char *counter_note(const struct counter *counter);
/* NULL if it has none on that PMU. */
const struct encoding *counter_encoding_on(const struct counter *counter, uint32_t domain);
void counter_set_failure(struct counter *counter, enum value_state failure, const char *format, ...)
	PRINTF_LIKE(3);

/* Compares names as users type them: hyphens and underscores are alike. */
bool event_names_match(const char *a, const char *b, bool ignore_case);
/* The same for names that match. */
uint32_t event_name_hash(const char *name);
