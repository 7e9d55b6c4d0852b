#include "sources/perf/perf.h"

#include "sources/perf/counting.h"
#include "sources/perf/diagnose.h"
#include "sources/perf/generic.h"

/* Closing each takes a grace period of some 50 ms, in which all other tracing is held up. */
#define MAX_TRACEPOINTS 512
/* The same in every kernel. */
#define FTRACE_FUNCTION_ID 1

struct perf_source {
	struct source source;
	struct resolver resolver;
	struct dictionary dictionary;
	struct access access; /* fixed once the first counter exists */
	VEC(struct counter *) counters;
	struct counting counting;
	struct counter_observer *observer; /* may be NULL */
};

#define perf_of(pointer, member) container_of(pointer, struct perf_source, member)

/* For these the kernel sets up a hook for each CPU or thread, rather than one for them all. */
static void refuse_if_harmful(const struct pmus *pmus, struct counter *counter)
{
	vec_for_each(encoding, &counter->encodings) {
		const struct perf_event_attr *attr = &encoding->attr;

		if (attr->type == PERF_TYPE_TRACEPOINT && attr->config == FTRACE_FUNCTION_ID)
			counter_set_failure(counter, UNKNOWN_UNSUPPORTED,
					    "this would slow every function of the kernel; "
					    "make a tracepoint for one with perf probe");
		vec_for_each(pmu, &pmus->all) {
			if (pmu->type == attr->type && pmu_matches(pmu, "[ku]probe"))
				counter_set_failure(
					counter, UNKNOWN_UNSUPPORTED,
					"this would plant a probe for each CPU or thread; "
					"make a tracepoint with perf probe");
		}
	}
}

static enum lookup perf_resolve(struct resolver *resolver, struct events *events, const char *name,
				struct error *error)
{
	struct perf_source *perf = perf_of(resolver, resolver);
	struct counter *counter = counter_new(name);
	enum lookup lookup = syntax_parse(&perf->dictionary, counter, error);

	if (lookup != LOOKUP_FOUND) {
		counter_free(counter);
		return lookup;
	}
	refuse_if_harmful(&perf->dictionary.pmus, counter);
	access_admit(&perf->access, counter, &perf->dictionary.pmus);
	if (perf->counting.target->command && (counter->spec.rows & ON_PROCESS))
		counter->spec.rows |= ON_SYSTEM;
	if (counter->failure == KNOWN && counter->encodings.at[0].domain)
		counter->spec.flags |= EVENT_SHARES_PMU;
	if (counter->user_only)
		counter->spec.flags |= EVENT_USER_ONLY;
	vec_push(&perf->counters, counter);
	events_declare(events, &perf->source, &counter->spec, 1);
	if (perf->observer)
		perf->observer->declared(perf->observer, events, counter);
	return LOOKUP_FOUND;
}

static void perf_expand(struct resolver *resolver, const char *pattern, strings *names)
{
	syntax_expand(&perf_of(resolver, resolver)->dictionary, pattern, names);
}

static void perf_enumerate(struct resolver *resolver, strings *names)
{
	struct dictionary *dictionary = &perf_of(resolver, resolver)->dictionary;

	generic_enumerate(names);
	vec_for_each(event, &dictionary->processor)
		strings_add(names, event->name);
	pmus_load(&dictionary->pmus);
	pmus_enumerate(&dictionary->pmus, names);
}

static struct availability perf_availability(struct source *source, const struct event_spec *spec)
{
	return counter_availability(counter_of(spec));
}

static void perf_describe(struct source *source, const struct event_spec *spec, struct buffer *json)
{
	const struct counter *counter = counter_of(spec);

	buffer_puts(json, ",\"encodings\":[");
	vec_for_each(encoding, &counter->encodings) {
		buffer_printf(json,
			      "%s{\"type\":%u,\"config\":\"0x%llx\",\"config1\":\"0x%llx\","
			      "\"config2\":\"0x%llx\"}",
			      encoding > counter->encodings.at ? "," : "", encoding->attr.type,
			      encoding->attr.config, encoding->attr.config1,
			      encoding->attr.config2);
	}
	buffer_putc(json, ']');
}

static void perf_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	diagnose_perf(diagnosis, &perf_of(source, source)->access,
		      &perf_of(source, source)->dictionary);
}

static bool is_tracepoint(const struct counter *counter)
{
	return counter->failure == KNOWN &&
	       counter->encodings.at[0].attr.type == PERF_TYPE_TRACEPOINT;
}

static size_t count_tracepoints(const struct source *source, const struct snapshot *snapshot)
{
	struct idmap ids = { 0 };
	size_t count;

	array_for_each(set, snapshot->sets) {
		raw_columns_for_each(column, set, source) {
			const struct counter *counter = counter_of(column->spec);

			if (is_tracepoint(counter))
				idmap_put(&ids, counter->encodings.at[0].attr.config, 0);
		}
	}
	count = ids.count;
	idmap_free(&ids);
	return count;
}

/* The plan has all that is wanted, however it was asked for. Past the limit none is opened. */
static void limit_tracepoints(const struct source *source, struct snapshot *snapshot)
{
	size_t count = count_tracepoints(source, snapshot);
	bool too_many = count > MAX_TRACEPOINTS;
	AUTO_FREE char *note =
		xasprintf("%zu tracepoints are asked for, and the limit is %d, since "
			  "the kernel is slow to close them; name fewer",
			  count, MAX_TRACEPOINTS);

	array_for_each(set, snapshot->sets) {
		raw_columns_for_each(column, set, source) {
			struct counter *counter = (struct counter *)column->spec;

			counter->is_over_limit = too_many && is_tracepoint(counter);
			if (counter->is_over_limit || column->blank == UNKNOWN_DISABLED) {
				raw_column_clear(column, too_many ? UNKNOWN_DISABLED : UNKNOWN_YET);
				raw_column_set_note(column, too_many ? note : NULL);
			}
		}
	}
}

static void perf_replan(struct source *source, struct snapshot *snapshot,
			const struct request *request)
{
	limit_tracepoints(source, snapshot);
	counting_replan(&perf_of(source, source)->counting, snapshot, request->group_hints);
}

static void perf_read_cpus(struct source *source, struct snapshot *snapshot,
			   const struct request *request)
{
	counting_read_cpus(&perf_of(source, source)->counting, snapshot);
}

static void perf_read_tasks(struct source *source, struct snapshot *snapshot,
			    const struct request *request)
{
	counting_read_tasks(&perf_of(source, source)->counting, snapshot, request->group_hints);
}

static void perf_free(struct source *source)
{
	struct perf_source *perf = perf_of(source, source);

	counting_free(&perf->counting);
	access_free(&perf->access);
	vec_for_each(counter, &perf->counters)
		counter_free(*counter);
	vec_free(&perf->counters);
	dictionary_free(&perf->dictionary);
	free(perf);
}

struct perf_source *perf_register(struct events *events, const struct host *host,
				  const struct target *target)
{
	static const struct source_ops ops = {
		.free = perf_free,
		.replan = perf_replan,
		.read = { [PHASE_SYSTEM] = perf_read_cpus, [PHASE_TASKS] = perf_read_tasks },
		.availability = perf_availability,
		.diagnose = perf_diagnose,
		.describe = perf_describe,
	};
	struct perf_source *perf = NEW(struct perf_source);

	perf->source.ops = &ops;
	perf->access.host = host;
	dictionary_init(&perf->dictionary, host);
	counting_init(&perf->counting, &perf->source, &perf->access, target);
	perf->resolver = (struct resolver){ perf_resolve, perf_expand, perf_enumerate };
	events_add_source(events, &perf->source);
	vec_push(&events->resolvers, &perf->resolver);
	return perf;
}

void perf_observe(struct perf_source *perf, struct counter_observer *observer)
{
	perf->observer = observer;
}

struct dictionary *perf_dictionary(struct perf_source *perf)
{
	return &perf->dictionary;
}
