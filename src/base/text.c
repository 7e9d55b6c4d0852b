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

	while (*text) {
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

static int fold(char letter)
{
	return letter == '-' ? '_' : tolower((unsigned char)letter);
}

/* Levenshtein's distance, for strings shorter than a nearest's `best`. */
static size_t edit_distance(const char *from, const char *to)
{
	size_t costs[sizeof(((struct nearest *)0)->best)];
	size_t length = strlen(to);

	for (size_t j = 0; j <= length; j++)
		costs[j] = j;
	for (; *from; from++) {
		size_t diagonal = costs[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t substitute = diagonal + (fold(*from) != fold(to[j - 1]));

			diagonal = costs[j];
			costs[j] = MIN(substitute, MIN(costs[j], costs[j - 1]) + 1);
		}
	}
	return costs[length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t typed = strlen(nearest->typed), length = strlen(candidate), distance;

	if (typed >= sizeof(nearest->best) || length >= sizeof(nearest->best))
		return;
	distance = edit_distance(nearest->typed, candidate);
	/* "rss" is near "memory_rss", however many letters are missing. */
	if (typed >= 3 && length > typed && fold(candidate[length - typed - 1]) == '_' &&
	    strcasecmp(candidate + length - typed, nearest->typed) == 0)
		distance = 1;
	if (distance > (typed + 1) / 2 || (nearest->best[0] && distance >= nearest->distance))
		return;
	memcpy(nearest->best, candidate, length + 1);
	nearest->distance = distance;
}

char *nearest_hint(const struct nearest *nearest)
{
	return nearest->best[0] ? xasprintf("; did you mean '%s'?", nearest->best) : xstrdup("");
}
