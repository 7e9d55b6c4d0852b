#include "output/namesakes.h"

void namesakes_update(namesakes *all, const struct table *table, const strings *names)
{
	const struct rows *rows = table_rows(table);
	struct idmap taken = { 0 };

	vec_grow(all, rows->slots.len);
	for (size_t position = 0; position < table->order.len; position++) {
		struct namesake *known = &all->at[table_slot(table, position)];
		struct namesake now = { .serial = table_row(table, position)->serial,
					.name_id = id_of_text(names->at[position]) };

		if (known->serial != now.serial || known->name_id != now.name_id)
			*known = now;
	}
	rows_for_each(row, rows) {
		const struct namesake *known = &all->at[row_slot(rows, row)];

		if (known->serial == row->serial && known->number)
			idmap_put(&taken, known->name_id + known->number, 0);
	}
	for (size_t position = 0; position < table->order.len; position++) {
		struct namesake *known = &all->at[table_slot(table, position)];

		if (known->number)
			continue;
		do
			known->number++;
		while (idmap_get(&taken, known->name_id + known->number) != NO_INDEX);
		idmap_put(&taken, known->name_id + known->number, 0);
	}
	idmap_free(&taken);
}
