#include "ui/offer.h"

#include "engine/origin.h"
#include "ui/edit.h"
#include "ui/menu.h"

#include <ctype.h>

/* Fills an empty list if such rows can have the column, and have values for it. */
static bool compile(columns *out, struct engine *engine, enum row_kind kind, const char *name)
{
	struct column_spec spec = { COLUMN_ANY, { (char *)name, { .source = "" } } };
	AUTO_ERROR struct error ignored = { 0 };

	if (columns_add(out, engine, kind, &spec, &ignored) && out->len &&
	    !query_is_never_known(&out->at->query))
		return true;
	columns_free(out);
	return false;
}

static bool suits(const struct table *table, const char *name)
{
	columns trial = { 0 };
	bool does = compile(&trial, table->engine, table->kind, name);

	columns_free(&trial);
	return does;
}

static bool add_to_table(struct state *state, const struct menu_item *item, struct error *error)
{
	state->focus = item->number;
	return edit_add_column(state, item->name, error);
}

/* The item's name is system(NAME). The new metric's is system_NAME. */
static bool add_machines(struct state *state, const struct menu_item *item, struct error *error)
{
	AUTO_BUFFER struct buffer definition = { 0 };

	for (const char *letter = item->name; letter[1]; letter++)
		buffer_putc(&definition, isalnum((unsigned char)*letter) ? *letter : '_');
	buffer_printf(&definition, "=%s", item->name);
	return edit_add_expression(state, definition.data, error);
}

static void offer_counterparts(struct menu *menu, const struct state *state,
			       const struct column *wanted)
{
	const struct table *table = state_grid(state)->table;
	AUTO_STRINGS strings names = { 0 };

	vec_for_each(need, &wanted->query.needs)
		event_list_counterparts(need->event, &names);
	vec_for_each(name, &names) {
		columns trial = { 0 };

		if (compile(&trial, state->engine, table->kind, *name))
			menu_add(menu, (struct menu_item){ *name, (char *)trial.at->description,
							   add_to_table, state->focus });
		columns_free(&trial);
	}
}

static void open_menu(struct state *state, const char *name, const struct column *of_machine)
{
	AUTO_FREE char *title = xasprintf("%s has no value for %s. Add one of these?", name,
					  table_label(state_grid(state)->table));
	AUTO_FREE char *whole = xasprintf("system(%s)", name);
	struct menu *menu = menu_open(state, title);

	offer_counterparts(menu, state, of_machine);
	menu_add(menu,
		 (struct menu_item){ whole, "The whole machine's, in every row", add_machines });
	for (size_t i = 0; i < state->grids.len; i++) {
		const struct table *table = state->grids.at[i].table;
		AUTO_FREE char *where = xasprintf("In the table of %s", table_label(table));

		if (suits(table, name))
			menu_add(menu, (struct menu_item){ (char *)name, where, add_to_table, i });
	}
}

bool offer_add_column(struct state *state, const char *name, struct error *error)
{
	columns of_machine = { 0 };

	if (suits(state_grid(state)->table, name) ||
	    !compile(&of_machine, state->engine, ROWS_MACHINE, name) || of_machine.len > 1) {
		columns_free(&of_machine);
		return edit_add_column(state, name, error);
	}
	open_menu(state, name, of_machine.at);
	columns_free(&of_machine);
	return true;
}
