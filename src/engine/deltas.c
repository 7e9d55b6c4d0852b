#include "engine/deltas.h"

#include <float.h>
#include <math.h>

typedef double subtract_fn(uint64_t later, uint64_t earlier);

static double subtract_whole(uint64_t later, uint64_t earlier)
{
	return later >= earlier ? (double)(later - earlier) : -(double)(earlier - later);
}

/* 1000.3 less 1000.1 is 0.2: digits that the readings cannot have held are dropped. */
static double subtract_real(uint64_t later, uint64_t earlier)
{
	double now = (struct reading){ .raw = later }.real;
	double growth = now - (struct reading){ .raw = earlier }.real;
	double steps = pow(10, DBL_DIG - ceil(log10(fabs(now) + 1)));

	return growth == trunc(growth) || steps < 1 ? growth : round(growth * steps) / steps;
}

void baselines_free(struct baselines *baselines)
{
	vec_free(&baselines->last);
	vec_free(&baselines->before_falls);
}

static void set_before_fall(struct baselines *baselines, uint32_t slot, uint64_t raw)
{
	vec_grow(&baselines->before_falls, slot + 1);
	baselines->before_falls.at[slot] = raw;
}

static inline struct value take(struct baselines *baselines, uint32_t slot, const struct row *row,
				struct reading reading, subtract_fn *subtract)
{
	uint64_t before_fall =
		slot < baselines->before_falls.len ? baselines->before_falls.at[slot] : 0;
	struct baseline before;
	struct value growth;

	vec_grow(&baselines->last, slot + 1);
	before = baselines->last.at[slot];
	baselines->last.at[slot] =
		(struct baseline){ reading.raw, reading.state == KNOWN ? row->serial : 0 };
	if (before_fall)
		set_before_fall(baselines, slot, 0);

	if (reading.state != KNOWN)
		return value_unknown(reading.state);
	if (reading.marks & MARK_RESTARTED)
		return value_unknown(UNKNOWN_YET);
	if (reading.marks & MARK_NOT_COUNTED)
		return value_unknown(UNKNOWN_NOT_COUNTED);
	if (row->newborn)
		before.raw = before_fall = 0;
	else if (before.serial != row->serial)
		return value_unknown(UNKNOWN_YET);

	growth = value_of(subtract(reading.raw, before.raw));
	if (growth.number < 0) {
		set_before_fall(baselines, slot, MAX(before.raw, before_fall));
		return value_unknown(UNKNOWN_RESET);
	}
	/* 5000, 0, 5100 is more likely a glitch than growth of 5100. */
	if (before_fall && subtract(reading.raw, before_fall) >= 0)
		return value_unknown(UNKNOWN_RESET);
	if (before_fall && reading.raw == before.raw)
		set_before_fall(baselines, slot, before_fall);

	growth.marks = reading.marks;
	return growth;
}

struct value delta_take(struct baselines *baselines, uint32_t slot, const struct row *row,
			struct reading reading)
{
	return take(baselines, slot, row, reading, subtract_whole);
}

struct value delta_take_real(struct baselines *baselines, uint32_t slot, const struct row *row,
			     struct reading reading)
{
	return take(baselines, slot, row, reading, subtract_real);
}

struct timing delta_times(struct timing *before, struct timing now, struct value growth)
{
	struct timing then = *before;

	*before = now;
	if (growth.state != KNOWN || now.enabled_ns < then.enabled_ns ||
	    now.running_ns < then.running_ns)
		return (struct timing){ 0 };
	return (struct timing){ now.enabled_ns - then.enabled_ns,
				now.running_ns - then.running_ns };
}

struct value delta_scale(struct value growth, struct timing times, bool of_task)
{
	double enabled = (double)times.enabled_ns, running = (double)times.running_ns;

	if (growth.state != KNOWN || (of_task && enabled == 0))
		return growth;
	if (running <= 0)
		return value_unknown(UNKNOWN_NOT_COUNTED);
	if (running < enabled) {
		growth.number = round(growth.number * enabled / running);
		growth.missed = (uint16_t)lround((1 - running / enabled) * WHOLE_SHARE);
	}
	return growth;
}
