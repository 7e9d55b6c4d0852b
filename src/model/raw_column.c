#include "model/raw_column.h"

#include "base/label.h"

/* vec_grow, for an array that other files see as const. */
#define grow(vec, wanted)                                                                   \
	do {                                                                                \
		if ((vec)->len < (wanted))                                                  \
			(vec)->at = vec_extend((void *)(vec)->at, &(vec)->len, &(vec)->cap, \
					       (wanted), vec_item_size(vec));               \
	} while (0)

struct raw_column *raw_column_new(const struct event *event, enum row_kind kind, struct rows *rows)
{
	struct raw_column *column = NEW(struct raw_column);

	*column = (struct raw_column){ event, event->on[kind].spec, event->on[kind].source, rows };
	raw_column_grow(column);
	return column;
}

void raw_column_grow(struct raw_column *column)
{
	grow(&column->readings, column->rows->slots.len);
	if (column->spec->flags & EVENT_MULTIPLEXED)
		grow(&column->timings, column->rows->slots.len);
}

void raw_column_free(struct raw_column *column)
{
	raw_column_clear(column, UNKNOWN_YET);
	raw_column_set_note(column, NULL);
	label_share(&column->last_text, NULL);
	free((void *)column->readings.at);
	free((void *)column->timings.at);
	free(column);
}

void raw_column_store(struct raw_column *column, uint32_t slot, struct reading reading)
{
	struct reading *stored = (struct reading *)&column->readings.at[slot];

	if (stored->raw == reading.raw && stored->state == reading.state &&
	    stored->marks == reading.marks)
		return;
	if (column->spec->unit == UNIT_TEXT)
		reading.text = label_replace(stored->text, reading.text);
	*stored = reading;
	rows_mark_changed(column->rows, slot);
}

void raw_column_set_text(struct raw_column *column, uint32_t slot, const char *text)
{
	struct reading reading = { .raw = 0, .state = KNOWN };

	/* An equal text keeps its label, so that the row does not count as changed. */
	reading.text = column->readings.at[slot].text;
	if (!reading.text || !text || strcmp(reading.text, text) != 0) {
		label_set(&column->last_text, text);
		reading.text = column->last_text;
	}
	raw_column_store(column, slot, reading);
}

void raw_column_set_timing(struct raw_column *column, uint32_t slot, struct timing timing)
{
	struct timing *stored = (struct timing *)&column->timings.at[slot];

	if (stored->enabled_ns != timing.enabled_ns || stored->running_ns != timing.running_ns)
		rows_mark_changed(column->rows, slot);
	*stored = timing;
}

void raw_column_mark(struct raw_column *column, uint32_t slot, uint8_t marks)
{
	struct reading reading = column->readings.at[slot];

	reading.marks |= marks;
	raw_column_store(column, slot, reading);
}

void raw_column_clear(struct raw_column *column, enum value_state reason)
{
	column->blank = reason;
	for (uint32_t slot = 0; slot < column->readings.len; slot++)
		raw_column_set_unknown(column, slot, reason);
}

void raw_column_begin_adding(struct raw_column *column, uint8_t marks)
{
	enum event_type type = column->spec->type;

	rows_for_each(row, column->rows) {
		uint32_t slot = row_slot(column->rows, row);
		struct reading reading = column->readings.at[slot];

		if (type != EVENT_COUNTER || row->newborn || reading.state != KNOWN) {
			reading = (struct reading){ .raw = 0, .state = KNOWN };
			if (column->timings.len)
				raw_column_set_timing(column, slot, (struct timing){ 0 });
		}
		/* An exited group with no exits in this interval has nothing to count. */
		if (type == EVENT_STATISTIC || (row->ended && (!row->exits || type == EVENT_LEVEL)))
			reading.state = UNKNOWN_INAPPLICABLE;
		reading.marks = marks;
		raw_column_store(column, slot, reading);
	}
}

void raw_column_add(struct raw_column *column, uint32_t slot, uint64_t amount)
{
	struct reading reading = column->readings.at[slot];

	reading.raw += amount;
	raw_column_store(column, slot, reading);
}

void raw_column_mark_partial(struct raw_column *column, const char *note)
{
	for (uint32_t slot = 0; slot < column->readings.len; slot++)
		raw_column_mark(column, slot, MARK_PARTIAL);
	raw_column_set_note(column, note);
}

void raw_column_set_note(struct raw_column *column, const char *note)
{
	label_set(&column->note, note);
	column->note_is_of_gaps = false;
}

void raw_column_explain_gaps(struct raw_column *column, const char *note)
{
	raw_column_set_note(column, note);
	column->note_is_of_gaps = note;
}

void raw_column_drop_outdated_note(struct raw_column *column)
{
	if (!column->note_is_of_gaps)
		return;
	for (size_t tried = 0; tried < column->readings.len; tried++) {
		if (value_state_is_failure(column->readings.at[column->last_gap].state))
			return;
		column->last_gap = (column->last_gap + 1) % column->readings.len;
	}
	raw_column_set_note(column, NULL);
}

enum value_state raw_column_failure(const struct raw_column *column)
{
	enum value_state failure = KNOWN;
	bool has_rows = false;

	/* Without privilege, evtop's own row can be the only one with a reading. */
	vec_for_each(slot, &column->rows->changed) {
		if (column->readings.at[*slot].state == KNOWN &&
		    raw_column_wants(column, &column->rows->slots.at[*slot]))
			return KNOWN;
	}
	rows_for_each(row, column->rows) {
		enum value_state state = column->readings.at[row_slot(column->rows, row)].state;

		if (!raw_column_wants(column, row))
			continue;
		if (state == KNOWN)
			return KNOWN;
		has_rows = true;
		if (value_state_is_lasting_failure(state))
			failure = state;
	}
	return !has_rows && column->note ? UNKNOWN_UNREADABLE : failure;
}
