#include "model/events.h"

#include "model/finding_events.h"

#include <fnmatch.h>

/* clang-format off */
static const struct event_spec intrinsics[] = {
	{ "duration_time", "ELAPSED", EVENT_COUNTER, UNIT_SECONDS, ON_EVERY_KIND, INTRINSIC_DURATION,
	  .description = "Measured length of the interval", .flags = EVENT_DURATION },
	{ "cpu", "CPU", EVENT_PROPERTY, UNIT_ID, ON_CPU, INTRINSIC_ID,
	  .description = "The CPU's number" },
	{ "pid", "PID", EVENT_PROPERTY, UNIT_ID, ON_PROCESS, INTRINSIC_ID,
	  .description = "Process id" },
	{ "tid", "TID", EVENT_PROPERTY, UNIT_ID, ON_THREAD, INTRINSIC_ID,
	  .description = "Thread id" },
	{ "cpu_count", "CPUS", EVENT_LEVEL, UNIT_COUNT, ON_CPU, INTRINSIC_ONE,
	  .description = "Online CPUs in the row" },
	{ "processes", "PROCS", EVENT_LEVEL, UNIT_COUNT, ON_PROCESS, INTRINSIC_ONE,
	  .description = "Processes in the row", .flags = EVENT_STEADY },
};
/* clang-format on */

void events_init(struct events *events)
{
	*events = (struct events){ 0 };
	events_declare(events, NULL, intrinsics, ARRAY_SIZE(intrinsics));
	events_declare_yielding(events, NULL, finding_events, FINDING_PARTS);
}

void events_free(struct events *events)
{
	vec_for_each(source, &events->sources)
		(*source)->ops->free(*source);
	vec_free(&events->sources);
	vec_free(&events->resolvers);
	vec_for_each(event, &events->all) {
		free((*event)->full_name);
		free(*event);
	}
	vec_free(&events->all);
	idmap_free(&events->index_by_name);
}

void events_add_source(struct events *events, struct source *source)
{
	vec_push(&events->sources, source);
}

static uint64_t id_of_name(const char *name)
{
	AUTO_FREE char *plain = xstrdup(name);

	for (char *hyphen = plain; (hyphen = strchr(hyphen, '-'));)
		*hyphen = '_';
	return id_of_text(plain);
}

static struct event *find(const struct events *events, const char *name)
{
	uint32_t index = idmap_get(&events->index_by_name, id_of_name(name));

	return index == NO_INDEX ? NULL : events->all.at[index];
}

const struct event *events_find(const struct events *events, const char *name)
{
	return find(events, name);
}

const struct event *events_find_builtin(const struct events *events, const char *name)
{
	AUTO_FREE char *full_name = xasprintf(BUILTIN_PREFIX "%s", name);

	return find(events, full_name) ?: find(events, name);
}

void events_free_name(struct events *events, const char *name)
{
	const struct event *event = find(events, name);

	if (event && event->yields && !text_after(name, BUILTIN_PREFIX))
		idmap_remove(&events->index_by_name, id_of_name(name));
}

static void declare(struct events *events, struct source *source, const struct event_spec *spec,
		    bool yields)
{
	AUTO_FREE char *full_name = xasprintf("%s%s", yields ? BUILTIN_PREFIX : "", spec->name);
	struct event *event;

	events_free_name(events, full_name);
	event = find(events, full_name);
	if (!event) {
		event = NEW(struct event);
		*event = (struct event){ xstrdup(full_name), yields, spec,
					 .index = events->all.len };
		idmap_put(&events->index_by_name, id_of_name(full_name), event->index);
		if (yields && !find(events, spec->name))
			idmap_put(&events->index_by_name, id_of_name(spec->name), event->index);
		vec_push(&events->all, event);
	}
	row_kinds_for_each(kind) {
		if (spec->rows & BIT(kind))
			event->on[kind] = (struct measurement){ source, spec };
	}
}

void events_declare(struct events *events, struct source *source, const struct event_spec *specs,
		    size_t count)
{
	for (size_t i = 0; i < count; i++)
		declare(events, source, &specs[i], false);
}

void events_declare_yielding(struct events *events, struct source *source,
			     const struct event_spec *specs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		declare(events, source, &specs[i], true);
}

static enum lookup resolve(struct events *events, const char *name, const struct event **event,
			   struct error *error)
{
	enum lookup lookup = LOOKUP_UNKNOWN;

	*event = find(events, name);
	if (*event)
		return LOOKUP_FOUND;
	vec_for_each(resolver, &events->resolvers) {
		if (lookup == LOOKUP_UNKNOWN)
			lookup = (*resolver)->resolve(*resolver, events, name, error);
	}
	*event = find(events, name);
	/* A resolver's event may have yielded this name. */
	return lookup == LOOKUP_FOUND && !*event ? LOOKUP_UNKNOWN : lookup;
}

enum lookup events_resolve(struct events *events, const char *name, const char *pmu,
			   const struct event **event, struct error *error)
{
	const struct event *plain = find(events, name);

	/* Only perf events differ by PMU. */
	if (pmu && !strchr(name, '/') && (!plain || (plain->spec->flags & EVENT_PERF_NAME))) {
		int bare = (int)strcspn(name, ":");
		AUTO_FREE char *qualified =
			xasprintf("%s/%.*s/%s", pmu, bare, name, name + bare + !!name[bare]);

		if (resolve(events, qualified, event, error) == LOOKUP_FOUND)
			return LOOKUP_FOUND;
		error_clear(error);
	}
	return resolve(events, name, event, error);
}

static const char *shortest_name(const struct events *events, const struct event *event)
{
	return !event->yields || find(events, event->spec->name) == event ? event->spec->name :
									    event->full_name;
}

static void add_matches(const struct events *events, const char *pattern, bool yielding,
			strings *names)
{
	size_t candidates = strchr(pattern, '*') ? events->all.len : 0;

	for (size_t i = 0; i < candidates; i++) {
		const struct event *event = events->all.at[i];
		const char *name =
			text_after(pattern, BUILTIN_PREFIX) ? event->full_name : event->spec->name;

		if (event->yields == yielding && !(event->spec->flags & EVENT_PERF_NAME) &&
		    fnmatch(pattern, name, 0) == 0)
			strings_add(names, shortest_name(events, event));
	}
}

void events_expand(const struct events *events, const char *pattern, strings *names)
{
	size_t before = names->len;

	add_matches(events, pattern, false, names);
	vec_for_each(resolver, &events->resolvers) {
		if ((*resolver)->expand)
			(*resolver)->expand(*resolver, pattern, names);
	}
	if (names->len == before)
		add_matches(events, pattern, true, names);
}

void events_enumerate(const struct events *events, strings *names)
{
	vec_for_each(event, &events->all) {
		if (!((*event)->spec->flags & EVENT_PERF_NAME))
			strings_add(names, shortest_name(events, *event));
	}
	vec_for_each(resolver, &events->resolvers) {
		if ((*resolver)->enumerate)
			(*resolver)->enumerate(*resolver, names);
	}
}

const char *event_type_name(enum event_type type)
{
	static const char *const names[] = { "counter", "level", "statistic", "property" };

	return names[type];
}

enum row_kind event_measured_kind(const struct event *event)
{
	row_kinds_for_each(kind) {
		if (event->on[kind].spec)
			return kind;
	}
	return ROWS_NONE;
}

struct availability event_availability(const struct event *event)
{
	struct availability availability = { 0 };

	array_for_each(measurement, event->on) {
		struct source *source = measurement->source;

		if (!measurement->spec || availability.exists)
			continue;
		availability = source && source->ops->availability ?
				       source->ops->availability(source, measurement->spec) :
				       (struct availability){ .exists = true };
	}
	return availability;
}
