#include "ui/prompt.h"

#include "ui/terminal.h"

#include <ctype.h>

#define MAX_REMARK_LINES 3

/* The cure comes last in the first line, so that is wrapped. The others point at a place. */
static void draw_remark(const char *remark)
{
	AUTO_FREE char *copy = xstrdup(remark);
	AUTO_STRINGS strings lines = { 0 };
	char *rest = copy;
	int y;

	text_wrap(&lines, strsep(&rest, "\n"), COLS);
	while (lines.len > MAX_REMARK_LINES)
		free(lines.at[--lines.len]);
	while (rest)
		strings_add(&lines, strsep(&rest, "\n"));
	y = LINES - 1 - (int)lines.len;
	vec_for_each(line, &lines) {
		struct pen pen = pen_at_line(y++);

		pen_clear(&pen);
		pen_text(&pen, STYLE_ALARM, *line);
	}
}

static void prompt_draw(struct dialog *dialog, struct state *state)
{
	const struct prompt *prompt = (struct prompt *)dialog;
	struct pen pen = pen_at_line(LINES - 1);

	if (prompt->remark.message)
		draw_remark(prompt->remark.message);
	pen_clear(&pen);
	pen_text(&pen, STYLE_STRONG, prompt->label);
	pen_typed_text(&pen, prompt_text(prompt));
}

/* Extends the last word as far as all the names that begin with it agree. */
static void complete(struct prompt *prompt, const struct engine *engine)
{
	AUTO_STRINGS strings names = { 0 }, matches = { 0 };
	const char *text = prompt_text(prompt);
	size_t start = prompt->text.len, common = SIZE_MAX;
	AUTO_FREE char *list = NULL;

	while (start && (isalnum((unsigned char)text[start - 1]) || strchr("_-.", text[start - 1])))
		start--;
	events_enumerate(&engine->events, &names);
	vec_for_each(metric, &engine->catalogue.metrics)
		strings_add(&names, (*metric)->name);
	vec_for_each(name, &names) {
		size_t same = 0;

		if (!text_after(*name, text + start) || strchr(*name, '/'))
			continue;
		strings_add(&matches, *name);
		while ((*name)[same] && (*name)[same] == matches.at[0][same])
			same++;
		common = MIN(common, same);
	}
	list = strings_join(&matches, " ");
	if (matches.len != 1)
		error_set(&prompt->remark, "%s",
			  matches.len ? list : "no event or metric begins like that");
	if (matches.len) {
		buffer_truncate(&prompt->text, start);
		buffer_add(&prompt->text, matches.at[0], common);
	}
}

static void prompt_edited(struct dialog *dialog, struct state *state)
{
	struct prompt *prompt = (struct prompt *)dialog;

	error_clear(&prompt->remark);
	dialog_check_length(dialog, &prompt->remark);
	if (prompt->question->changed)
		prompt->question->changed(state, prompt);
}

static bool prompt_take_key(struct dialog *dialog, struct state *state, int key)
{
	struct prompt *prompt = (struct prompt *)dialog;
	const struct question *question = prompt->question;

	error_clear(&prompt->remark);
	if (key_is_enter(key))
		return !dialog_check_length(dialog, &prompt->remark) ||
		       !question->accept(state, prompt, &prompt->remark);
	if (key == KEY_ESCAPE && question->cancel)
		question->cancel(state);
	if (key == '\t' && question->completes_names)
		complete(prompt, state->engine);
	if (key == '\t' && question->changed)
		question->changed(state, prompt);
	return key != KEY_ESCAPE;
}

static void prompt_release(struct dialog *dialog, struct state *state)
{
	struct prompt *prompt = (struct prompt *)dialog;

	free(prompt->label);
	vec_free(&prompt->tasks);
	buffer_free(&prompt->text);
	error_clear(&prompt->remark);
}

struct prompt *prompt_open(struct state *state, const struct question *question, const char *label,
			   const char *initial)
{
	static const struct dialog_ops ops = { false, prompt_draw, prompt_take_key, prompt_release,
					       .edited = prompt_edited };
	struct prompt *prompt = dialog_open(state, sizeof(*prompt), &ops);

	prompt->dialog.typed = &prompt->text;
	prompt->question = question;
	prompt->label = xstrdup(label);
	buffer_puts(&prompt->text, initial ?: "");
	return prompt;
}
