#include "ui/help.h"

#include "ui/dialog.h"
#include "ui/stacked_bar.h"
#include "view/notes.h"

#include <limits.h>

#define TEXT_INDENT 17
#define MAX_NAMES 32

/* Adds a text under a label, broken at spaces to fit the screen. */
static void add_wrapped(strings *lines, const char *label, const char *text)
{
	AUTO_STRINGS strings words = { 0 };
	struct buffer line = { 0 };
	int indent = *label ? TEXT_INDENT - 1 : 1;

	strings_split(&words, text, " \n");
	buffer_printf(&line, "  %s%*s", label, MAX(indent - 2 - (int)text_width(label), 0), "");
	vec_for_each(word, &words) {
		if (word > words.at &&
		    text_width(line.data) + 1 + text_width(*word) > (size_t)COLS) {
			vec_push(lines, buffer_take(&line));
			buffer_repeat(&line, ' ', indent + 2 * !*label);
		}
		buffer_printf(&line, "%s%s", word > words.at || *label ? " " : "", *word);
	}
	vec_push(lines, buffer_take(&line));
}

static void add_heading(strings *lines, const char *heading)
{
	if (lines->len)
		strings_add(lines, "");
	strings_add(lines, heading);
}

/* What a formula's events are differs from one processor to the next. */
static void describe_formula(strings *lines, const struct column *column)
{
	AUTO_FREE char *formula = xasprintf("= %s", column->metric->formula.text);

	add_wrapped(lines, " ", formula);
	vec_for_each(need, &column->query.needs) {
		const struct event_spec *spec = need->event->spec;
		AUTO_FREE char *meaning = NULL;

		if (!(spec->flags & EVENT_SHARES_PMU) || !spec->description)
			continue;
		meaning = xasprintf("%s: %s", spec->name, spec->description);
		add_wrapped(lines, " ", meaning);
	}
}

static void describe_columns(strings *lines, const struct table *table)
{
	AUTO_FREE char *heading = xasprintf("Columns of %s", table_label(table));

	add_heading(lines, heading);
	vec_for_each(column, &table->columns) {
		AUTO_FREE char *meaning = NULL;

		if (!column_is_shown(column))
			continue;
		meaning = column->bar_of ? stacked_bar_legend(table, column) :
					   xasprintf("%s: %s", column->name,
						     column->description ?: "no description");
		add_wrapped(lines, column->title, meaning);
		if (column->metric && !column->bar_of)
			describe_formula(lines, column);
	}
}

/* Each figure is an event or a metric, and its name is what a log or an expression needs. */
static void describe_figures(strings *lines, const char *heading,
			     const struct figure_table *figures)
{
	if (figures->figures.len)
		add_heading(lines, heading);
	vec_for_each(figure, &figures->figures) {
		const struct column *column =
			&figures->table->columns.at[figure - figures->figures.at];
		AUTO_FREE char *meaning =
			xasprintf("%s: %s", column->name, column->description ?: "no description");

		add_wrapped(lines, *figure->label.text ? figure->label.text : " ", meaning);
	}
}

static void describe_notes(strings *lines, const struct state *state)
{
	AUTO_REASONS reasons all = { 0 };

	state_add_notes(state, NOTES_OF_HELP, &all);
	if (all.len)
		add_heading(lines, "Notes: why values or columns are missing");
	vec_for_each(reason, &all) {
		AUTO_FREE char *note = reason_describe(reason, MAX_NAMES);

		add_wrapped(lines, "", note);
	}
}

static void describe_panes(strings *lines, const struct state *state)
{
	add_heading(lines, "Panes");
	vec_for_each(tab, &state->tabs) {
		const struct pane *pane = tab->choice.pane;
		AUTO_FREE char *label =
			xasprintf("%c %s", panes_key_for(state->panes, pane) ?: ' ', pane->name);

		add_wrapped(lines, label, pane->description ?: "no description");
	}
}

/* A line that does not begin with a space is a heading. */
static void write_page(strings *lines, const strings *keys, const struct state *state)
{
	describe_notes(lines, state);
	vec_for_each(line, keys)
		(**line == ' ' ? strings_add : add_heading)(lines, *line);
	describe_panes(lines, state);
	add_heading(lines, "Marks");
	add_wrapped(lines, "-", "unknown, which is not the same as 0");
	add_wrapped(lines, "~12", "an estimate");
	add_wrapped(lines, "12+", "a sum that lacks some of its rows");
	add_wrapped(lines, "12*", "read in an earlier refresh");
	add_wrapped(lines, "12(50%)", "counted for this share of the time, and scaled up");
	vec_for_each(table, &state->view->tables)
		describe_columns(lines, *table);
	describe_figures(lines, "Figures above the tables", &state->view->summary);
	describe_figures(lines, "The header; evtop -P host logs it", &state->header);
}

struct help {
	struct dialog dialog;
	strings keys;
	size_t scroll;
};

static void help_draw(struct dialog *dialog, struct state *state)
{
	struct help *help = (struct help *)dialog;
	AUTO_STRINGS strings lines = { 0 };
	size_t height = MAX(LINES - 1, 1);

	write_page(&lines, &help->keys, state);
	help->scroll = MIN(help->scroll, lines.len > height ? lines.len - height : 0);
	for (size_t y = 0; y < height && help->scroll + y < lines.len; y++) {
		const char *line = lines.at[help->scroll + y];
		struct pen pen = pen_at_line((int)y);

		pen_text(&pen, *line == ' ' ? STYLE_PLAIN : STYLE_STRONG, line);
	}
	dialog_draw_footer(" Help: Up, Down and Space scroll; any other key goes back");
}

static bool help_take_key(struct dialog *dialog, struct state *state, int key)
{
	/* Drawing stops the scroll at the last page. */
	return key_move_in_list(&((struct help *)dialog)->scroll, INT_MAX,
				key == ' ' ? KEY_NPAGE : key);
}

static void help_release(struct dialog *dialog, struct state *state)
{
	strings_free(&((struct help *)dialog)->keys);
}

void help_open(struct state *state, strings keys)
{
	static const struct dialog_ops ops = { true, help_draw, help_take_key, help_release };
	struct help *help = dialog_open(state, sizeof(*help), &ops);

	help->keys = keys;
}
