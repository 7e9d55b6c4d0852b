#include "ui/menu.h"

#define GAP 2

struct window {
	int top, title_lines; /* the items follow the title */
	size_t first, count; /* of the items in view */
};

static struct window place(const struct menu *menu, strings *title)
{
	struct window window;

	text_wrap(title, menu->error.message ?: menu->title, COLS);
	window.title_lines = (int)title->len;
	window.count = MIN(menu->items.len, (size_t)MAX(LINES - 1 - window.title_lines, 1));
	window.first = menu->cursor < window.count ? 0 : menu->cursor + 1 - window.count;
	window.top = LINES - 1 - (int)window.count - window.title_lines;
	return window;
}

static void draw_line(int y, enum style style, const char *name, int name_width, const char *rest)
{
	struct pen pen = pen_at_line(y);

	pen_clear(&pen);
	pen_text(&pen, style == STYLE_PLAIN ? STYLE_STRONG : style, name);
	pen_pad(&pen, style, name_width + GAP);
	pen_text(&pen, style, rest);
	pen_pad(&pen, style, COLS);
}

static void menu_draw(struct dialog *dialog, struct state *state)
{
	const struct menu *menu = (struct menu *)dialog;
	AUTO_STRINGS strings title = { 0 };
	struct window window = place(menu, &title);
	int y = window.top, name_width = 0;

	vec_for_each(item, &menu->items)
		name_width = MAX(name_width, (int)text_width(item->name));
	vec_for_each(line, &title)
		draw_line(y++, menu->error.message ? STYLE_ALARM : STYLE_HEADING_FOCUSED, *line, 0,
			  "");
	for (size_t i = window.first; i < window.first + window.count; i++)
		draw_line(y++, i == menu->cursor ? STYLE_CURSOR : STYLE_PLAIN,
			  menu->items.at[i].name, name_width, menu->items.at[i].description);
	dialog_draw_footer(state->message ?: " Up Down move   Enter choose   Esc back");
}

static bool menu_take_key(struct dialog *dialog, struct state *state, int key)
{
	struct menu *menu = (struct menu *)dialog;
	const struct menu_item *item = &menu->items.at[menu->cursor];

	error_clear(&menu->error);
	if (key_is_enter(key))
		return !item->choose(state, item, &menu->error);
	if (key == KEY_ESCAPE || key == 'q')
		return false;
	if (!key_move_in_list(&menu->cursor, menu->items.len, key))
		state_refuse_key(state, key);
	return true;
}

static void menu_take_click(struct dialog *dialog, struct state *state, const MEVENT *click)
{
	struct menu *menu = (struct menu *)dialog;
	AUTO_STRINGS strings title = { 0 };
	struct window window = place(menu, &title);
	int line = click->y - window.top - window.title_lines;
	bool is_on_item = line >= 0 && line < (int)window.count;

	if (!(click->bstate & BUTTON1_PRESSED)) {
		dialog_take_key(state, click->bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN);
		return;
	}
	menu->cursor = is_on_item ? window.first + line : menu->cursor;
	dialog_take_key(state, is_on_item ? '\r' : KEY_ESCAPE);
}

static void menu_release(struct dialog *dialog, struct state *state)
{
	struct menu *menu = (struct menu *)dialog;

	vec_for_each(item, &menu->items) {
		free(item->name);
		free(item->description);
	}
	vec_free(&menu->items);
	free(menu->title);
	error_clear(&menu->error);
}

struct menu *menu_open(struct state *state, const char *title)
{
	static const struct dialog_ops ops = { false, menu_draw, menu_take_key, menu_release,
					       .take_click = menu_take_click };
	struct menu *menu = dialog_open(state, sizeof(*menu), &ops);

	menu->title = xstrdup(title);
	return menu;
}

void menu_add(struct menu *menu, struct menu_item item)
{
	item.name = xstrdup(item.name);
	item.description = xstrdup(item.description ?: "");
	vec_push(&menu->items, item);
}
