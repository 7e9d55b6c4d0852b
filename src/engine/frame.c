#include "engine/frame.h"

#include "base/label.h"

static const struct series empty = { .failure = KNOWN };

bool frame_has(const struct frame *frame, struct need need)
{
	return need_id(need) < frame->inputs.len && frame->inputs.at[need_id(need)];
}

const struct series *frame_find(const struct frame *frame, struct need need)
{
	return frame_has(frame, need) ?
		       container_of(frame->inputs.at[need_id(need)], struct series, values) :
		       &empty;
}

struct value frame_value(const struct frame *frame, struct need need, uint32_t slot)
{
	const values *all = &frame_find(frame, need)->values;

	return slot < all->len ? all->at[slot] : value_unknown(UNKNOWN_YET);
}

uint64_t frame_running_ns(const struct frame *frame, struct need need, uint32_t slot)
{
	const struct series *series = frame_find(frame, need);

	return slot < series->times.len ? series->times.at[slot].running_ns :
					  frame->rows[need.kind].slots.at[slot].interval_ns;
}

struct series *frame_series(struct frame *frame, struct need need)
{
	struct series *series;

	if (frame_has(frame, need))
		return (struct series *)frame_find(frame, need);
	series = NEW(struct series);
	*series = empty;
	series->need = need;
	vec_push(&frame->series, series);
	vec_grow(&frame->inputs, need_id(need) + 1);
	frame->inputs.at[need_id(need)] = &series->values;
	return series;
}

static void series_free(struct series *series)
{
	for (size_t slot = 0; series->owns_labels && slot < series->values.len; slot++)
		label_replace(series->values.at[slot].text, NULL);
	vec_free(&series->values);
	baselines_free(&series->baselines);
	vec_free(&series->timings);
	vec_free(&series->times);
	label_share(&series->note, NULL);
	free(series);
}

void frame_drop_unplanned(struct frame *frame, const struct plan *plan)
{
	for (size_t i = frame->series.len; i-- > 0;) {
		struct series *series = frame->series.at[i];

		if (plan_find(plan, series->need))
			continue;
		frame->inputs.at[need_id(series->need)] = NULL;
		series_free(series);
		vec_swap_remove(&frame->series, i);
	}
}

void frame_free(struct frame *frame)
{
	vec_for_each(series, &frame->series)
		series_free(*series);
	vec_free(&frame->series);
	vec_free(&frame->inputs);
	array_for_each(rows, frame->rows)
		rows_free(rows);
}
