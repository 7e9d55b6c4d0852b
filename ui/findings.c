#include "ui/findings.h"

#include "rules/rules.h"
#include "ui/dialog.h"

#define LABEL_WIDTH 10
#define WIDEST_TEXT 100

static size_t count_current(const struct state *state)
{
	const struct rules *rules = rules_of(state->engine);
	size_t count = 0;

	for (size_t i = 0; rules && i < rules_findings(rules)->len; i++)
		count += !rules_findings(rules)->at[i]->has_ended;
	return count;
}

int findings_line_count(const struct state *state)
{
	return count_current(state) > 0;
}

static enum style style_of(const struct finding *finding)
{
	return finding->has_ended			    ? STYLE_STRONG :
	       finding->rule->severity == SEVERITY_CRITICAL ? STYLE_ALARM :
							      STYLE_NOTE;
}

/* A table of findings cuts them short, so the line has the one with the cursor. */
static const struct finding *finding_for_line(const struct state *state)
{
	const struct rules *rules = rules_of(state->engine);
	const struct grid *grid = state_grid(state);
	const struct finding *chosen =
		grid->table->kind == ROWS_FINDING && grid_has_selection(grid) ?
			rules_find(rules, table_row(grid->table, grid->cursor)) :
			NULL;

	return chosen && !chosen->has_ended ? chosen : rules_findings(rules)->at[0];
}

/* On a narrow screen the text gives way to the culprit. */
void findings_draw_line(const struct state *state, int y)
{
	const struct finding *finding = finding_for_line(state);
	size_t others = count_current(state) - 1;
	AUTO_FREE char *more = others ? xasprintf("  +%zu more", others) : xstrdup("");
	AUTO_FREE char *culprit = finding_describe_culprit(finding);
	AUTO_BUFFER struct buffer text = { 0 };
	struct pen pen = pen_at_line(y);
	int end = COLS - (int)strlen(more);

	finding_value(finding, FINDING_MESSAGE, &text);
	buffer_truncate(&text, text.len - strlen(culprit));
	pen_text(&pen, STYLE_STRONG, "! ");
	pen.end = MAX(end - (int)text_width(culprit), end / 2);
	pen_text(&pen, style_of(finding), buffer_text(&text));
	pen.end = end;
	pen_text(&pen, style_of(finding), culprit);
	pen.end = COLS;
	pen_whole(&pen, STYLE_STRONG, more);
}

struct finding_details {
	struct dialog dialog;
	struct row row;
};

static const struct finding *finding_of(const struct dialog *dialog, const struct state *state)
{
	return rules_find(rules_of(state->engine), &((const struct finding_details *)dialog)->row);
}

/* Returns the next free line. */
static int draw_paragraph(int y, const char *label, enum style style, const char *text)
{
	AUTO_STRINGS strings lines = { 0 };
	AUTO_BUFFER struct buffer printable = { 0 };

	if (!text || !*text)
		return y;
	text_printable(&printable, text, SIZE_MAX);
	text_wrap(&lines, buffer_text(&printable), MAX(MIN(COLS - LABEL_WIDTH, WIDEST_TEXT), 1));
	for (size_t i = 0; i < lines.len && y < LINES - 1; i++) {
		struct pen pen = pen_at_line(y++);

		pen_text(&pen, STYLE_LABEL, i ? "" : label);
		pen.x = LABEL_WIDTH;
		pen_text(&pen, style, lines.at[i]);
	}
	return y + 1;
}

static int draw_rule(int y, const struct rule *rule)
{
	AUTO_STRINGS strings words = { 0 };
	AUTO_FREE char *when = NULL, *text = NULL;

	strings_split(&words, rule->when.text, " \t\n");
	when = strings_join(&words, " ");
	text = xasprintf("%s%s%s", rule->name, rule->description ? ": " : "",
			 rule->description ?: "");
	y = draw_paragraph(y, "Rule", STYLE_PLAIN, text);
	return draw_paragraph(y - 1, "", STYLE_QUIET, when);
}

static void details_draw(struct dialog *dialog, struct state *state)
{
	const struct finding *finding = finding_of(dialog, state);
	AUTO_BUFFER struct buffer storage = { 0 };
	AUTO_FREE char *time = finding ? finding_describe_time(finding) : NULL;
	AUTO_FREE char *keys =
		finding && finding->rule->open.text ?
			xasprintf(" Esc back   Enter go to %s", finding->rule->open.text) :
			xstrdup(" Esc back");
	int y = 0;

	dialog_draw_footer(state->message ?: keys);
	if (!finding) {
		draw_paragraph(y, "", STYLE_NOTE,
			       "This finding has gone, or another now explains it.");
		return;
	}
	y = draw_paragraph(y, severity_names[finding->rule->severity], style_of(finding),
			   finding_value(finding, FINDING_MESSAGE, &storage).text);
	y = draw_paragraph(y, "When", STYLE_PLAIN, time);
	y = draw_paragraph(y, "Figures", STYLE_PLAIN, finding->figures);
	y = draw_paragraph(y, "Try", STYLE_PLAIN, finding->rule->advice);
	draw_rule(y, finding->rule);
}

static void follow(struct state *state, const struct finding *finding)
{
	const struct wanted_row wanted[WANTED_ROWS] = {
		{ finding->culprit.pid ? ROWS_PROCESS : ROWS_NONE, finding->culprit.pid },
		{ finding->rule->rows, finding->row_id },
		{ ROWS_CGROUP_TREE, id_of_text(finding->subject) }, /* if that is a cgroup's path */
	};

	state_open_pane(state, panes_lookup(state->panes, finding->rule->open.text));
	state_want_rows(state, wanted);
}

static bool details_take_key(struct dialog *dialog, struct state *state, int key)
{
	const struct finding *finding = finding_of(dialog, state);

	if (key_is_enter(key) && finding && finding->rule->open.text)
		follow(state, finding);
	return key != KEY_ESCAPE && key != 'q' && !key_is_enter(key);
}

void findings_open_details(struct state *state, const struct row *row)
{
	static const struct dialog_ops ops = { true, details_draw, details_take_key };
	struct finding_details *details = dialog_open(state, sizeof(*details), &ops);

	details->row = *row;
}
