#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <regex.h>
#include <wchar.h>

#define LAST_CODE_POINT 0x10ffff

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

size_t text_printable(struct buffer *out, const char *text, size_t max_width)
{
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
	return width;
}

size_t text_width(const char *text)
{
	return text_printable(NULL, text, SIZE_MAX);
}

/* Like decode, but with no locale, since a machine need not have one for UTF-8. */
static size_t utf8_length(const char *text)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	unsigned char lead = *text;
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	uint32_t code = lead & (0x7f >> length);

	if (lead < 0xc0 || lead > 0xf7)
		return isascii(lead) ? 1 : 0;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[length] || code > LAST_CODE_POINT || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

void text_valid_utf8(struct buffer *out, const char *text)
{
	while (*text) {
		size_t length = utf8_length(text);

		if (length)
			buffer_add(out, text, length);
		else
			buffer_puts(out, REPLACEMENT_CHARACTER);
		text += MAX(length, 1);
	}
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

bool text_matches_whole(const char *text, const char *pattern)
{
	regmatch_t match;
	regex_t compiled;
	bool matches;

	if (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
		return false;
	matches = regexec(&compiled, text, 1, &match, 0) == 0 && match.rm_so == 0 &&
		  !text[match.rm_eo];
	regfree(&compiled);
	return matches;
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
