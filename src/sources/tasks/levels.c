#include "sources/tasks/levels.h"

static const enum row_kind kinds[] = { ROWS_PROCESS, ROWS_THREAD };

void refresh_cursor_advance(struct refresh_cursor *cursor, size_t slots, uint64_t interval_ns,
			    uint64_t max_age_ns)
{
	cursor->owed_ns += interval_ns;
	cursor->count = 0;
	if (max_age_ns == NO_LIMIT)
		return;
	if (cursor->owed_ns >= max_age_ns) {
		*cursor = (struct refresh_cursor){ .count = SIZE_MAX };
		return;
	}
	if (cursor->next >= (double)slots)
		cursor->next = 0;
	cursor->from = (size_t)cursor->next;
	cursor->next += (double)slots * (double)cursor->owed_ns / (double)max_age_ns;
	cursor->count = (size_t)cursor->next - cursor->from;
	cursor->owed_ns = 0;
}

void levels_begin(struct levels *levels, const struct request *request)
{
	levels->request = request;
	array_for_each(kind, kinds) {
		const struct row_set *set = task_set(levels->rows, *kind);

		refresh_cursor_advance(&levels->cursors[*kind], set->rows.slots.len,
				       levels->rows->snapshot->interval_ns, request->max_age_ns);
		levels->drifting[*kind].len = 0;
		raw_columns_for_each(column, set, levels->rows->events.source) {
			if (event_drifts(column->spec))
				vec_push(&levels->drifting[*kind], column);
		}
	}
}

void levels_free(struct levels *levels)
{
	array_for_each(drifting, levels->drifting)
		vec_free(drifting);
}

void levels_mark_old(const struct levels *levels, enum row_kind kind, struct row *row)
{
	vec_for_each(column, &levels->drifting[kind])
		raw_column_mark(*column, task_slot(levels->rows, kind, row), MARK_OLD);
	row->is_old = true;
}

void levels_read(struct levels *levels, enum row_kind kind, struct row *row,
		 const struct task_sample *sample)
{
	struct task_events *events = &levels->rows->events;
	struct task_stat stat = { 0 };
	struct task task = { task_set(levels->rows, kind), row, .stat = &stat };

	task.sample = sample ? *sample : task_sample_of_row(levels->rows->snapshot, kind, row);
	if (task_sample_stat(&events->reader, &task.sample, &stat) == KNOWN &&
	    task_stat_field(&task, STAT_START_TICKS) == row->birth)
		task_events_fill(events, &task, FILL_DRIFTING);
	else
		levels_mark_old(levels, kind, row);
}

void levels_refresh_visible(struct levels *levels)
{
	array_for_each(kind, kinds) {
		const struct rows *rows = &task_set(levels->rows, *kind)->rows;

		for (size_t slot = 0; slot < rows->slots.len; slot++) {
			struct row *row = &rows->slots.at[slot];

			if (request_shows(levels->request, *kind, slot) && row->is_old &&
			    !row->ended)
				levels_read(levels, *kind, row, NULL);
		}
	}
}
