#include "engine/query.h"

#include "engine/origin.h"

struct query query_share(const struct query *query)
{
	struct query copy = *query;

	program_share(copy.program);
	copy.needs = (needs){ 0 };
	vec_for_each(need, &query->needs)
		vec_push(&copy.needs, *need);
	return copy;
}

void query_free(struct query *query)
{
	program_free(query->program);
	query->program = NULL;
	vec_free(&query->needs);
}

struct value query_constant(const struct query *query)
{
	return program_evaluate(query->program, &(inputs){ 0 }, (struct row_id){ 0 });
}

bool query_exists_here(const struct query *query)
{
	vec_for_each(need, &query->needs) {
		if (!event_exists_here(need->event))
			return false;
	}
	return !query->program->missing.len;
}

bool query_is_never_known(const struct query *query)
{
	return !query->needs.len && !query->program->missing.len &&
	       query_constant(query).state == UNKNOWN_UNDEFINED;
}

bool query_drifts(const struct query *query)
{
	vec_for_each(need, &query->needs) {
		const struct event *event = need->event;

		if (row_kind_is_task(need->kind) && event_drifts(event->spec) &&
		    (event->on[ROWS_PROCESS].source || event->on[ROWS_THREAD].source))
			return true;
	}
	return false;
}

static enum idle_value idle_value_of(const void *context, uint32_t input)
{
	const struct query *query = context;

	vec_for_each(need, &query->needs) {
		if (need_id(*need) != input || need->kind != query->kind)
			continue;
		if (event_is_duration(need->event))
			return IDLE_POSITIVE;
		return need->event->spec->type == EVENT_COUNTER ? IDLE_ZERO : IDLE_CONSTANT;
	}
	return IDLE_VARIES;
}

/* A baseline is remembered without its counts, so those do not stay the same. */
static enum idle_value idle_level_of(const void *query, uint32_t input)
{
	return idle_value_of(query, input) == IDLE_CONSTANT ? IDLE_CONSTANT : IDLE_VARIES;
}

void query_study_idle_rows(struct query *query)
{
	query->is_constant_when_idle =
		program_is_constant_when_idle(query->program, idle_value_of, query);
	query->remembers_same_when_idle =
		program_remembers_same_when_idle(query->program, idle_level_of, query);
	vec_for_each(need, &query->needs)
		query->remembers_same_when_idle &= need->event->spec->type != EVENT_STATISTIC;
}

uint8_t query_possible_marks(const struct query *query, const struct target *target)
{
	uint8_t marks = 0;

	vec_for_each(need, &query->needs)
		marks |= event_possible_marks(need->event, need->kind, target);
	vec_for_each(instruction, &query->program->code)
		marks |= instruction->op == OP_ESTIMATE ? MARK_ESTIMATE : 0;
	return marks;
}

bool query_needs_flag(const struct query *query, unsigned int flags)
{
	vec_for_each(need, &query->needs) {
		if (need->event->spec->flags & flags)
			return true;
	}
	return false;
}

bool query_has_failed(const struct query *query, const struct frame *frame)
{
	vec_for_each(need, &query->needs) {
		if (frame_find(frame, *need)->failure != KNOWN &&
		    !(need->event->spec->flags & EVENT_COMES_AND_GOES))
			return true;
	}
	return query->program->missing.len;
}

void query_add_notes(const struct query *query, const struct frame *frame, strings *notes)
{
	if (query->program->missing.len) {
		AUTO_FREE char *names = strings_join(&query->program->missing, ", ");
		AUTO_FREE char *note = xasprintf("this machine does not have %s", names);

		strings_add_once(notes, note);
		return;
	}
	vec_for_each(need, &query->needs) {
		const char *note = frame_find(frame, *need)->note;

		if (note)
			strings_add_once(notes, note);
	}
}
