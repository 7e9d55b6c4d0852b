#include "metrics/history.h"

#include "base/vec.h"

struct row_past {
	uint32_t serial;
	uint32_t count, next; /* of the ring */
};

typedef VEC(struct moment) moments;

struct history {
	enum op op;
	VEC(struct row_past) rows;
	size_t depth;
	/* ring[place].at[slot]: a deep ring costs memory only as it fills. */
	moments ring[];
};

struct history *history_new(enum op op, size_t intervals)
{
	size_t depth = op == OP_AVERAGE ? intervals - 1 : intervals;
	struct history *history = xcalloc(1, sizeof(*history) + depth * sizeof(moments));

	history->op = op;
	history->depth = depth;
	return history;
}

void history_free(struct history *history)
{
	if (!history)
		return;
	for (size_t i = 0; i < history->depth; i++)
		vec_free(&history->ring[i]);
	vec_free(&history->rows);
	free(history);
}

void history_forget(struct history *history)
{
	vec_free(&history->rows);
}

static size_t remembered(const struct history *history, struct row_id row)
{
	if (row.slot >= history->rows.len || history->rows.at[row.slot].serial != row.serial)
		return 0;
	return history->rows.at[row.slot].count;
}

/* An age of 0 is the latest. */
static struct moment recall(const struct history *history, struct row_id row, size_t age)
{
	size_t next = history->rows.at[row.slot].next;

	return history->ring[next - 1 - age + (next > age ? 0 : history->depth)].at[row.slot];
}

/* That a past value has aged is no caveat. */
static struct value in_the_past(struct value value)
{
	value.marks &= ~MARK_OLD;
	return value;
}

static struct value change(const struct history *history, struct row_id row, struct value now)
{
	struct value before, difference;

	if (!remembered(history, row))
		return value_unknown(UNKNOWN_YET);
	before = recall(history, row, 0).value;
	difference = op_apply(OP_SUBTRACT, now, in_the_past(before));
	/* After a gap in the readings, the change may belong to an earlier interval. */
	if ((before.marks & MARK_OLD) && value_is_true(difference))
		difference.marks |= MARK_ESTIMATE;
	return difference;
}

static struct value peak(const struct history *history, struct row_id row, struct value now)
{
	if (!remembered(history, row))
		return now;
	return op_apply(OP_MAX, now, in_the_past(recall(history, row, 0).value));
}

static struct value average(const struct history *history, struct row_id row, struct value sum)
{
	double count = 1;

	for (size_t age = 0; age < remembered(history, row); age++) {
		struct value past = recall(history, row, age).value;

		if (past.state == KNOWN) {
			sum.number += past.number;
			value_inherit(&sum, in_the_past(past));
			count++;
		}
	}
	return op_apply(OP_DIVIDE, sum, value_of(count));
}

/* Least squares, with the present as the origin so that large levels keep their precision. */
static struct value slope(const struct history *history, struct row_id row, struct moment present)
{
	double count = 1, time = 0, sum_t = 0, sum_y = 0, sum_tt = 0, sum_ty = 0;
	struct value rise = present.value;
	struct moment later = present;

	for (size_t age = 0; age < remembered(history, row); age++) {
		struct moment past = recall(history, row, age);
		double y = past.value.number - present.value.number;

		time -= later.seconds;
		later = past;
		if (past.value.state != KNOWN)
			continue;
		count++;
		sum_t += time;
		sum_y += y;
		sum_tt += time * time;
		sum_ty += time * y;
		value_inherit(&rise, in_the_past(past.value));
	}
	if (count < 2)
		return value_unknown(UNKNOWN_YET);
	rise.number = count * sum_ty - sum_t * sum_y;
	return op_apply(OP_DIVIDE, rise, value_of(count * sum_tt - sum_t * sum_t));
}

/*
 * The least by which the lows and the highs have risen from each third of the
 * past to the next. A single step or a sawtooth leaves one of them level.
 */
static struct value sustained(const struct history *history, struct row_id row,
			      struct moment present)
{
	double lows[3] = { INFINITY, INFINITY, INFINITY },
	       highs[3] = { -INFINITY, -INFINITY, -INFINITY };
	double seconds = 0;
	struct value rise = present.value;
	size_t known = 1, third;

	while (known <= remembered(history, row) &&
	       recall(history, row, known - 1).value.state == KNOWN)
		known++;
	third = known / 3;
	if (third < (history->depth < 5 ? 1 : 2))
		return value_unknown(UNKNOWN_YET);
	for (size_t age = 0; age < 3 * third; age++) {
		struct moment moment = age ? recall(history, row, age - 1) : present;

		lows[age / third] = fmin(lows[age / third], moment.value.number);
		highs[age / third] = fmax(highs[age / third], moment.value.number);
		seconds += age < 2 * third ? moment.seconds / 2 : 0;
		value_inherit(&rise, in_the_past(moment.value));
	}
	rise.number = fmax(0, fmin(fmin(lows[0] - lows[1], lows[1] - lows[2]),
				   fmin(highs[0] - highs[1], highs[1] - highs[2])));
	return op_apply(OP_DIVIDE, rise, value_of(seconds));
}

struct value history_evaluate(const struct history *history, struct row_id row,
			      struct moment present)
{
	if (present.value.state != KNOWN)
		return present.value;
	switch (history->op) {
	case OP_CHANGE:
		return change(history, row, present.value);
	case OP_PEAK:
		return peak(history, row, present.value);
	case OP_AVERAGE:
		return average(history, row, present.value);
	case OP_SUSTAINED:
		return sustained(history, row, present);
	default:
		return slope(history, row, present);
	}
}

void history_remember(struct history *history, struct row_id row, struct moment present)
{
	struct row_past *past;
	moments *place;

	if (history->op == OP_PEAK) {
		if (present.value.state != KNOWN)
			return;
		present.value = peak(history, row, present.value);
	}
	if (!history->depth)
		return;

	vec_grow(&history->rows, row.slot + 1);
	past = &history->rows.at[row.slot];
	if (past->serial != row.serial)
		*past = (struct row_past){ .serial = row.serial };
	place = &history->ring[past->next];
	vec_grow(place, row.slot + 1);
	place->at[row.slot] = present;
	past->next = (past->next + 1) % history->depth;
	past->count = MIN(past->count + 1, history->depth);
}
