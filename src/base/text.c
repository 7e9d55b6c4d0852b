#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <wchar.h>
#include <wctype.h>

#define LAST_CODE_POINT 0x10ffff
/* text_next maps invalid bytes to this range, which Unicode has not assigned. */
#define INVALID_BYTE_BASE 0xdf000

/* Returns the length of the character at text, or 0 if it is not one. */
static size_t decode(const char *text, wchar_t *character)
{
	size_t length = mbrtowc(character, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){ 0 });

	return length > MB_LEN_MAX || *character > LAST_CODE_POINT ? 0 : length;
}

/* These have no width, but make a terminal reorder the rest of the line. */
static bool overrides_direction(wchar_t character)
{
	return character == 0x200e || character == 0x200f ||
	       (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

/* As text_printable, and moves *rest past what it took. */
static size_t take_printable(struct buffer *out, const char **rest, size_t max_width)
{
	const char *text = *rest;
	size_t width = 0;

	while (width < max_width && text[width] >= ' ' && text[width] <= '~')
		width++;
	if (out && width)
		buffer_add(out, text, width);
	for (text += width; *text;) {
		wchar_t character = (unsigned char)*text;
		size_t length = isascii(character) ? 1 : decode(text, &character);
		int cells = length && !overrides_direction(character) ? wcwidth(character) : -1;
		/* A leading combining mark would attach to whatever was printed before. */
		bool printable = cells > 0 || (cells == 0 && width > 0);

		cells = printable ? cells : 1;
		if (width + cells > max_width)
			break;
		if (out)
			buffer_add(out, printable ? text : "?", printable ? length : 1);
		width += cells;
		text += MAX(length, 1);
	}
	*rest = text;
	return width;
}

size_t text_printable(struct buffer *out, const char *text, size_t max_width)
{
	return take_printable(out, &text, max_width);
}

const char *text_beyond(const char *text, size_t width)
{
	take_printable(NULL, &text, width);
	return text;
}

void text_wrap(strings *lines, const char *text, size_t width)
{
	while (*text) {
		/* The widest character must fit. */
		const char *rest = text_beyond(text, MAX(width, 2));
		const char *space = *rest ? memrchr(text + 1, ' ', rest - text) : NULL;

		vec_push(lines, xstrndup(text, (space ?: rest) - text));
		text = space ? space + 1 : rest;
	}
}

bool text_locale_is_utf8(void)
{
	return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

const char *text_cut_mark(void)
{
	return text_locale_is_utf8() ? "…" : "+";
}

size_t text_fit(struct buffer *out, const char *text, size_t max_width)
{
	const char *rest = text_beyond(text, max_width);
	size_t width;

	if (!max_width || !rest[strspn(rest, " ")])
		return text_printable(out, text, max_width);
	width = text_printable(out, text, max_width - 1);
	buffer_puts(out, text_cut_mark());
	return width + 1;
}

char *text_keep_end(const char *text, size_t max_width)
{
	size_t width = text_width(text);
	const char *end;

	if (width <= max_width || !max_width)
		return xstrdup(text);
	/* A wide character may straddle the cut. */
	end = text_beyond(text, width - max_width + 1);
	if (text_width(end) >= max_width)
		end = text_beyond(text, width - max_width + 2);
	return xasprintf("%s%s", text_cut_mark(), end);
}

size_t text_width(const char *text)
{
	return text_printable(NULL, text, SIZE_MAX);
}

/* Like decode, but with no locale, since a machine need not have one for UTF-8. */
static size_t decode_utf8(const char *text, wchar_t *character)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	unsigned char lead = *text;
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	uint32_t code = lead & (0x7f >> length);

	*character = lead;
	if (lead < 0xc0 || lead > 0xf7)
		return isascii(lead) ? 1 : 0;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[length] || code > LAST_CODE_POINT || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	*character = (wchar_t)code;
	return length;
}

void text_valid_utf8(struct buffer *out, const char *text)
{
	while (*text) {
		size_t length = decode_utf8(text, &(wchar_t){ 0 });

		if (length)
			buffer_add(out, text, length);
		else
			buffer_puts(out, REPLACEMENT_CHARACTER);
		text += MAX(length, 1);
	}
}

uint32_t text_next(const char **text)
{
	unsigned char first = **text;
	wchar_t character = first;
	size_t length = 1;

	if (!isascii(first))
		length = strcmp(nl_langinfo(CODESET), "ANSI_X3.4-1968") == 0 ?
				 decode_utf8(*text, &character) :
				 decode(*text, &character);
	*text += MAX(length, 1);
	return length ? (uint32_t)character : INVALID_BYTE_BASE + (uint32_t)first;
}

const char *text_character_start(const char *text, const char *at)
{
	for (const char *next = text; *next && (text_next(&next), next <= at);)
		text = next;
	return text;
}

static void put_utf8(struct buffer *out, uint32_t code)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buffer_putc(out, (char)(leads[following] | code >> 6 * following));
	while (following--)
		buffer_putc(out, (char)(0x80 | (code >> 6 * following & 0x3f)));
}

void text_to_utf8(struct buffer *out, const char *text)
{
	while (*text)
		put_utf8(out, text_next(&text));
}

/* By way of upper case, since some letters have two lower ones, as Greek's sigma has. */
static uint32_t fold_case(uint32_t character)
{
	static locale_t unicode;

	if (character < 0x80)
		return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
	/* The user's locale may know only ASCII, or give I to a dotless i. */
	if (!unicode)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) ?:
				  allocated(duplocale(LC_GLOBAL_LOCALE));
	return towlower_l(towupper_l(character, unicode), unicode);
}

bool text_contains(const char *text, const char *part)
{
	AUTO_BUFFER struct buffer folded_text = { 0 }, folded_part = { 0 };

	while (*text)
		put_utf8(&folded_text, fold_case(text_next(&text)));
	while (*part && folded_part.len <= folded_text.len)
		put_utf8(&folded_part, fold_case(text_next(&part)));
	return strstr(buffer_text(&folded_text), buffer_text(&folded_part));
}

char *text_trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isspace((unsigned char)end[-1]))
		*--end = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_to_unsigned(const char *text, int base, uint64_t max, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && !*end && !errno && *number <= max;
}

bool text_to_double(const char *text, double *number)
{
	char *end;

	*number = strtod(text, &end);
	return end != text && !*end && isfinite(*number);
}
