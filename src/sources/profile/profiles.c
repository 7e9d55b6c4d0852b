#include "sources/profile/profiles.h"

#include "model/diagnosis.h"
#include "sources/profile/cpu.h"
#include "sources/profile/session.h"

/* clang-format off */
static const struct event_spec path_specs[] = {
	{ "stack", "CALL PATH", EVENT_PROPERTY, UNIT_TEXT, ON_STACK, PART_STACK,
	  .description = "The frames from the root down, joined by semicolons" },
	{ "comm", "COMMAND", EVENT_PROPERTY, UNIT_TEXT, ON_STACK, PART_PROCESS_NAME,
	  .why_unknown = "a row in brackets may be of several processes" },
};

static const struct event_spec samples_spec = {
	"stack_samples", "SAMPLES", EVENT_COUNTER, UNIT_COUNT, ON_STACK, PART_SAMPLES,
	.description = "Times that the path was seen, by all of the profiles that are running",
	.flags = EVENT_OF_ANY_TARGET
};
/* clang-format on */

/* A perf event's kind is made when the event is named, which can be during a read. */
struct counter_kind {
	struct profile_kind kind;
	const struct counter *counter;
};

/* A kind that is wanted. It has a session, or the reason why not. */
struct profiler {
	const struct profile_kind *kind;
	struct session *session;
	enum value_state failure;
	struct error reason;
	bool is_wanted;
};

struct profiles {
	struct source source;
	struct counter_observer observer;
	const struct profile_kind *const *kinds;
	VEC(struct counter_kind *) of_counters;

	/* The reader's. */
	struct access access;
	VEC(struct profiler) wanted;
	struct subject subject;
	uint64_t generation; /* is mixed into rows' ids, so that a new profile has other rows */
};

/* NULL unless it is a perf event's. */
static const struct counter_kind *counter_kind_of(const struct event_spec *spec)
{
	return spec->flags & EVENT_PERF_NAME ? container_of(spec, struct counter_kind, kind.specs) :
					       NULL;
}

/* NULL for an event that every path has. */
static const struct profile_kind *kind_of(const struct profiles *profiles,
					  const struct event_spec *spec)
{
	for (const struct profile_kind *const *kind = profiles->kinds; *kind; kind++) {
		if (profile_kind_declares(*kind, spec))
			return *kind;
	}
	return counter_kind_of(spec) ? &counter_kind_of(spec)->kind : NULL;
}

static const char *obstacle(const struct profiles *profiles, const struct profile_kind *kind)
{
	if (!HAVE_LIBDW)
		return "this evtop was built without libdw";
	if (!kind || !kind->collector)
		return "this evtop was built without BPF";
	return profiles->access.host->is_live ? NULL : NOT_LIVE_NOTE;
}

static void start(struct profiles *profiles, struct profiler *profiler, struct snapshot *snapshot)
{
	const struct counter_kind *of_counter = counter_kind_of(profiler->kind->specs);

	profiler->failure = UNKNOWN_UNSUPPORTED;
	if (of_counter && of_counter->counter->failure != KNOWN) {
		profiler->failure = of_counter->counter->failure;
		error_set(&profiler->reason, "%s", of_counter->counter->reason);
	} else if (obstacle(profiles, profiler->kind)) {
		error_set(&profiler->reason, "%s", obstacle(profiles, profiler->kind));
	} else {
#if HAVE_LIBDW
		access_probe(&profiles->access);
		profiler->session =
			session_open(profiler->kind, &profiles->access, snapshot->target,
				     profiles->subject, &profiler->failure, &profiler->reason);
		snapshot->is_poor_baseline |= profiler->session && !profiler->kind->is_released;
#endif
	}
}

static void stop_unwanted(struct profiles *profiles)
{
	for (size_t i = profiles->wanted.len; i-- > 0;) {
		struct profiler *profiler = &profiles->wanted.at[i];

		if (profiler->is_wanted)
			continue;
#if HAVE_LIBDW
		session_close(profiler->session);
#endif
		error_clear(&profiler->reason);
		vec_swap_remove(&profiles->wanted, i);
		profiles->generation += !profiles->wanted.len;
	}
}

static void want_none(struct profiles *profiles)
{
	vec_for_each(profiler, &profiles->wanted)
		profiler->is_wanted = false;
}

static void want(struct profiles *profiles, const struct profile_kind *kind)
{
	vec_for_each(profiler, &profiles->wanted) {
		profiler->is_wanted |= profiler->kind == kind;
		if (profiler->kind == kind)
			return;
	}
	vec_push(&profiles->wanted, (struct profiler){ kind, .is_wanted = true });
}

static void start_and_stop(struct profiles *profiles, struct snapshot *snapshot,
			   struct subject subject)
{
	const struct row_set *set = &snapshot->sets[ROWS_STACK];
	bool needs_first = row_set_has_columns(set, &profiles->source);

	want_none(profiles);
	if (!subject_equals(&profiles->subject, &subject))
		stop_unwanted(profiles);
	subject_share(&profiles->subject, subject);
	raw_columns_for_each(column, set, &profiles->source) {
		const struct profile_kind *kind = kind_of(profiles, column->spec);

		needs_first &= !kind;
		if (kind)
			want(profiles, kind);
	}
	if (needs_first)
		want(profiles, *profiles->kinds);
	stop_unwanted(profiles);
	vec_for_each(profiler, &profiles->wanted) {
		if (!profiler->session && !profiler->reason.message)
			start(profiles, profiler, snapshot);
	}
}

/* With no session there are no rows, so the columns that all paths have get the same reason. */
static void explain_failures(const struct profiles *profiles, struct row_set *set)
{
	bool is_sampling = false;

	vec_for_each(profiler, &profiles->wanted)
		is_sampling |= profiler->session != NULL;
	raw_columns_for_each(column, set, &profiles->source) {
		const struct profile_kind *kind = kind_of(profiles, column->spec);

		if (!kind)
			raw_column_set_note(column, NULL);
		vec_for_each(profiler, &profiles->wanted) {
			if (!profiler->session && (kind ? kind == profiler->kind : !is_sampling)) {
				raw_column_clear(column, profiler->failure);
				raw_column_set_note(column, profiler->reason.message);
			}
		}
	}
}

static void profiles_read(struct source *source, struct snapshot *snapshot,
			  const struct request *request)
{
	struct profiles *profiles = (struct profiles *)source;

	start_and_stop(profiles, snapshot, request->subject);
	raw_columns_for_each(column, &snapshot->sets[ROWS_MACHINE], source) {
		raw_column_set_unknown(column, 0, UNKNOWN_INAPPLICABLE);
		raw_column_set_note(column, NULL);
	}
#if HAVE_LIBDW
	vec_for_each(profiler, &profiles->wanted) {
		if (profiler->session)
			session_begin_read(profiler->session, snapshot, profiles->generation);
	}
	vec_for_each(profiler, &profiles->wanted) {
		if (profiler->session)
			session_end_read(profiler->session, snapshot, profiles->generation, source);
	}
#endif
	snapshot_remove_unvisited(snapshot, ROWS_STACK);
	explain_failures(profiles, &snapshot->sets[ROWS_STACK]);
	explain_failures(profiles, &snapshot->sets[ROWS_MACHINE]);
}

static struct availability profiles_availability(struct source *source,
						 const struct event_spec *spec)
{
	const struct profiles *profiles = (struct profiles *)source;
	const struct profile_kind *kind = kind_of(profiles, spec) ?: *profiles->kinds;

	if (counter_kind_of(spec))
		return counter_availability(counter_kind_of(spec)->counter);
	if (!HAVE_LIBDW || !profiles->access.host->is_live)
		return (struct availability){
			.problem =
				"this takes a build with libdw, and the /proc of evtop's own pid "
				"namespace"
		};
	if (obstacle(profiles, kind))
		return (struct availability){ .problem = obstacle(profiles, kind) };
	return (struct availability){ .exists = true,
				      .problem = kind->problem ?
							 kind->problem(profiles->access.host) :
							 NULL };
}

static void profiles_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	for (const struct profile_kind *const *kind = ((struct profiles *)source)->kinds; *kind;
	     kind++) {
		if ((*kind)->title)
			diagnosis_add_event(diagnosis, (*kind)->title, (*kind)->specs->name);
	}
}

static void profiles_free(struct source *source)
{
	struct profiles *profiles = (struct profiles *)source;

	want_none(profiles);
	stop_unwanted(profiles);
	vec_free(&profiles->wanted);
	vec_for_each(kind, &profiles->of_counters)
		free(*kind);
	vec_free(&profiles->of_counters);
	subject_share(&profiles->subject, (struct subject){ 0 });
	free(profiles);
}

static void declare_counter(struct counter_observer *observer, struct events *events,
			    const struct counter *counter)
{
	struct profiles *profiles = container_of(observer, struct profiles, observer);
	struct counter_kind *own;

	if (!(counter->spec.rows & ON_THREAD))
		return;
	own = NEW(struct counter_kind);
	*own = (struct counter_kind){ profile_of_counter(counter), counter };
	vec_push(&profiles->of_counters, own);
	events_declare(events, &profiles->source, own->kind.specs, 1);
}

void profiles_register(struct events *events, const struct host *host,
		       const struct profile_kind *const *kinds, struct perf_source *perf)
{
	static const struct source_ops ops = {
		.free = profiles_free,
		.read[PHASE_SLOW] = profiles_read,
		.availability = profiles_availability,
		.diagnose = profiles_diagnose,
	};
	struct profiles *profiles = NEW(struct profiles);

	*profiles = (struct profiles){ { &ops }, { declare_counter }, kinds, .access.host = host };
	events_add_source(events, &profiles->source);
	events_declare(events, &profiles->source, path_specs, ARRAY_SIZE(path_specs));
	events_declare_yielding(events, &profiles->source, &samples_spec, 1);
	for (; *kinds; kinds++) {
		array_for_each(spec, (*kinds)->specs)
			((*kinds)->is_released ? events_declare : events_declare_yielding)(
				events, &profiles->source, spec, spec->name != NULL);
	}
	if (perf)
		perf_observe(perf, &profiles->observer);
}
