#include "ui/browser.h"

#include "ui/dialog.h"
#include "ui/offer.h"
#include "ui/terminal.h"
#include "view/cell.h"

#define NAME_WIDTH 30
#define KIND_WIDTH 8
#define PREVIEW_LINES 3

struct item {
	const char *kind;
	char *name;
	const char *description; /* NULL until an event has been looked up */
};

struct browser {
	struct dialog dialog;
	VEC(struct item) items;
	VEC(struct item *) matches;
	bool has_tracepoints;
	struct buffer query;
	size_t cursor;
	/* The system's row of the item under the cursor. It is being measured. */
	struct table *preview;
	struct error error;
};

static void add_item(struct browser *browser, const char *kind, const char *name,
		     const char *description)
{
	vec_push(&browser->items, (struct item){ kind, xstrdup(name), description });
}

static void add_events(struct browser *browser, const struct engine *engine, const strings *names)
{
	vec_for_each(name, names) {
		const struct event *event = events_find(&engine->events, *name);

		add_item(browser, "event", *name, event ? event->spec->description : NULL);
	}
}

static void add_everything(struct browser *browser, const struct engine *engine,
			   const struct panes *panes)
{
	AUTO_STRINGS strings events = { 0 };
	AUTO_NAMES struct names groups = { 0 };

	vec_for_each(metric, &engine->catalogue.metrics) {
		if (catalogue_is_current(&engine->catalogue, *metric))
			add_item(browser, "metric", (*metric)->name,
				 (*metric)->description ?: (*metric)->formula.text);
	}
	events_enumerate(&engine->events, &events);
	add_events(browser, engine, &events);
	vec_for_each(group, &panes->groups)
		add_item(browser, "group", (*group)->name, (*group)->description ?: "");
	catalogue_list_groups(&engine->catalogue, &groups);
	vec_for_each(group, &groups.list)
		add_item(browser, "group", *group, "A group of metrics");
}

static struct item *chosen(const struct browser *browser)
{
	return browser->cursor < browser->matches.len ? browser->matches.at[browser->cursor] : NULL;
}

static void start_preview(struct browser *browser, struct state *state)
{
	struct item *item = chosen(browser);
	AUTO_ERROR struct error ignored = { 0 };
	columns list = { 0 };

	table_free(browser->preview);
	browser->preview = NULL;
	if (!item || strcmp(item->kind, "group") == 0 ||
	    !columns_add(&list, state->engine, ROWS_SYSTEM,
			 &(struct column_spec){ COLUMN_ANY, { item->name, { .source = "" } } },
			 &ignored)) {
		columns_free(&list);
		return;
	}
	browser->preview = table_new(state->engine, "preview", ROWS_SYSTEM, &list);
	item->description = item->description ?: browser->preview->columns.at[0].description;
	table_watch(browser->preview);
	state->needs_baseline = true;
}

/* Names that match come before descriptions that do. */
static void search(struct browser *browser, struct state *state)
{
	const char *query = buffer_text(&browser->query);

	/* There are thousands of tracepoints, so only a colon asks for them. */
	if (strchr(query, ':') && !browser->has_tracepoints) {
		AUTO_STRINGS strings names = { 0 };

		events_expand(&state->engine->events, "*:*", &names);
		add_events(browser, state->engine, &names);
		browser->has_tracepoints = true;
	}
	browser->matches.len = browser->cursor = 0;
	vec_for_each(item, &browser->items) {
		if (text_contains(item->name, query))
			vec_push(&browser->matches, item);
	}
	vec_for_each(item, &browser->items) {
		if (!text_contains(item->name, query) && item->description &&
		    text_contains(item->description, query))
			vec_push(&browser->matches, item);
	}
}

static void draw_item(struct pen pen, const struct item *item, enum style style)
{
	pen_text(&pen, style, item->name);
	pen_pad(&pen, style, MAX(NAME_WIDTH, pen.x + 1));
	pen_text(&pen, style == STYLE_PLAIN ? STYLE_LABEL : style, item->kind);
	pen_pad(&pen, style, pen.x + KIND_WIDTH - (int)strlen(item->kind));
	pen_text(&pen, style, item->description ?: "");
	pen_pad(&pen, style, COLS);
}

static void draw_preview(const struct browser *browser)
{
	const struct table *preview = browser->preview;
	struct pen pen = pen_at_line(LINES - PREVIEW_LINES);
	AUTO_STRINGS strings notes = { 0 };

	if (preview && preview->order.len) {
		const struct column *column = preview->columns.at;

		pen_text(&pen, STYLE_LABEL, "Now, for the system: ");
		pen_text(&pen, STYLE_STRONG,
			 cell_format(table_cell(preview, column, 0), column->unit).text);
		pen_text(&pen, STYLE_PLAIN, column->metric ? "   = " : "");
		pen_first_line(&pen, STYLE_PLAIN,
			       column->metric ? column->metric->formula.text : "");
		query_add_notes(&column->query, preview->frame, &notes);
	}
	pen = pen_at_line(LINES - PREVIEW_LINES + 1);
	if (browser->error.message)
		pen_first_line(&pen, STYLE_ALARM, browser->error.message);
	else if (notes.len)
		pen_text(&pen, STYLE_NOTE, notes.at[0]);
}

static void browser_draw(struct dialog *dialog, struct state *state)
{
	const struct browser *browser = (struct browser *)dialog;
	size_t height = MAX(LINES - 2 - PREVIEW_LINES, 1),
	       first = browser->cursor / height * height;
	struct pen pen = pen_at_line(0);

	pen_text(&pen, STYLE_STRONG, "Events, metrics and groups. Search: ");
	pen_typed_text(&pen, buffer_text(&browser->query));
	for (size_t i = first; i < MIN(first + height, browser->matches.len); i++)
		draw_item(pen_at_line(1 + (int)(i - first)), browser->matches.at[i],
			  i == browser->cursor ? STYLE_CURSOR : STYLE_PLAIN);
	draw_preview(browser);
	dialog_draw_footer(
		" Type to search; a colon finds tracepoints   Enter add as a column   Esc back");
}

static void browser_edited(struct dialog *dialog, struct state *state)
{
	struct browser *browser = (struct browser *)dialog;

	error_clear(&browser->error);
	dialog_check_length(dialog, &browser->error);
	search(browser, state);
	start_preview(browser, state);
}

static bool browser_take_key(struct dialog *dialog, struct state *state, int key)
{
	struct browser *browser = (struct browser *)dialog;

	error_clear(&browser->error);
	if (key_is_enter(key) && chosen(browser))
		return !offer_add_column(state, chosen(browser)->name, &browser->error);
	if (!key_move_in_list(&browser->cursor, browser->matches.len, key))
		return key != KEY_ESCAPE;
	start_preview(browser, state);
	return true;
}

static void browser_release(struct dialog *dialog, struct state *state)
{
	struct browser *browser = (struct browser *)dialog;

	table_free(browser->preview);
	vec_for_each(item, &browser->items)
		free(item->name);
	vec_free(&browser->items);
	vec_free(&browser->matches);
	buffer_free(&browser->query);
	error_clear(&browser->error);
}

void browser_open(struct state *state, int unused)
{
	static const struct dialog_ops ops = { true, browser_draw, browser_take_key,
					       browser_release, .edited = browser_edited };
	struct browser *browser = dialog_open(state, sizeof(*browser), &ops);

	browser->dialog.typed = &browser->query;
	add_everything(browser, state->engine, state->panes);
	browser_edited(&browser->dialog, state);
}
