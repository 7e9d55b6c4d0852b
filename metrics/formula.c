#include "metrics/formula.h"

#include "base/text.h"

/* How much of a long line is quoted on each side of the caret. */
#define QUOTED_BYTES 60

void formula_set(struct formula *formula, const char *text, struct origin origin)
{
	string_replace(&formula->text, text);
	formula->origin = origin;
}

void formula_free(struct formula *formula)
{
	string_replace(&formula->text, NULL);
}

struct origin formula_origin_at(const struct formula *formula, size_t offset)
{
	struct origin origin = formula->origin;

	origin.column = MAX(origin.column, 1);
	for (const char *rest = formula->text; rest < formula->text + offset;) {
		bool ends_line = text_next(&rest) == '\n';

		origin.line += ends_line && origin.line;
		origin.column = ends_line ? 1 : origin.column + 1;
	}
	return origin;
}

static void add_place(struct buffer *out, const struct formula *formula, const char *at)
{
	struct origin origin = formula_origin_at(formula, at - formula->text);

	if (origin.line)
		buffer_printf(out, "%s:%u:%u: ", origin.source, origin.line, origin.column);
	else
		buffer_printf(out, "%s, column %u: ", origin.source, origin.column);
}

static void add_quotation(struct buffer *out, const char *text, const char *at)
{
	size_t rest = strcspn(at, "\n");
	const char *end = text_character_start(at, at + MIN(rest, QUOTED_BYTES));
	const char *start = at, *ellipsis;
	AUTO_FREE char *before = NULL;

	while (start > text && start[-1] != '\n' && at - start < QUOTED_BYTES)
		start--;
	start = text_character_start(text, start);
	ellipsis = start > text && start[-1] != '\n' ? "..." : "";
	before = xasprintf("%s%.*s", ellipsis, (int)(at - start), start);
	buffer_printf(out, "\n  %s%.*s%s\n  %*s^", before, (int)(end - at), at,
		      rest > QUOTED_BYTES ? "..." : "", (int)text_width(before), "");
}

void formula_error(const struct formula *formula, size_t offset, struct error *error,
		   const char *format, ...)
{
	AUTO_BUFFER struct buffer out = { 0 };
	AUTO_FREE char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = xvasprintf(format, arguments);
	va_end(arguments);

	add_place(&out, formula, formula->text + offset);
	buffer_puts(&out, message);
	add_quotation(&out, formula->text, formula->text + offset);
	error_set(error, "%s", out.data);
}
