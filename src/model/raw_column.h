/*
 * One event's readings on one kind of row, as the kernel gave them.
 *
 * A reading keeps its value until it is written again. Only these functions write readings, since
 * a row whose reading differs must be listed as changed.
 */
#pragma once

#include "model/events.h"
#include "model/rows.h"

/* In addition to the marks of a value. With either, a reading only begins the next interval. */
#define MARK_NOT_COUNTED (1 << 6) /* nothing was really counted since the last */
#define MARK_RESTARTED (1 << 7) /* counting began again at this reading */

struct reading {
	union {
		uint64_t raw;
		double real; /* for EVENT_REAL */
		const char *text; /* a label */
	};
	uint8_t state;
	uint8_t marks;
} PACKED;

/* How long a perf counter was wanted, and how long it had the hardware. */
struct timing {
	uint64_t enabled_ns, running_ns;
};

static inline void timing_add(struct timing *sum, struct timing more)
{
	sum->enabled_ns += more.enabled_ns;
	sum->running_ns += more.running_ns;
}

struct raw_column {
	const struct event *event;
	const struct event_spec *spec;
	const struct source *source;
	struct rows *rows;
	bool everyone; /* the rows outside the target are read too */
	bool rests; /* nothing looks at it in this sample, so its source may leave it as it is */
	/* Both are by slot. Only EVENT_MULTIPLEXED has timings. */
	VEC(const struct reading) readings;
	VEC(const struct timing) timings;
	enum value_state blank; /* what a new row begins with */
	const char *note; /* a label: why readings are missing or limited, and the cure */
	bool note_is_of_gaps;
	size_t last_gap; /* the slot where one was last found */
	const char *last_text; /* a label that the next row can share, as many have one user */
	uint64_t read_ns; /* for snapshot_check_skew */
};

struct raw_column *raw_column_new(const struct event *event, enum row_kind kind, struct rows *rows);
/* Gives it a reading for each slot that its rows have. */
void raw_column_grow(struct raw_column *column);
void raw_column_free(struct raw_column *column);

static inline bool raw_column_wants(const struct raw_column *column, const struct row *row)
{
	return row->selected || column->everyone;
}

/* A text in the reading must be a label. */
void raw_column_store(struct raw_column *column, uint32_t slot, struct reading reading);

static inline void raw_column_set(struct raw_column *column, uint32_t slot, uint64_t raw)
{
	raw_column_store(column, slot, (struct reading){ .raw = raw, .state = KNOWN });
}

static inline void raw_column_set_unknown(struct raw_column *column, uint32_t slot,
					  enum value_state reason)
{
	raw_column_store(column, slot, (struct reading){ .state = reason });
}

void raw_column_set_text(struct raw_column *column, uint32_t slot, const char *text);
void raw_column_set_timing(struct raw_column *column, uint32_t slot, struct timing timing);
/* Adds to a reading's marks. Setting it again takes them away. */
void raw_column_mark(struct raw_column *column, uint32_t slot, uint8_t marks);
/* Makes every reading unknown, those of rows still to be added too. */
void raw_column_clear(struct raw_column *column, enum value_state reason);

/*
 * For a source that adds to readings. A counter goes on from where it was, or
 * from 0 in a new row; a level is 0 again; a statistic is unknown until it is set.
 */
void raw_column_begin_adding(struct raw_column *column, uint8_t marks);
void raw_column_add(struct raw_column *column, uint32_t slot, uint64_t amount);
void raw_column_mark_partial(struct raw_column *column, const char *note);

/* NULL takes the note away. */
void raw_column_set_note(struct raw_column *column, const char *note);
/* Sets a note that goes away by itself, once no reading is missing. */
void raw_column_explain_gaps(struct raw_column *column, const char *note);
void raw_column_drop_outdated_note(struct raw_column *column);
/* Why no row at all has a reading; KNOWN if some do, or may yet. */
enum value_state raw_column_failure(const struct raw_column *column);
