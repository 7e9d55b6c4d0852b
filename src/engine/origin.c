#include "engine/origin.h"

#include "base/text.h"

static const struct target whole_machine;

/* Returns `parts` if the event can be summed from rows of that kind. */
static enum row_kind sum_of(const struct event *event, enum row_kind parts)
{
	if (!parts || !event_adds_up(event))
		return ROWS_NONE;
	/* What a thread only shows of its process is not the thread's to add. */
	if (row_kinds[parts].parent)
		return event->on[parts].spec ? parts : ROWS_NONE;
	return event_origin(event, parts, &whole_machine) ? parts : ROWS_NONE;
}

/* Tasks come last, since their counts can be hidden or lost. */
static enum row_kind origin_of_machine(const struct event *event)
{
	if (event->on[ROWS_MACHINE].spec)
		return ROWS_MACHINE;
	if (!event_adds_up(event))
		return ROWS_NONE;
	row_kinds_for_each(kind) {
		if (event->on[kind].spec && !(event->spec->flags & EVENT_TOTAL_OF_TASKS) &&
		    !row_kind_is(kind, KIND_TASK | KIND_SINGLE | KIND_NEEDS_SUBJECT | KIND_NESTED))
			return kind;
	}
	return sum_of(event, ROWS_PROCESS);
}

static enum row_kind origin_of_system(const struct event *event, const struct target *target)
{
	/* The machine's events, such as pressure, do not add up over cgroups. */
	if (target->cgroups.len && target_is_whole_cgroups(target) &&
	    event->on[ROWS_CGROUP_TREE].spec && !event->on[ROWS_MACHINE].spec)
		return sum_of(event, ROWS_CGROUP_TREE);
	if (target_is_tasks(target))
		return sum_of(event, ROWS_PROCESS);
	return (target->cpus ? sum_of(event, ROWS_CPU) : ROWS_NONE) ?: origin_of_machine(event);
}

enum row_kind event_origin(const struct event *event, enum row_kind kind,
			   const struct target *target)
{
	const struct row_kind_spec *spec = &row_kinds[kind];

	if (event->on[kind].spec)
		return kind;
	if (kind == ROWS_MACHINE)
		return origin_of_machine(event);
	if (kind == ROWS_SYSTEM)
		return origin_of_system(event, target);
	/* A thread shows its process's memory, but none of its counts. */
	if (spec->parent && event->on[spec->parent].spec && event->spec->type != EVENT_COUNTER)
		return spec->parent;
	if ((spec->flags & KIND_GROUP) && event->spec->type == EVENT_PROPERTY &&
	    strcmp(event->spec->name, spec->by) == 0)
		return spec->parts;
	if ((spec->flags & KIND_ESTIMATED) && !(event->spec->flags & EVENT_FOLLOWS_CPU))
		return ROWS_NONE;
	return sum_of(event, spec->parts);
}

uint8_t event_possible_marks(const struct event *event, enum row_kind kind,
			     const struct target *target)
{
	enum row_kind origin = event_origin(event, kind, target);
	unsigned int flags = event->spec->flags;
	uint8_t marks = flags & EVENT_USER_ONLY ? MARK_USER_ONLY : 0;
	bool is_sum = origin != kind && origin != ROWS_MACHINE && origin != row_kinds[kind].parent;

	row_kinds_for_each(other) {
		if (event->on[other].spec &&
		    (other == kind || !row_kind_is(other, KIND_NEEDS_SUBJECT)))
			marks |= event->on[other].spec->marks;
	}
	if (is_sum || (target->command && !event_is_duration(event)))
		marks |= MARK_PARTIAL;
	if (((flags & EVENT_FOLLOWS_CPU) && (kind == ROWS_CPU || origin == ROWS_CPU)) ||
	    (target->cpus && origin == ROWS_PROCESS))
		marks |= MARK_ESTIMATE;
	return marks;
}

void event_list_kinds(const struct event *event, strings *names)
{
	unsigned int kinds = 0;

	row_kinds_for_each(kind)
		kinds |= event_origin(event, kind, &whole_machine) ? BIT(kind) : 0;
	row_kinds_list(kinds, names);
}

/* What to use for a process in place of the events that say nothing about one. */
static const struct counterpart {
	const char *prefix, *why, *names;
} counterparts[] = {
	{ "net_", "an interface's counters belong to a network namespace",
	  "sock_rx_bytes, sock_tx_bytes" },
	{ "schedstat_", "a runqueue belongs to a CPU", "task_wait, task_runtime, task_timeslices" },
	{ "runq_", "a runqueue belongs to a CPU", "task_wait, task_runtime, task_timeslices" },
	{ "disk_", "a disk does not know whose requests it serves", "io_read_rate, io_write_rate" },
	{ "meminfo_", "it is of all the machine's memory", "memory_resident, memory_pss" },
	{ "tcp_", "it is of a whole network namespace", "task_connections, sock_rate" },
};

static const struct counterpart *counterpart_for_tasks(const struct event *event)
{
	array_for_each(counterpart, counterparts) {
		if (text_after(event->spec->name, counterpart->prefix) &&
		    !event->on[ROWS_PROCESS].spec)
			return counterpart;
	}
	return NULL;
}

void event_list_counterparts(const struct event *event, strings *names)
{
	const struct counterpart *counterpart = counterpart_for_tasks(event);
	AUTO_STRINGS strings own = { 0 };

	strings_split(&own, counterpart ? counterpart->names : "", ", ");
	vec_for_each(name, &own)
		strings_add_once(names, *name);
}

void event_explain_refusal(const struct event *event, enum row_kind kind,
			   const struct target *target, struct error *error)
{
	const struct counterpart *counterpart = counterpart_for_tasks(event);
	const char *name = event->spec->name;
	bool of_target = kind == ROWS_SYSTEM && target_is_tasks(target);
	AUTO_STRINGS strings kinds = { 0 };
	AUTO_FREE char *places = NULL;

	event_list_kinds(event, &kinds);
	places = strings_join(&kinds, ", ");
	if (counterpart &&
	    (of_target || row_kind_is_task(kind) || row_kind_is_made_of(kind, ROWS_PROCESS)))
		error_set(error, "%s says nothing about a process: %s; for a process use %s", name,
			  counterpart->why, counterpart->names);
	else if (of_target)
		error_set(error, "%s has no total for the processes of -p, -u, -G or a command",
			  name);
	else
		error_set(error, "%s has no value on %s rows", name,
			  row_kind_name(kind == ROWS_MACHINE ? ROWS_SYSTEM : kind));

	error_set(error, "%s. It exists on these rows: %s", error->message, places);
	if (origin_of_machine(event) != ROWS_NONE)
		error_set(error, "%s; system(%s) is the whole machine's in any row", error->message,
			  name);
}
