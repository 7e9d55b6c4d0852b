/* The functions over time, and the past values of each row that they need. */
#pragma once

#include "base/alloc.h"
#include "metrics/operator.h"

#define HISTORY_MAX_INTERVALS 3600

/* A row's slot is reused when the row goes; its serial number is not. */
struct row_id {
	uint32_t slot, serial;
};

/* A value, and the length of the interval that it ends. */
struct moment {
	struct value value;
	double seconds;
};

struct history;

struct history *history_new(enum op op, size_t intervals);
void history_free(struct history *history);

/* The function's result, given the present. Changes nothing. */
struct value history_evaluate(const struct history *history, struct row_id row,
			      struct moment present);
void history_forget(struct history *history);
/* Makes the present part of the row's past. */
void history_remember(struct history *history, struct row_id row, struct moment present);
