#include "ui/facts.h"

#include "ui/histogram.h"
#include "view/cell.h"

#define TITLE_WIDTH 11
#define VALUE_WIDTH 9
#define NARROWEST_GRAPH 16
#define MAX_COMMAND_LINES 3
#define ONLY_ROW 0

/* Then its name may have another meaning for the user. */
static bool is_new_builtin(const struct column *column)
{
	return column->metric ? column->metric->formula.origin.is_sealed : column->event->yields;
}

static struct view *view_facts(struct facts *facts, const struct panes *panes,
			       const struct table *table, struct error *error)
{
	AUTO_FREE char *name = xasprintf(
		"details_%s", row_kind_name(row_kinds[table->kind].parent ?: table->kind));
	const struct pane *pane = panes_lookup(panes, name);
	column_specs own = { 0 };
	struct view *view;

	facts->blank = (struct pane){ .name = "details", .defined_in = panes, .rows = table->kind };
	vec_for_each(column, &table->columns) {
		if ((column->metric || column->event) && column_is_shown(column) &&
		    !column_is_picture(column))
			column_specs_add(&own, column->metric ? COLUMN_METRIC : COLUMN_EVENT,
					 column->metric ? column->metric->name :
							  column->event->spec->name,
					 (struct origin){ table->name,
							  .is_sealed = is_new_builtin(column) });
	}
	view = view_new(table->engine, pane ?: &facts->blank,
			&(struct view_options){ .rows = table->kind == ROWS_THREAD ? ROWS_THREAD :
										     ROWS_NONE,
						.columns = &own,
						.as_list = true,
						.for_screen = true },
			error);
	column_specs_free(&own);
	return view;
}

bool facts_init(struct facts *facts, const struct panes *panes, const struct table *table,
		size_t position, struct error *error)
{
	struct table *own;

	facts->view = view_facts(facts, panes, table, error);
	if (!facts->view)
		return false;
	own = facts->view->main;
	own->only_serial = table_row(table, position)->serial;
	own->shown_to = ONLY_ROW + 1;
	facts->sparklines = xcalloc(own->columns.len, sizeof(*facts->sparklines));
	view_watch(facts->view);
	return true;
}

void facts_free(struct facts *facts)
{
	view_free(facts->view);
	free(facts->sparklines);
}

bool facts_have_row(const struct facts *facts)
{
	return facts->view->main->order.len;
}

static bool has_graph(const struct column *column)
{
	return !column->is_property && !column_is_bucket(column);
}

void facts_record(struct facts *facts)
{
	const struct table *table = facts->view->main;

	for (size_t i = 0; i < table->columns.len; i++) {
		if (has_graph(&table->columns.at[i]))
			sparkline_add(&facts->sparklines[i], table->only_serial,
				      table_cell(table, &table->columns.at[i], ONLY_ROW));
	}
}

void facts_forget(struct facts *facts)
{
	memset(facts->sparklines, 0, facts->view->main->columns.len * sizeof(*facts->sparklines));
}

static bool is_command(const struct column *column)
{
	return strcmp(column->name, "command") == 0;
}

/* Returns the next free line. */
static int draw_names(const struct table *table)
{
	struct pen pen = pen_at_line(0);

	vec_for_each(column, &table->columns) {
		struct value value = table_cell(table, column, ONLY_ROW);
		struct cell cell =
			cell_format(column->unit == UNIT_TEXT ? value_unknown(UNKNOWN_YET) : value,
				    column->unit);
		const char *text =
			column->unit == UNIT_TEXT && value.state == KNOWN ? value.text : cell.text;
		AUTO_FREE char *shortened = NULL;

		if (!column->is_property || is_command(column) || value.state == UNKNOWN_NO_LIMIT ||
		    value.state == UNKNOWN_INAPPLICABLE || !*text)
			continue;
		if (pen.x &&
		    text_width(column->name) + 1 + text_width(text) > (size_t)pen_room(&pen))
			pen = pen_at_line(pen.y + 1);
		pen_text(&pen, STYLE_LABEL, column->name);
		pen.x++;
		shortened = column_is_path(column) ? text_keep_end(text, pen_room(&pen)) : NULL;
		if (!pen_whole(&pen, STYLE_STRONG, text) && column->unit == UNIT_TEXT)
			pen_text(&pen, STYLE_STRONG, shortened ?: text);
		pen.x += 2;
	}
	return pen.y + 1;
}

static int draw_command(const struct table *table, int y)
{
	const struct column *column = columns_find_exactly(&table->columns, "command");
	struct value command =
		column ? table_cell(table, column, ONLY_ROW) : value_unknown(UNKNOWN_YET);
	const char *rest = command.state == KNOWN ? command.text : "";

	for (int lines = 1; *rest && lines <= MAX_COMMAND_LINES; lines++) {
		const char *next = text_beyond(rest, COLS);
		AUTO_FREE char *line = xstrndup(rest, next - rest);
		struct pen pen = pen_at_line(y++);

		/* The last line gets all that is left, so that a cut is marked. */
		pen_text(&pen, STYLE_PLAIN, lines < MAX_COMMAND_LINES ? line : rest);
		rest = next;
	}
	return y;
}

int facts_draw_properties(const struct facts *facts)
{
	return draw_command(facts->view->main, draw_names(facts->view->main));
}

static int count_across(int count, int room)
{
	int across = MAX(COLS / (TITLE_WIDTH + VALUE_WIDTH + NARROWEST_GRAPH + 3), 1);

	while (howmany(count, across) > room && COLS / (across + 1) > TITLE_WIDTH + VALUE_WIDTH + 2)
		across++;
	return across;
}

int facts_draw_measures(const struct facts *facts, int y, int room)
{
	const struct table *table = facts->view->main;
	int count = 0, place = 0, title_width = 0, across, width, lines;

	vec_for_each(column, &table->columns) {
		if (!has_graph(column))
			continue;
		count++;
		title_width = MAX(title_width, MIN((int)text_width(column->title), TITLE_WIDTH));
	}
	across = count_across(count, room);
	width = COLS / across;
	lines = MAX(howmany(count, across), 1);
	vec_for_each(column, &table->columns) {
		int x = place / lines * width;
		struct pen pen = { y + place % lines, x, x + width - 2 };
		struct cell cell;

		if (!has_graph(column))
			continue;
		cell = cell_format(table_cell(table, column, ONLY_ROW), column->unit);
		pen_text(&pen, STYLE_LABEL, column->title);
		pen.x = MAX(pen.x + 1, x + title_width + VALUE_WIDTH - (int)strlen(cell.text));
		pen_whole(&pen,
			  table_cell_alarms(table, column, ONLY_ROW) ? STYLE_ALARM : STYLE_STRONG,
			  cell.text);
		pen.x++;
		graph_draw_sparkline(&pen, &facts->sparklines[column - table->columns.at],
				     MIN(pen_room(&pen), SPARKLINE_LENGTH),
				     graph_least_top(column->unit));
		place++;
	}
	return y + lines;
}
