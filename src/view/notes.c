#include "view/notes.h"

#include <limits.h>

bool table_has_failed(const struct table *table)
{
	bool measures = false;

	vec_for_each(column, &table->columns) {
		if (column->is_property)
			continue;
		if (!query_has_failed(&column->query, table->frame))
			return false;
		measures = true;
	}
	return measures;
}

/* A glob can name thousands of columns, which would bury the reason. */
#define MAX_SUBJECTS 32
/* On the screen, more than this would push the reason off the line, and go after it. */
#define MAX_LEADING_SUBJECTS 3

void reasons_add(struct reasons *all, const char *reason, const char *subject)
{
	size_t i = 0;

	strings_add_once(&all->reasons, reason);
	while (strcmp(all->reasons.at[i], reason) != 0)
		i++;
	vec_grow(&all->subjects, i + 1);
	if (!all->subjects.at[i].len || strcmp(*vec_last(&all->subjects.at[i]), subject) != 0)
		strings_add(&all->subjects.at[i], subject);
}

/* Empties `all`. */
static void write_notes(struct reasons *all, bool for_screen, const char *prefix, strings *notes)
{
	for (size_t i = 0; i < all->subjects.len; i++) {
		const strings *names = &all->subjects.at[i];
		AUTO_FREE char *subjects =
			names->len > MAX_SUBJECTS ?
				xasprintf("%s and %zu more", names->at[0], names->len - 1) :
				strings_join(names, ", ");
		AUTO_FREE char *note =
			for_screen && names->len > MAX_LEADING_SUBJECTS ?
				xasprintf("%s (%s)", all->reasons.at[i], subjects) :
				xasprintf("%s%s: %s", prefix, subjects, all->reasons.at[i]);

		strings_add_once(notes, note);
		strings_free(&all->subjects.at[i]);
	}
	strings_free(&all->reasons);
	vec_free(&all->subjects);
}

void reasons_write(struct reasons *all, const char *prefix, strings *notes)
{
	write_notes(all, false, prefix, notes);
}

static void add_notes_of_query(struct reasons *all, const struct table *table,
			       const struct query *query, const char *subject)
{
	AUTO_STRINGS strings own = { 0 };

	query_add_notes(query, table->frame, &own);
	if (query_is_never_known(query))
		vec_push(&own,
			 xasprintf("no value on these %s rows; for the whole machine's, use -a "
				   "alone, or system() in an expression",
				   row_kind_name(table->kind)));
	vec_for_each(reason, &own)
		reasons_add(all, *reason, subject);
}

void table_add_notes(const struct table *table, bool use_titles, strings *notes)
{
	struct reasons all = { 0 };

	vec_for_each(column, &table->columns) {
		if (!column->is_left_off)
			add_notes_of_query(&all, table, &column->query,
					   use_titles ? column->title : column->name);
	}
	vec_for_each(filter, &table->filters)
		add_notes_of_query(&all, table, filter, "the filter");
	if (table->filter_gave_up)
		reasons_add(&all, value_state_reason(UNKNOWN_TOO_COSTLY), "the filter");
	write_notes(&all, use_titles, "", notes);
	if (table_rows(table)->incomplete)
		strings_add_once(notes, table_rows(table)->incomplete);
}

void table_explain_left_off(const struct table *table, strings *notes)
{
	struct reasons all = { 0 };

	vec_for_each(column, &table->columns) {
		if (column->is_left_off && !column_is_picture(column))
			add_notes_of_query(&all, table, &column->query, column->title);
	}
	write_notes(&all, true, "", notes);
}

/* BIT() of each state that table_add_notes gives the reason for. */
static unsigned int states_with_notes(const struct table *table, const struct query *query)
{
	AUTO_STRINGS strings notes = { 0 };
	unsigned int states = 0;

	if (query->program->missing.len || query_is_never_known(query))
		return UINT_MAX;
	query_add_notes(query, table->frame, &notes);
	for (enum value_state state = 0; notes.len && state < VALUE_STATES; state++)
		states |= value_state_is_failure(state) ? BIT(state) : 0;
	return states;
}

/* BIT() of each reason why a cell in these positions is unknown. */
static unsigned int unknown_states(const struct table *table, const struct column *column,
				   size_t from, size_t to)
{
	unsigned int states = 0;

	for (size_t position = from; position < MIN(to, table->order.len); position++)
		states |= BIT(table_cell(table, column, position).state);
	return states & ~BIT(KNOWN);
}

static const char *reason_for(const struct column *column, enum value_state state)
{
	const char *own = column->metric ? column->metric->why_unknown : NULL;

	vec_for_each(need, &column->query.needs)
		own = own ?: (need->event->on[need->kind].spec ?: need->event->spec)->why_unknown;
	return own && (state == UNKNOWN_UNDEFINED || state == UNKNOWN_INAPPLICABLE) ?
		       own :
		       value_state_reason(state);
}

static void add_general_reasons(struct reasons *all, const struct column *column,
				unsigned int states, const char *subject)
{
	for (enum value_state state = 0; state < VALUE_STATES; state++) {
		if (states & BIT(state))
			reasons_add(all, reason_for(column, state), subject);
	}
}

void table_explain_shown(const struct table *table, bool with_notes, strings *notes)
{
	struct reasons all = { 0 };

	vec_for_each(column, &table->columns) {
		unsigned int states =
			!column_is_shown(column) || column_is_picture(column) ?
				0 :
				unknown_states(table, column, table->shown_from, table->shown_to);
		unsigned int noted = states ? states & states_with_notes(table, &column->query) : 0;

		if (noted && with_notes)
			add_notes_of_query(&all, table, &column->query, column->title);
		if (!column->is_property || !table->only_serial)
			add_general_reasons(&all, column, states & ~noted, column->title);
	}
	write_notes(&all, true, "", notes);
}

void table_explain_logged(const struct table *table, struct idmap *told, strings *notes)
{
	struct reasons all = { 0 };

	vec_for_each(column, &table->columns) {
		uint64_t id = id_of_text(column->name);
		uint32_t before = idmap_get(told, id) == NO_INDEX ? 0 : idmap_get(told, id);
		unsigned int states = unknown_states(table, column, 0, SIZE_MAX) & ~before;

		states &= states ? ~states_with_notes(table, &column->query) : 0;
		add_general_reasons(&all, column, states, column->name);
		idmap_put(told, id, before | states);
	}
	write_notes(&all, false, "", notes);
}
