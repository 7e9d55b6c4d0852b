/* A short list to choose from, over the bottom of the page. */
#pragma once

#include "ui/dialog.h"

struct menu_item {
	char *name, *description;
	/* Returns false, with the error set, to leave the menu open. */
	bool (*choose)(struct state *state, const struct menu_item *item, struct error *error);
	size_t number; /* for `choose` */
};

struct menu {
	struct dialog dialog;
	char *title;
	VEC(struct menu_item) items;
	size_t cursor;
	struct error error;
};

struct menu *menu_open(struct state *state, const char *title);
/* Copies the item's texts. */
void menu_add(struct menu *menu, struct menu_item item);
