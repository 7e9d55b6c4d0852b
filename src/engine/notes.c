#include "engine/notes.h"

bool table_has_failed(const struct table *table)
{
	bool measures = false;

	vec_for_each(column, &table->columns) {
		if (column->is_property)
			continue;
		if (!query_has_failed(&column->query, table->engine))
			return false;
		measures = true;
	}
	return measures;
}

struct reasons {
	strings reasons;
	VEC(strings) subjects; /* by reason */
};

static void add_reasons(struct reasons *all, const struct table *table, const struct query *query,
			const char *subject)
{
	AUTO_STRINGS strings own = { 0 };

	query_add_notes(query, table->engine, &own);
	vec_for_each(reason, &own) {
		size_t i = 0;

		strings_add_once(&all->reasons, *reason);
		while (strcmp(all->reasons.at[i], *reason) != 0)
			i++;
		vec_grow(&all->subjects, i + 1);
		strings_add_once(&all->subjects.at[i], subject);
	}
}

void table_add_notes(const struct table *table, bool use_titles, strings *notes)
{
	struct reasons all = { 0 };

	vec_for_each(column, &table->columns)
		add_reasons(&all, table, &column->query, use_titles ? column->title : column->name);
	vec_for_each(filter, &table->filters)
		add_reasons(&all, table, filter, "the filter");
	for (size_t i = 0; i < all.subjects.len; i++) {
		AUTO_FREE char *subjects = strings_join(&all.subjects.at[i], ", ");
		AUTO_FREE char *note = xasprintf("%s: %s", subjects, all.reasons.at[i]);

		strings_add_once(notes, note);
		strings_free(&all.subjects.at[i]);
	}
	if (table_rows(table)->incomplete)
		strings_add_once(notes, table_rows(table)->incomplete);
	strings_free(&all.reasons);
	vec_free(&all.subjects);
}
