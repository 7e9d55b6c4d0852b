#include "engine/totals.h"

#include "base/label.h"
#include "engine/origin.h"

static bool is_nothing(enum value_state state)
{
	return state == UNKNOWN_GONE || state == UNKNOWN_INAPPLICABLE;
}

void totals_accumulate(struct value *sum, struct value part)
{
	if (sum->state == KNOWN && part.state == KNOWN) {
		sum->number += part.number;
		value_inherit(sum, part);
	} else if (is_nothing(sum->state)) {
		*sum = part;
	} else if (!is_nothing(part.state)) {
		if (part.state == KNOWN)
			*sum = part;
		if (sum->state == KNOWN)
			sum->marks |= MARK_PARTIAL;
	}
}

static void keep_largest(struct value *largest, struct value part)
{
	if (largest->state == KNOWN && part.state == KNOWN)
		*largest = op_apply(OP_MAX, *largest, part);
	else
		totals_accumulate(largest, part);
}

/* What is true of a step's sums whatever went into them. */
static uint8_t marks_of(const struct links *links, const struct step *step)
{
	const struct target *target = links->snapshot->target;
	const struct rows *parts = &links->frame->rows[step->origin];
	uint8_t marks = row_kind_is(step->kind, KIND_ESTIMATED) ? MARK_ESTIMATE : 0;
	/* hidepid hides other users' processes: none of one user's, and none that was chosen. */
	bool has_no_hidden_parts =
		step->kind == ROWS_USER ||
		(sums_only_target(step->kind, target) && (target->pids.len || target->command));

	if (step->kind != ROWS_PROCESS &&
	    (parts->lacks_chosen || (parts->incomplete && !has_no_hidden_parts)))
		marks |= MARK_PARTIAL;
	return marks;
}

static bool is_of_target(const struct links *links, const struct step *step)
{
	return sums_only_target(step->kind, links->snapshot->target);
}

/* Whether every process that ended in the interval is a part of some whole. */
static bool has_all_ended(const struct links *links, const struct step *step)
{
	return links->frame->rows[ROWS_PROCESS].lists_ended &&
	       !links->by_kind[step->kind].lacks_ended;
}

/* Whether a sum should have the counts of its parts' children that ended unseen, and lacks them. */
static bool misses_children(const struct links *links, const struct step *step)
{
	const struct target *target = links->snapshot->target;

	/* A child usually has its parent's user and cgroup, but not its name or its pid. */
	if (step->kind == ROWS_COMM || (is_of_target(links, step) && target->pids.len))
		return false;
	/* An exited group has no CPU. */
	return !has_all_ended(links, step) || target->cpus;
}

/* A part's count, with the marks that it has as a share of this whole. */
static struct value count_of_part(const struct links *links, const struct step *step,
				  struct value count, const struct row *part,
				  const struct row *whole)
{
	if (part->ended && part->ran && is_nothing(count.state))
		return value_unknown(UNKNOWN_NOT_COUNTED);
	if (whole->lost_threads || (part->lost_children && misses_children(links, step)))
		count.marks |= MARK_PARTIAL;
	/* A task's counts are not all of the CPU that it last ran on. */
	if (links->snapshot->target->cpus && step->origin == ROWS_PROCESS &&
	    is_of_target(links, step))
		count.marks |= MARK_ESTIMATE;
	if (value_is_true(count) && intervals_differ(part->interval_ns, whole->interval_ns))
		count.marks |= MARK_ESTIMATE;
	return count;
}

struct adding {
	const struct links *links;
	const struct step *step;
	struct series *sums;
	const struct series *parts;
	uint32_t *known; /* counts each whole's known parts; may be NULL */
	bool is_simple_sum, is_counter;
};

static void add_in_full(const struct adding *adding, uint32_t whole, uint32_t part)
{
	const struct step *step = adding->step;
	const struct rows *rows = adding->links->frame->rows;
	struct value value = adding->parts->values.at[part], *sum = &adding->sums->values.at[whole];

	if (adding->is_counter)
		value = count_of_part(adding->links, step, value,
				      &rows[step->origin].slots.at[part],
				      &rows[step->kind].slots.at[whole]);
	if (step->event->spec->type == EVENT_PROPERTY)
		*sum = value;
	else if (step->event->spec->flags & EVENT_LARGEST)
		keep_largest(sum, value);
	else
		totals_accumulate(sum, value);
	if (adding->parts->times.len)
		timing_add(&adding->sums->times.at[whole], adding->parts->times.at[part]);
	if (adding->known)
		adding->known[whole] += value.state == KNOWN;
}

/* Most parts are idle, and bring no mark that the first part has not brought. */
static inline void add_part(const struct adding *adding, uint32_t whole, uint32_t part,
			    bool has_lost_children)
{
	const struct value *value = &adding->parts->values.at[part];
	struct value *sum = &adding->sums->values.at[whole];

	if (adding->is_simple_sum && value->state == sum->state) {
		if (value->state == UNKNOWN_DENIED)
			return;
		if (value_is_plain(value) &&
		    (!adding->is_counter || (value->number == 0 && !has_lost_children))) {
			sum->number += value->number;
			return;
		}
	}
	add_in_full(adding, whole, part);
}

static void add_parts(const struct links *links, const struct step *step, struct series *sums,
		      const struct series *parts, uint32_t *known)
{
	const struct rows *rows = &links->frame->rows[step->origin],
			  *wholes = &links->frame->rows[step->kind];
	const struct link *link = &links->by_kind[step->kind];
	const struct event_spec *spec = step->event->spec;
	const struct adding adding = {
		links,
		step,
		sums,
		parts,
		known,
		.is_simple_sum = spec->type != EVENT_PROPERTY && !(spec->flags & EVENT_LARGEST) &&
				 !parts->times.len && !known,
		.is_counter = spec->type == EVENT_COUNTER,
	};

	if (row_kind_is(step->kind, KIND_SINGLE)) {
		bool takes_all = !is_of_target(links, step);

		for (uint32_t slot = 0; slot < rows->slots.len; slot++) {
			const struct row *part = &rows->slots.at[slot];

			if (part->serial && !part->not_in_totals && (part->selected || takes_all))
				add_part(&adding, 0, slot, part->lost_children);
		}
		return;
	}
	vec_for_each(part, &link->parts) {
		uint32_t whole = link->whole_of.at[*part];
		bool has_lost_children =
			step->origin == ROWS_PROCESS && rows->slots.at[*part].lost_children;

		add_part(&adding, whole, *part, has_lost_children);
		if (!row_kind_is(step->kind, KIND_NESTED))
			continue;
		for (const struct row *row = &wholes->slots.at[whole];
		     (row = row_above(wholes, row));)
			add_part(&adding, row_slot(wholes, row), *part, has_lost_children);
	}
}

static bool any_is_known(const struct series *series, const struct rows *rows)
{
	rows_for_each(row, rows) {
		if (series->values.at[row_slot(rows, row)].state == KNOWN)
			return true;
	}
	return false;
}

/* If no thread last ran on a CPU, none waited for it. An empty cgroup is alike. */
static bool no_parts_is_zero(const struct links *links, const struct step *step,
			     const struct series *parts)
{
	bool may_have_read_none =
		row_kind_is(step->kind, KIND_NESTED) && links->snapshot->target->cgroups.len;

	return row_kind_is(step->kind, KIND_ESTIMATED | KIND_NESTED) &&
	       !links->frame->rows[step->kind].incomplete &&
	       (may_have_read_none || any_is_known(parts, &links->frame->rows[step->origin]));
}

/*
 * A cgroup with no process may have had some that no sample saw. Or it has tasks whose processes
 * are placed elsewhere, as a threaded one does, or one that is in only some hierarchies of
 * version 1.
 */
static struct value sum_of_nothing(const struct links *links, const struct step *step,
				   uint32_t slot)
{
	const struct row *whole = &links->frame->rows[step->kind].slots.at[slot];
	bool may_have_counts = row_kind_is(step->kind, KIND_NESTED) && whole->ran &&
			       step->event->spec->type == EVENT_COUNTER &&
			       !has_all_ended(links, step);
	struct value zero = value_of(0);

	zero.marks = whole->has_tasks || may_have_counts ? MARK_PARTIAL : 0;
	return zero;
}

static void fill_sums(const struct links *links, const struct step *step, struct series *sums,
		      const struct series *parts)
{
	const struct rows *part_rows = &links->frame->rows[step->origin];
	const slot_list *wholes = &links->frame->rows[step->kind].changed;
	uint8_t marks = marks_of(links, step);
	bool may_be_zero = no_parts_is_zero(links, step, parts);
	AUTO_FREE uint32_t *known = step->event->spec->flags & EVENT_AVERAGED ?
					    xcalloc(sums->values.len, sizeof(*known)) :
					    NULL;

	if ((marks & MARK_PARTIAL) && !sums->note)
		label_set(&sums->note, part_rows->incomplete);
	vec_grow(&sums->times, parts->times.len ? sums->values.len : 0);
	vec_for_each(whole, wholes) {
		sums->values.at[*whole] =
			value_unknown(parts->failure == KNOWN ? UNKNOWN_GONE : parts->failure);
		if (parts->times.len)
			sums->times.at[*whole] = (struct timing){ 0 };
	}
	add_parts(links, step, sums, parts, known);

	vec_for_each(whole, wholes) {
		struct need exact = { step->exact, step->kind };
		struct value *sum = &sums->values.at[*whole];

		if (known && known[*whole])
			sum->number /= known[*whole];
		if (may_be_zero && sum->state == UNKNOWN_GONE)
			*sum = sum_of_nothing(links, step, *whole);
		sum->marks |= sum->state == KNOWN ? marks : 0;
		if (exact.event && frame_value(links->frame, exact, *whole).state == KNOWN)
			*sum = frame_value(links->frame, exact, *whole);
	}
}

static void fill_from_parents(const struct links *links, const struct step *step,
			      struct series *series, const struct series *parents)
{
	const struct link *link = &links->by_kind[step->origin];

	vec_for_each(slot, &link->parts) {
		struct value *own = &series->values.at[*slot];
		struct value value = parents->values.at[link->whole_of.at[*slot]];

		if (!value_is_same(*own, value))
			rows_mark_changed(&links->frame->rows[step->kind], *slot);
		*own = value;
	}
}

void totals_fill(const struct links *links, const struct step *step, struct series *series)
{
	const struct series *from =
		frame_find(links->frame, (struct need){ step->event, step->origin });
	const struct series *keys =
		step->by ? frame_find(links->frame, (struct need){ step->by, step->origin }) : from;
	/* Without the event that they are grouped by, the parts are in no sum. */
	const struct series *cause = keys->failure != KNOWN ? keys : from;

	series->failure = cause->failure;
	label_share(&series->note, cause->note);
	if (step->origin == row_kinds[step->kind].parent)
		fill_from_parents(links, step, series, from);
	else
		fill_sums(links, step, series, from);
}
