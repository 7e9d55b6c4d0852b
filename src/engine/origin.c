#include "engine/origin.h"

#include "base/text.h"

static enum row_kind origin_of_processes(const struct event *event)
{
	return event_adds_up(event) &&
			       (event->on[ROWS_PROCESS].spec || event->on[ROWS_THREAD].spec) ?
		       ROWS_PROCESS :
		       ROWS_NONE;
}

static enum row_kind origin_of_machine(const struct event *event)
{
	if (event->on[ROWS_MACHINE].spec)
		return ROWS_MACHINE;
	if (!event_adds_up(event))
		return ROWS_NONE;
	if (event->on[ROWS_CPU].spec && !(event->spec->flags & EVENT_TOTAL_OF_TASKS))
		return ROWS_CPU;
	return event->on[ROWS_INTERFACE].spec ? ROWS_INTERFACE : origin_of_processes(event);
}

enum row_kind event_origin(const struct event *event, enum row_kind kind,
			   const struct target *target)
{
	const struct event_spec *spec = event->spec;

	if (event->on[kind].spec)
		return kind;
	switch (kind) {
	case ROWS_MACHINE:
		return origin_of_machine(event);
	case ROWS_SYSTEM:
		if (target_is_tasks(target))
			return origin_of_processes(event);
		if (target->cpus && event_adds_up(event) &&
		    event_origin(event, ROWS_CPU, target) != ROWS_NONE)
			return ROWS_CPU;
		return origin_of_machine(event);
	case ROWS_CPU:
		return spec->flags & EVENT_FOLLOWS_CPU ? ROWS_THREAD : ROWS_NONE;
	case ROWS_PROCESS:
		return origin_of_processes(event) == ROWS_NONE ? ROWS_NONE : ROWS_THREAD;
	case ROWS_THREAD:
		/* A thread shows its process's memory, but none of its counts. */
		return event->on[ROWS_PROCESS].spec && spec->type != EVENT_COUNTER ? ROWS_PROCESS :
										     ROWS_NONE;
	case ROWS_INTERFACE:
	case ROWS_STACK:
		return ROWS_NONE;
	default:
		return strcmp(spec->name, row_kind_name(kind)) == 0 ? ROWS_PROCESS :
								      origin_of_processes(event);
	}
}

void event_list_kinds(const struct event *event, strings *names)
{
	for (enum row_kind kind = ROWS_MACHINE + 1; kind < ROW_KINDS; kind++) {
		if (event_origin(event, kind, &(struct target){ 0 }) != ROWS_NONE)
			strings_add(names, row_kind_name(kind));
	}
}

/* What to use for a process in place of an event that says nothing about one. */
static const char *counterpart_for_tasks(const struct event *event)
{
	if (text_after(event->spec->name, "net_"))
		return "an interface's counters belong to a network namespace; for a process use "
		       "sock_rx_bytes or sock_tx_bytes";
	if (text_after(event->spec->name, "schedstat_") ||
	    (text_after(event->spec->name, "runq_") && !event->on[ROWS_PROCESS].spec))
		return "a runqueue belongs to a CPU; for a process use task_wait, task_runtime or "
		       "task_timeslices";
	return NULL;
}

void event_explain_refusal(const struct event *event, enum row_kind kind,
			   const struct target *target, struct error *error)
{
	const char *name = event->spec->name, *counterpart = counterpart_for_tasks(event);
	bool of_target = kind == ROWS_SYSTEM && target_is_tasks(target);
	AUTO_STRINGS strings kinds = { 0 };
	AUTO_FREE char *places = NULL;

	event_list_kinds(event, &kinds);
	places = strings_join(&kinds, ", ");
	if (counterpart && (of_target || row_kind_is_task(kind) || row_kind_is_grouping(kind)))
		error_set(error, "%s says nothing about a process: %s", name, counterpart);
	else if (of_target)
		error_set(error, "%s has no total for the processes of -p, -u or a command", name);
	else
		error_set(error, "%s has no value on %s rows", name, row_kind_name(kind));

	error_set(error, "%s. It exists on these rows: %s", error->message, places);
	if (origin_of_machine(event) != ROWS_NONE)
		error_set(error, "%s; system(%s) is the whole machine's in any row", error->message,
			  name);
}
