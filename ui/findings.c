#include "ui/findings.h"

#include "rules/rules.h"
#include "ui/dialog.h"
#include "ui/profile_view.h"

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

/* On a narrow screen the text gives way to the culprit. */
void findings_draw_line(const struct state *state, int y)
{
	const struct finding *finding = rules_findings(rules_of(state->engine))->at[0];
	size_t others = count_current(state) - 1;
	AUTO_FREE char *more = others ? xasprintf("  +%zu more", others) : xstrdup("");
	AUTO_FREE char *culprit = finding_describe_culprit(finding);
	AUTO_BUFFER struct buffer text = { 0 };
	struct pen pen = pen_at_line(y);
	int end = COLS - (int)strlen(more);

	finding_value(finding, FINDING_MESSAGE, &text);
	buffer_truncate(&text, text.len - strlen(culprit));
	pen_text(&pen, STYLE_STRONG, "! ");
	pen.end = MAX(end - (int)text_width(culprit), end * 2 / 5);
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

/* Where paragraphs go. Those past the end are counted, and not drawn. */
struct text_area {
	int y, end;
	int gap; /* blank lines between two */
};

static void draw_paragraph(struct text_area *at, const char *label, enum style style,
			   const char *text)
{
	AUTO_STRINGS strings lines = { 0 };
	AUTO_BUFFER struct buffer printable = { 0 };

	text_printable(&printable, text ?: "", SIZE_MAX);
	text_wrap(&lines, buffer_text(&printable), MAX(MIN(COLS - LABEL_WIDTH, WIDEST_TEXT), 1));
	for (size_t i = 0; i < lines.len; i++) {
		struct pen pen = { at->y, 0, at->y < at->end ? COLS : 0 };

		pen_text(&pen, STYLE_LABEL, i ? "" : label);
		pen.x = LABEL_WIDTH;
		pen_text(&pen, style, lines.at[i]);
		at->y++;
	}
	at->y += lines.len ? at->gap : 0;
}

static void draw_finding(struct text_area *at, const struct finding *finding, bool with_time)
{
	AUTO_BUFFER struct buffer storage = { 0 };
	AUTO_FREE char *time = with_time ? finding_describe_time(finding) : NULL;

	draw_paragraph(at, severity_names[finding->rule->severity], style_of(finding),
		       finding_value(finding, FINDING_MESSAGE, &storage).text);
	draw_paragraph(at, "When", STYLE_PLAIN, time);
	draw_paragraph(at, "Figures", STYLE_PLAIN, finding->figures);
	draw_paragraph(at, "Try", STYLE_PLAIN, finding->rule->advice);
}

/* That with the cursor, or else the first. NULL unless a table of findings has the focus. */
static const struct finding *finding_in_focus(const struct state *state)
{
	const struct grid *grid = state_grid(state);
	size_t position = grid_has_selection(grid) ? grid->cursor : 0;

	if (grid->table->kind != ROWS_FINDING || position >= grid->table->order.len)
		return NULL;
	return rules_find(rules_of(state->engine), table_row(grid->table, position));
}

int findings_draw_preview(const struct state *state, int top, int end)
{
	const struct finding *finding = finding_in_focus(state);
	struct text_area at = { top + 1, end };

	if (!finding)
		return 0;
	draw_finding(&at, finding, false);
	return at.y - top;
}

/* The pid of a finding that has ended may be another's by now. */
static bool can_open(const struct state *state, const struct finding *finding,
		     const struct pane *pane)
{
	return finding && pane && pane_needs_subject(pane) && finding->culprit.name &&
	       !finding->has_ended && !state->engine->timeline &&
	       (finding->culprit.pid || pane->display == DISPLAY_CALL_TREE);
}

static void open_for_culprit(struct state *state, const struct finding *finding,
			     const struct pane *pane)
{
	(pane->display == DISPLAY_CALL_TREE ? profile_view_open_for_process :
					      state_open_pane_for_process)(
		state, pane, finding->culprit.pid, finding->culprit.name);
}

bool findings_can_open(const struct state *state, const struct pane *pane)
{
	return can_open(state, finding_in_focus(state), pane);
}

void findings_open_for_culprit(struct state *state, const struct pane *pane)
{
	open_for_culprit(state, finding_in_focus(state), pane);
}

static void draw_rule(struct text_area *at, const struct rule *rule)
{
	AUTO_STRINGS strings words = { 0 };
	AUTO_FREE char *when = NULL, *text = NULL;

	strings_split(&words, rule->when.text, " \t\n");
	when = strings_join(&words, " ");
	text = xasprintf("%s%s%s", rule->name, rule->description ? ": " : "",
			 rule->description ?: "");
	at->gap = 0;
	draw_paragraph(at, "Rule", STYLE_PLAIN, text);
	draw_paragraph(at, "", STYLE_QUIET, when);
}

static void details_draw(struct dialog *dialog, struct state *state)
{
	const struct finding *finding = finding_of(dialog, state);
	AUTO_FREE char *keys =
		finding && finding->rule->open.text ?
			xasprintf(" Esc back   Enter go to %s", finding->rule->open.text) :
			xstrdup(" Esc back");
	struct text_area at = { 0, LINES - 1, 1 };

	dialog_draw_footer(state->message ?: keys);
	if (!finding) {
		draw_paragraph(&at, "", STYLE_NOTE,
			       "This finding has gone, or another now explains it.");
		return;
	}
	draw_finding(&at, finding, true);
	draw_rule(&at, finding->rule);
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
	const struct pane *pane = panes_opened_by_key(state->panes, key);

	/* A profile opens over this page, and a pane in its place. */
	if (can_open(state, finding, pane)) {
		open_for_culprit(state, finding, pane);
		return pane->display == DISPLAY_CALL_TREE;
	}
	if (key_is_enter(key) && finding && finding->rule->open.text)
		follow(state, finding);
	return key != KEY_ESCAPE && key != 'q' && !key_is_enter(key) && !dialog_pass_on(state, key);
}

void findings_open_details(struct state *state, const struct row *row)
{
	static const struct dialog_ops ops = { true, details_draw, details_take_key };
	struct finding_details *details = dialog_open(state, sizeof(*details), &ops);

	details->row = *row;
}
