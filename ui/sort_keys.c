#include "ui/sort_keys.h"

#include "ui/menu.h"

static void sort(struct state *state, size_t column, bool ascending)
{
	struct grid *grid = state_grid(state);

	grid->table->sort_column = column;
	grid->table->ascending = ascending;
	grid->table->has_usual_sort = false;
	table_update(grid->table);
	grid_forget_cursor(grid);
}

/* Names and ids read best from the smallest, and measures from the largest. */
void sort_by_column(struct state *state, size_t column)
{
	sort(state, column, state_grid(state)->table->columns.at[column].is_property);
}

void sort_by_next_column(struct state *state, int direction)
{
	const struct table *table = state_grid(state)->table;
	size_t column = table->sort_column == NO_INDEX ? 0 : table->sort_column;

	do
		column = (column + table->columns.len + direction) % table->columns.len;
	while (!column_is_shown(&table->columns.at[column]));
	sort_by_column(state, column);
}

void reverse_sort(struct state *state, int unused)
{
	const struct table *table = state_grid(state)->table;

	if (table->sort_column == NO_INDEX)
		sort(state, 0, false);
	else
		sort(state, table->sort_column, !table->ascending);
}

void sort_by_first_of(struct state *state, const strings *names)
{
	const columns *list = &state_grid(state)->table->columns;
	const struct column *column = columns_find_any(list, names);

	if (column)
		sort_by_column(state, column - list->at);
	else
		state_set_message(state, "this table has no %s column", names->at[0]);
}

static bool choose_column(struct state *state, const struct menu_item *item, struct error *error)
{
	sort_by_column(state, item->number);
	return true;
}

void open_sort_menu(struct state *state, int unused)
{
	const struct table *table = state_grid(state)->table;
	AUTO_FREE char *title = xasprintf("Sort %s by", table_label(table));
	struct menu *menu = menu_open(state, title);

	for (size_t i = 0; i < table->columns.len; i++) {
		const struct column *column = &table->columns.at[i];

		if (!column_is_shown(column) || column_is_picture(column))
			continue;
		menu->cursor = i == table->sort_column ? menu->items.len : menu->cursor;
		menu_add(menu, (struct menu_item){ column->title, (char *)column->description,
						   choose_column, i });
	}
	if (menu->items.len)
		return;
	dialog_close(state);
	state_set_message(state, "this table has no column to sort by");
}
