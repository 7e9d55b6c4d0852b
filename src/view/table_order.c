/* Which rows a table has, and in what order. */
#include "base/paths.h"
#include "base/sort.h"
#include "view/table.h"

#include <stdio.h>

#define ABOVE_ANY_PID (UINT64_C(1) << 32)

bool table_row_contains(const struct table *table, uint32_t slot, const char *search_text)
{
	vec_for_each(column, &table->columns) {
		char id[32];
		struct value value = column->unit == UNIT_TEXT || column->is_key ?
					     table_evaluate(table, column, slot) :
					     value_unknown(UNKNOWN_INAPPLICABLE);

		if (value.state != KNOWN)
			continue;
		if (column->unit != UNIT_TEXT)
			snprintf(id, sizeof(id), "%.0f", value.number);
		if (text_contains(column->unit == UNIT_TEXT ? value.text : id, search_text))
			return true;
	}
	return false;
}

/* Only counts are left of a process that has ended, so a table of levels has no place for it. */
static bool shows_counts_of(const struct table *table, uint32_t slot)
{
	vec_for_each(column, &table->columns) {
		vec_for_each(need, &column->query.needs) {
			if (need->kind == table->kind && event_is_of_interval(need->event) &&
			    !event_is_duration(need->event) &&
			    frame_value(table->frame, *need, slot).state == KNOWN)
				return true;
		}
	}
	return false;
}

static bool is_within(const struct table *table, uint32_t slot)
{
	struct value own = query_evaluate(&table->within.by, table->frame, slot);

	if (own.state != KNOWN)
		return false;
	return row_kind_is(table->within.kind, KIND_NESTED) ?
		       path_is_within(own.text, table->within.name) :
		       strcmp(own.text, table->within.name) == 0;
}

static bool passes_filters(struct table *table, const struct row *row)
{
	const struct rows *rows = table_rows(table);
	uint32_t slot = row_slot(rows, row);

	if (!row->selected || (table->only_ran && !row->ran) ||
	    (table->only_serial && row->serial != table->only_serial) ||
	    (table->within.name && !is_within(table, slot)) ||
	    (row->ended && !shows_counts_of(table, slot)) ||
	    (table->search_text && !table_row_contains(table, slot, table->search_text)))
		return false;
	vec_for_each(filter, &table->filters) {
		struct value verdict = query_evaluate(filter, table->frame, slot);

		table->filter_gave_up |= verdict.state == UNKNOWN_TOO_COSTLY;
		if (!value_is_true(verdict))
			return false;
	}
	vec_for_each(exclusion, &table->exclusions) {
		struct value verdict = query_evaluate(exclusion, table->frame, slot);

		if (value_is_true(verdict) || verdict.state == UNKNOWN_YET)
			return false;
	}
	return true;
}

/* Unknown values come last in either direction. */
static int compare_rows(const void *first, const void *second, void *context)
{
	const struct ranked_row *a = first, *b = second;
	const struct table *table = context;
	int order = COMPARE(b->key.state == KNOWN, a->key.state == KNOWN);

	if (!order && table->sort_column != NO_INDEX) {
		order = table->columns.at[table->sort_column].unit == UNIT_TEXT &&
					a->key.state == KNOWN ?
				strverscmp(a->key.text, b->key.text) :
				COMPARE(a->key.number, b->key.number);
		order = table->ascending ? order : -order;
	}
	if (!order && a->group_name && b->group_name)
		order = strcmp(a->group_name, b->group_name);
	return order ?: COMPARE(a->tiebreak, b->tiebreak);
}

/* An unknown size borrows the number of the next that is known, as PSS does from RES. */
static struct value sort_key(const struct table *table, uint32_t slot)
{
	const struct column *column = &table->columns.at[table->sort_column];
	struct value key = table_evaluate(table, column, slot);

	if (key.state == KNOWN)
		return key;
	key.number = 0;
	for (const struct column *next = column + 1;
	     column->unit == UNIT_BYTES && next <= vec_last(&table->columns); next++) {
		struct value size =
			next->unit == UNIT_BYTES ? table_evaluate(table, next, slot) : key;

		if (size.state == KNOWN)
			return (struct value){ .number = size.number, .state = key.state };
	}
	return key;
}

/* Adds the row to the order if it passes. `key` is the column of its kind's first key, or NULL. */
static void rank(struct table *table, const struct row *row, const struct column *key)
{
	/* The id of a row that has a name is only a hash. */
	bool is_named = key && key->unit == UNIT_TEXT;
	struct ranked_row ranked = {
		.tiebreak = is_named ? row->serial : row->id,
		.slot = row_slot(table_rows(table), row),
	};

	if (!row->serial || !passes_filters(table, row))
		return;
	if (table->has_programs_first && row->is_kernel_thread)
		ranked.tiebreak += ABOVE_ANY_PID;
	if (table->sort_column != NO_INDEX)
		ranked.key = sort_key(table, ranked.slot);
	/* A group's serial says when evtop first saw it, which depends on where a replay began. */
	if (is_named && row_kind_is(table->kind, KIND_GROUP | KIND_NESTED))
		ranked.group_name = table_evaluate(table, key, ranked.slot).text;
	vec_push(&table->order, ranked);
}

static const struct column *first_key(const struct table *table)
{
	return columns_find_event(&table->columns, row_kinds[table->kind].keys[0] ?: "");
}

static void sort(struct table *table, size_t known_sorted)
{
	/* Slots mostly follow ids, and most rows tie. */
	sort_mostly_sorted(table->order.at, table->order.len, known_sorted,
			   sizeof(*table->order.at), compare_rows, table);
	table->ranked = table->order.len;
	if (table->top)
		table->order.len = MIN(table->order.len, table->top);
	if (table->tree)
		tree_arrange(table->tree, &table->order, table->frame);
}

void table_update(struct table *table)
{
	const struct column *key = first_key(table);

	table->order.len = 0;
	table->filter_gave_up = false;
	rows_for_each(row, table_rows(table))
		rank(table, row, key);
	sort(table, 0);
}

/* Whether a row that has not changed is sure to pass the filters and to sort as it did before. */
static bool idle_rows_keep_their_rank(const struct table *table)
{
	size_t sorted = table->sort_column;

	vec_for_each(filter, &table->filters) {
		if (!filter->is_constant_when_idle)
			return false;
	}
	vec_for_each(exclusion, &table->exclusions) {
		if (!exclusion->is_constant_when_idle)
			return false;
	}
	for (size_t i = sorted; i < table->columns.len; i++) {
		const struct column *column = &table->columns.at[i];
		bool can_be_key = i == sorted || (column->unit == UNIT_BYTES &&
						  table->columns.at[sorted].unit == UNIT_BYTES);

		if (can_be_key && !column->query.is_constant_when_idle)
			return false;
	}
	return !table->tree && !table->search_text && !table->filter_gave_up;
}

void table_follow(struct table *table)
{
	const struct rows *rows = table_rows(table);
	const struct column *key = first_key(table);
	size_t kept = 0;

	if (rows->changed.len == rows->slots.len || !idle_rows_keep_their_rank(table)) {
		table_update(table);
		return;
	}
	for (size_t i = 0; i < table->ranked; i++) {
		if (!rows->slots.at[table->order.at[i].slot].changed)
			table->order.at[kept++] = table->order.at[i];
	}
	table->order.len = kept;
	vec_for_each(slot, &rows->changed)
		rank(table, &rows->slots.at[*slot], key);
	sort(table, kept);
}

/* NO_INDEX unless more rows lack their key for good than have it. */
static size_t first_lacking_sort_key(const struct table *table)
{
	size_t known = 0, lacking = 0, first = NO_INDEX;

	for (size_t position = 0; position < table->order.len; position++) {
		enum value_state state = table->order.at[position].key.state;

		known += state == KNOWN;
		if (value_state_is_lasting_failure(state) && !lacking++)
			first = position;
	}
	return lacking > known ? first : NO_INDEX;
}

bool table_prefer_known_sort(struct table *table)
{
	bool is_by_size =
		table->has_usual_sort && table->columns.at[table->sort_column].unit == UNIT_BYTES;
	size_t position = is_by_size ? first_lacking_sort_key(table) : NO_INDEX;

	for (size_t i = table->sort_column + 1; position != NO_INDEX && i < table->columns.len;
	     i++) {
		const struct column *column = &table->columns.at[i];

		if (column->unit != UNIT_BYTES ||
		    table_cell(table, column, position).state != KNOWN)
			continue;
		table->sort_column = i;
		table->has_usual_sort = false;
		table_update(table);
		return true;
	}
	return false;
}
