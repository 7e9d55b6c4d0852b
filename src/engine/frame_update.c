#include "engine/frame_update.h"

#include "base/clock.h"
#include "base/label.h"
#include "engine/totals.h"

/* A row that has not changed has no counts, so it takes the sample's interval. */
static void copy_rows(struct rows *copy, const struct rows *rows, uint64_t interval_ns)
{
	vec_grow(&copy->slots, rows->slots.len);
	for (size_t slot = 0; slot < rows->slots.len; slot++) {
		copy->slots.at[slot] = rows->slots.at[slot];
		if (!rows->slots.at[slot].changed)
			copy->slots.at[slot].interval_ns = interval_ns;
	}
	copy->changed.len = 0;
	vec_for_each(slot, &rows->changed)
		vec_push(&copy->changed, *slot);
	/* These decide the marks of every sum. */
	if (copy->incomplete != rows->incomplete || copy->lists_ended != rows->lists_ended)
		rows_mark_all_changed(copy);
	copy->incomplete = rows->incomplete;
	copy->lacks_chosen = rows->lacks_chosen;
	copy->lists_ended = rows->lists_ended;
	copy->rest = rows->rest;
}

/* Under -C, a process is kept if one of its threads is: one that ran, if any did. */
static void select_by_cpu(struct frame *frame, const struct snapshot *snapshot)
{
	const struct rows *threads = &frame->rows[ROWS_THREAD];
	struct row *processes = frame->rows[ROWS_PROCESS].slots.at;
	const struct raw_column *last_cpu =
		row_set_find_property(&snapshot->sets[ROWS_THREAD], row_kinds[ROWS_CPU].by);

	if (!last_cpu)
		return;
	rows_for_each(process, &frame->rows[ROWS_PROCESS])
		process->selected = false;
	rows_for_each(thread, threads) {
		const struct reading *cpu = &last_cpu->readings.at[row_slot(threads, thread)];
		struct row *process = &processes[thread->parent];

		thread->selected &=
			cpu->state == KNOWN && target_has_cpu(snapshot->target, cpu->raw);
		process->selected |= thread->selected && (thread->ran || !process->ran);
	}
}

/* This is the one value that differs in every sample for every row. */
static void fill_durations(struct series *series, const struct rows *rows)
{
	for (size_t slot = 0; slot < rows->slots.len; slot++) {
		int64_t ns = (int64_t)rows->slots.at[slot].interval_ns;

		series->values.at[slot] =
			ns > 0 ? value_of((double)ns / NS_PER_SECOND) : value_unknown(UNKNOWN_YET);
	}
}

static void fill_intrinsic(struct series *series, const struct rows *rows)
{
	vec_for_each(slot, &rows->changed) {
		const struct row *row = &rows->slots.at[*slot];

		if (series->need.event->spec->part == INTRINSIC_ONE)
			series->values.at[*slot] = value_of(!row->ended);
		else if (row_is_exited_group(row))
			series->values.at[*slot] = value_unknown(UNKNOWN_INAPPLICABLE);
		else
			series->values.at[*slot] = value_of((double)row->id);
	}
}

static void fill_counter(struct series *series, const struct rows *rows,
			 const struct raw_column *column)
{
	bool of_task = BIT(series->need.kind) & (ON_TASKS | ON_SYSTEM | ON_STACK);

	vec_grow(&series->timings, column->timings.len);
	vec_grow(&series->times, column->timings.len);
	vec_for_each(each, &rows->changed) {
		uint32_t slot = *each;
		const struct row *row = &rows->slots.at[slot];
		struct value growth =
			(column->spec->flags & EVENT_REAL ? delta_take_real : delta_take)(
				&series->baselines, slot, row, column->readings.at[slot]);

		if (column->timings.len) {
			if (row->newborn)
				series->timings.at[slot] = (struct timing){ 0 };
			series->times.at[slot] = delta_times(&series->timings.at[slot],
							     column->timings.at[slot], growth);
			growth = delta_scale(growth, series->times.at[slot], of_task);
		}
		growth.number *= column->spec->scale ?: 1;
		series->values.at[slot] = growth;
	}
}

static void fill_level(struct series *series, const struct rows *rows,
		       const struct raw_column *column)
{
	series->owns_labels = column->spec->unit == UNIT_TEXT;
	vec_for_each(slot, &rows->changed) {
		const struct reading *reading = &column->readings.at[*slot];
		struct value *value = &series->values.at[*slot];

		if (series->owns_labels)
			value->text = label_replace(value->text, reading->text);
		else if (column->spec->flags & EVENT_REAL)
			value->number = reading->real * (column->spec->scale ?: 1);
		else
			value->number = (double)(int64_t)reading->raw * (column->spec->scale ?: 1);
		value->state = reading->state;
		value->marks = reading->marks & ~(MARK_RESTARTED | MARK_NOT_COUNTED);
	}
}

static void fill_measured(struct series *series, const struct rows *rows,
			  const struct snapshot *snapshot)
{
	const struct need *need = &series->need;
	const struct raw_column *column =
		row_set_find_column(&snapshot->sets[need->kind], need->event);

	if (!column) {
		(event_is_duration(need->event) ? fill_durations : fill_intrinsic)(series, rows);
		return;
	}
	(column->spec->type == EVENT_COUNTER ? fill_counter : fill_level)(series, rows, column);
	series->failure = raw_column_failure(column);
	label_share(&series->note, column->note);
}

static void take_steps(struct frame *frame, struct links *links, const struct snapshot *snapshot,
		       const struct plan *plan, bool is_new_interval)
{
	links_update_by_parent(links);

	vec_for_each(step, &plan->steps) {
		struct series *series =
			frame_series(frame, (struct need){ step->event, step->kind });
		const struct rows *rows = &frame->rows[step->kind];
		bool stands = !is_new_interval && step->event->spec->type == EVENT_COUNTER &&
			      !event_is_duration(step->event);

		if (row_kind_is(step->kind, KIND_DERIVED))
			continue;
		if (step->by)
			links_update_by_event(links, step);
		vec_grow(&series->values, rows->slots.len);
		/* Within an interval counts stand, though a part can move to another group. */
		if (step->origin != step->kind && (step->by || !stands))
			totals_fill(links, step, series);
		else if (!stands)
			fill_measured(series, rows, snapshot);
	}
}

void frame_advance(struct frame *frame, struct links *links, const struct snapshot *snapshot,
		   const struct plan *plan)
{
	frame->number++;
	frame->time_ns = snapshot->time_ns;
	frame->wall_time_ns = snapshot->wall_time_ns;
	frame->interval_ns = snapshot->interval_ns;
	frame->is_poor_baseline = snapshot->is_poor_baseline;
	links_begin(links, frame, snapshot, true);
	row_kinds_for_each(kind) {
		if (!links_make_rows(links, kind) && !row_kind_is(kind, KIND_DERIVED))
			copy_rows(&frame->rows[kind], &snapshot->sets[kind].rows,
				  snapshot->interval_ns);
	}
	if (snapshot->target->cpus)
		select_by_cpu(frame, snapshot);
	take_steps(frame, links, snapshot, plan, true);
}

/* Lists the visible rows as changed, and no others. Returns the list that it replaces. */
static slot_list narrow_changes(struct rows *rows, enum row_kind kind,
				const struct request *request)
{
	slot_list all = rows->changed;

	rows->changed = (slot_list){ 0 };
	vec_for_each(slot, &all)
		rows->slots.at[*slot].changed = 0;
	for (size_t slot = 0; slot < MIN(request->visible[kind].len, rows->slots.len); slot++) {
		if (request_shows(request, kind, slot))
			rows_mark_changed(rows, slot);
	}
	return all;
}

void frame_refresh_levels(struct frame *frame, struct links *links, const struct snapshot *snapshot,
			  const struct plan *plan, const struct request *request)
{
	slot_list of_sample[ROW_KINDS] = { 0 };

	links_begin(links, frame, snapshot, false);
	row_kinds_for_each(kind) {
		if (row_kind_is_task(kind))
			of_sample[kind] = narrow_changes(&frame->rows[kind], kind, request);
	}
	take_steps(frame, links, snapshot, plan, false);
	row_kinds_for_each(kind) {
		vec_for_each(slot, &of_sample[kind])
			rows_mark_changed(&frame->rows[kind], *slot);
		vec_free(&of_sample[kind]);
	}
}
