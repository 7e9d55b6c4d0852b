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

/* On the screen a name goes with its table's. A figure's title can be that too. */
static struct reason *add_reason(reasons *all, const char *text, const struct table *table,
				 enum note_scope scope, const char *name)
{
	const char *label = scope == NOTES_OF_LOG ? NULL : table_label(table);

	return reasons_add(all, text, label,
			   label && name && strcmp(name, label) == 0 ? NULL : name);
}

static void add_notes_of_query(reasons *all, const struct table *table, const struct query *query,
			       enum note_scope scope, const char *name)
{
	AUTO_STRINGS strings own = { 0 };

	query_add_notes(query, table->frame, &own);
	if (query_is_never_known(query))
		vec_push(&own,
			 xasprintf("no value on these %s rows; for the whole machine's, use -a "
				   "alone, or system() in an expression",
				   row_kind_name(table->kind)));
	vec_for_each(text, &own)
		add_reason(all, *text, table, scope, name);
}

static bool is_in_scope(const struct column *column, enum note_scope scope)
{
	if (scope == NOTES_OF_LOG)
		return true;
	if (column->keys_only || column_is_picture(column))
		return false;
	return scope == NOTES_OF_HELP || (!column->is_left_off && !column->is_out_of_view);
}

void table_add_notes(const struct table *table, enum note_scope scope, reasons *all)
{
	const char *filter = scope == NOTES_OF_LOG ? "the filter" : NULL;

	vec_for_each(column, &table->columns) {
		if (is_in_scope(column, scope))
			add_notes_of_query(all, table, &column->query, scope,
					   scope == NOTES_OF_LOG ? column->name : column->title);
	}
	vec_for_each(query, &table->filters)
		add_notes_of_query(all, table, query, scope, filter);
	vec_for_each(query, &table->exclusions)
		add_notes_of_query(all, table, query, scope, filter);
	if (table->filter_gave_up)
		add_reason(all, value_state_reason(UNKNOWN_TOO_COSTLY), table, scope, filter)
			->must_stay = true;
	if (table_rows(table)->incomplete)
		add_reason(all, table_rows(table)->incomplete, table, scope, NULL)->must_stay =
			true;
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
				   size_t from, size_t to, enum note_scope scope)
{
	unsigned int states = 0;

	for (size_t position = from; position < MIN(to, table->order.len); position++) {
		const struct row *row = table_row(table, position);
		enum value_state state = table_cell(table, column, position).state;

		/* That a task has just begun or ended is not worth a line of the screen. */
		if (scope != NOTES_OF_SCREEN ||
		    !(row->exits || (row->newborn && state == UNKNOWN_YET)))
			states |= BIT(state);
	}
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

static void add_general_reasons(reasons *all, const struct table *table,
				const struct column *column, unsigned int states,
				enum note_scope scope)
{
	for (enum value_state state = 0; state < VALUE_STATES; state++) {
		if (states & BIT(state))
			add_reason(all, reason_for(column, state), table, scope,
				   scope == NOTES_OF_LOG ? column->name : column->title);
	}
}

static void explain_shown(const struct table *table, enum note_scope scope, bool with_notes,
			  reasons *all)
{
	vec_for_each(column, &table->columns) {
		unsigned int states = is_in_scope(column, NOTES_OF_SCREEN) ?
					      unknown_states(table, column, table->shown_from,
							     table->shown_to, scope) :
					      0;
		unsigned int noted = states ? states & states_with_notes(table, &column->query) : 0;

		if (noted && with_notes)
			add_notes_of_query(all, table, &column->query, NOTES_OF_SCREEN,
					   column->title);
		if (!column->is_property || !table->only_serial)
			add_general_reasons(all, table, column, states & ~noted, NOTES_OF_SCREEN);
	}
}

void table_explain_shown(const struct table *table, enum note_scope scope, reasons *all)
{
	explain_shown(table, scope, false, all);
}

void table_explain_in_full(const struct table *table, reasons *all)
{
	explain_shown(table, NOTES_OF_HELP, true, all);
}

void table_explain_logged(const struct table *table, struct idmap *told, reasons *all)
{
	vec_for_each(column, &table->columns) {
		uint64_t id = id_of_text(column->name);
		uint32_t before = idmap_get(told, id) == NO_INDEX ? 0 : idmap_get(told, id);
		unsigned int states =
			unknown_states(table, column, 0, SIZE_MAX, NOTES_OF_LOG) & ~before;

		states &= states ? ~states_with_notes(table, &column->query) : 0;
		add_general_reasons(all, table, column, states, NOTES_OF_LOG);
		idmap_put(told, id, before | states);
	}
}
