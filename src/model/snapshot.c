#include "model/snapshot.h"

#include "base/clock.h"
#include "base/label.h"

/* Rows and sources are read one after another. Intervals that differ by less are alike. */
#define MIN_SKEW_NS (20 * NS_PER_MS)

void row_set_grow(struct row_set *set, size_t slots)
{
	vec_grow(&set->rows.slots, slots);
	vec_for_each(column, &set->columns)
		raw_column_grow(*column);
}

struct row *row_set_add(struct row_set *set, uint64_t id)
{
	struct row *row = rows_add(&set->rows, id);

	vec_for_each(column, &set->columns) {
		raw_column_grow(*column);
		raw_column_set_unknown(*column, row_slot(&set->rows, row), (*column)->blank);
	}
	return row;
}

void row_set_remove(struct row_set *set, struct row *row)
{
	vec_for_each(column, &set->columns)
		raw_column_set_unknown(*column, row_slot(&set->rows, row), UNKNOWN_YET);
	rows_remove(&set->rows, row);
}

struct raw_column *row_set_find_column(const struct row_set *set, const struct event *event)
{
	vec_for_each(column, &set->columns) {
		if ((*column)->event == event)
			return *column;
	}
	return NULL;
}

struct raw_column *row_set_find_property(const struct row_set *set, const char *name)
{
	vec_for_each(column, &set->columns) {
		if ((*column)->spec->type == EVENT_PROPERTY &&
		    strcmp((*column)->spec->name, name) == 0)
			return *column;
	}
	return NULL;
}

const char *row_set_text(const struct row_set *set, const char *name, uint32_t slot)
{
	const struct raw_column *column = row_set_find_property(set, name);

	return column && column->readings.at[slot].state == KNOWN ? column->readings.at[slot].text :
								    NULL;
}

bool row_set_has_columns(const struct row_set *set, const struct source *owner)
{
	struct raw_column **cursor = set->columns.at;

	return row_set_next_column(set, owner, &cursor);
}

bool snapshot_has_columns(const struct snapshot *snapshot, const struct source *owner)
{
	array_for_each(set, snapshot->sets) {
		if (row_set_has_columns(set, owner))
			return true;
	}
	return false;
}

void snapshot_fail_columns(struct snapshot *snapshot, const struct source *owner,
			   enum value_state reason, const char *note)
{
	array_for_each(set, snapshot->sets) {
		raw_columns_for_each(column, set, owner) {
			raw_column_clear(column, reason);
			raw_column_set_note(column, note);
		}
	}
}

void snapshot_begin_adding(struct snapshot *snapshot, const struct source *owner)
{
	array_for_each(set, snapshot->sets) {
		raw_columns_for_each(column, set, owner)
			raw_column_begin_adding(column, 0);
	}
}

bool intervals_differ(uint64_t a_ns, uint64_t b_ns)
{
	return MAX(a_ns, b_ns) - MIN(a_ns, b_ns) > MAX(b_ns / 10, MIN_SKEW_NS);
}

static void mark_skewed(struct raw_column *column, uint64_t interval_ns)
{
	rows_for_each(row, column->rows) {
		uint32_t slot = row_slot(column->rows, row);

		if (row->ran && column->readings.at[slot].state == KNOWN &&
		    intervals_differ(interval_ns, row->interval_ns))
			raw_column_mark(column, slot, MARK_ESTIMATE);
	}
}

void snapshot_check_skew(struct snapshot *snapshot, const struct source *owner, unsigned int kinds)
{
	uint64_t now = now_ns();

	row_kinds_for_each(kind) {
		raw_columns_for_each(column, &snapshot->sets[kind], owner) {
			if (!(kinds & BIT(kind)) || column->spec->type != EVENT_COUNTER)
				continue;
			if (column->read_ns &&
			    intervals_differ(now - column->read_ns, snapshot->interval_ns))
				mark_skewed(column, now - column->read_ns);
			column->read_ns = now;
		}
	}
}

uint32_t snapshot_process_slot(const struct snapshot *snapshot, uint64_t pid)
{
	const struct rows *processes = &snapshot->sets[ROWS_PROCESS].rows;
	const struct row *row = rows_find(processes, pid);

	return row ? row_slot(processes, row) : idmap_get(&snapshot->exited_group_by_pid, pid);
}

struct row *snapshot_visit(struct snapshot *snapshot, enum row_kind kind, uint64_t id)
{
	struct row_set *set = &snapshot->sets[kind];
	struct row *row = rows_find(&set->rows, id);

	if (!row) {
		row = row_set_add(set, id);
		row->selected = kind != ROWS_CPU || target_has_cpu(snapshot->target, id);
	}
	snapshot_set_time(snapshot, row, snapshot->time_ns);
	rows_mark_changed(&set->rows, row_slot(&set->rows, row));
	row->ran = true;
	return row;
}

struct row *snapshot_visit_named(struct snapshot *snapshot, enum row_kind kind, const char *name)
{
	struct row_set *set = &snapshot->sets[kind];
	struct row *row = snapshot_visit(snapshot, kind, id_of_text(name));

	vec_grow(&set->names, set->rows.slots.len);
	label_set(&set->names.at[row_slot(&set->rows, row)], name);
	return row;
}

const char *row_set_name(const struct row_set *set, const struct row *row)
{
	uint32_t slot = row_slot(&set->rows, row);

	return slot < set->names.len ? set->names.at[slot] : NULL;
}

void snapshot_remove_unvisited(struct snapshot *snapshot, enum row_kind kind)
{
	struct row_set *set = &snapshot->sets[kind];

	rows_for_each(row, &set->rows) {
		if (!snapshot_has_visited(snapshot, row))
			row_set_remove(set, row);
	}
}

void snapshot_list_groups(struct snapshot *snapshot, enum row_kind kind)
{
	const struct row_set *parts = &snapshot->sets[row_kinds[kind].parts];
	const struct raw_column *by = row_set_find_property(parts, row_kinds[kind].by);

	rows_for_each(part, &parts->rows) {
		const struct reading *key = &by->readings.at[row_slot(&parts->rows, part)];

		if (key->state != KNOWN || !part->selected || !row_may_be_part_of(part, kind))
			continue;
		if (by->spec->unit == UNIT_TEXT)
			snapshot_visit_named(snapshot, kind, key->text);
		else
			snapshot_visit(snapshot, kind, key->raw);
	}
	snapshot_remove_unvisited(snapshot, kind);
}

void snapshot_begin(struct snapshot *snapshot, const struct request *request)
{
	uint64_t now = now_ns();

	snapshot->interval_ns = snapshot->number++ ? now - snapshot->time_ns : 0;
	snapshot->time_ns = now;
	snapshot->wall_time_ns = clock_ns(CLOCK_REALTIME);
	snapshot->is_poor_baseline = false;

	row_kinds_for_each(kind) {
		struct row_set *set = &snapshot->sets[kind];

		rows_begin_sample(&set->rows);
		if (row_kind_is(kind, KIND_SINGLE))
			snapshot_visit(snapshot, kind, 0);
		else if (!set->wanted && set->rows.slot_by_id.count)
			snapshot_remove_unvisited(snapshot, kind);
		/* An interval's notes must explain the gaps in all of its samples. */
		for (size_t i = 0; !request->continues_interval && i < set->columns.len; i++)
			raw_column_drop_outdated_note(set->columns.at[i]);
	}
}

void snapshot_end(struct snapshot *snapshot)
{
	array_for_each(set, snapshot->sets) {
		set->expanded = false;
		vec_for_each(slot, &set->rows.changed) {
			struct row *row = &set->rows.slots.at[*slot];

			if (row->serial && !snapshot_has_visited(snapshot, row))
				row->interval_ns = snapshot->interval_ns;
		}
	}
}

void snapshot_free(struct snapshot *snapshot)
{
	array_for_each(set, snapshot->sets) {
		vec_for_each(column, &set->columns)
			raw_column_free(*column);
		vec_free(&set->columns);
		vec_for_each(name, &set->names)
			label_share(name, NULL);
		vec_free(&set->names);
		rows_free(&set->rows);
	}
	idmap_free(&snapshot->exited_group_by_pid);
}
