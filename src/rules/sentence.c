#include "rules/sentence.h"

#include "view/cell.h"

#include <ctype.h>

#define MAX_FIGURES 64

/* A continued line's break and indentation are one space. */
static void add_words(struct sentence *sentence, const char *start, size_t length)
{
	struct buffer words = { 0 };

	for (const char *at = start; at < start + length; at++) {
		if (!isspace((unsigned char)*at))
			buffer_putc(&words, *at);
		else if (words.len ? words.data[words.len - 1] != ' ' : sentence->words.len > 0)
			buffer_putc(&words, ' ');
	}
	strings_add(&sentence->words, buffer_text(&words));
	buffer_free(&words);
}

static bool add_figure(struct sentence *sentence, struct engine *engine, enum row_kind kind,
		       const struct formula *name, struct error *error)
{
	columns found = { 0 };
	bool added = columns_add(&found, engine, kind, &(struct column_spec){ COLUMN_ANY, *name },
				 error) &&
		     (found.len == 1 ||
		      formula_fail(name, 0, error, "%s names several columns, and a figure is one",
				   name->text));

	if (added)
		vec_push(&sentence->figures, found.at[--found.len]);
	columns_free(&found);
	return added;
}

bool sentence_compile(struct sentence *sentence, struct engine *engine, enum row_kind kind,
		      const struct formula *text, struct error *error)
{
	for (const char *at = text->text; at;) {
		const char *opening = at + strcspn(at, "{}");
		size_t length = *opening == '{' ? strcspn(opening + 1, "{}") : 0;
		AUTO_FREE char *name = length ? xstrndup(opening + 1, length) : NULL;
		size_t offset = opening - text->text;

		add_words(sentence, at, opening - at);
		if (!*opening)
			break;
		if (!name || opening[length + 1] != '}' || !*text_trim(name) ||
		    strchr(text_trim(name), ' '))
			return formula_fail(text, offset, error,
					    "expected the name of an event or a metric in braces, "
					    "as in {load_1}");
		if (sentence->figures.len == MAX_FIGURES)
			return formula_fail(text, offset, error, "a text has %d figures at most",
					    MAX_FIGURES);
		if (!add_figure(sentence, engine, kind,
				&(struct formula){ text_trim(name),
						   formula_origin_at(text, offset + 1) },
				error))
			return false;
		at = opening + length + 2;
	}
	return true;
}

void sentence_free(struct sentence *sentence)
{
	strings_free(&sentence->words);
	vec_for_each(figure, &sentence->figures)
		column_free(figure);
	vec_free(&sentence->figures);
}

char *sentence_write(const struct sentence *sentence, const struct frame *frame, uint32_t slot)
{
	struct buffer out = { 0 };

	buffer_puts(&out, sentence->words.len ? sentence->words.at[0] : "");
	for (size_t i = 0; i < sentence->figures.len; i++) {
		const struct column *figure = &sentence->figures.at[i];
		struct value value = column_evaluate(figure, frame, slot);

		if (value.state != KNOWN)
			buffer_puts(&out, value.state == UNKNOWN_NO_LIMIT ? "none" : "?");
		else if (figure->unit == UNIT_TEXT)
			buffer_puts(&out, value.text);
		else
			buffer_puts(&out, cell_format_in_words(value, figure->unit).text);
		buffer_puts(&out, sentence->words.at[i + 1]);
	}
	return buffer_take(&out);
}
