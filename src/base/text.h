/* Strings from outside: making them safe to show, and reading what users type. */
#pragma once

#include "base/buffer.h"

/*
 * Appends as much of text as fits in max_width terminal cells, with '?' for
 * whatever the locale cannot print. Returns the cells used.
 */
size_t text_printable(struct buffer *out, const char *text, size_t max_width);
size_t text_width(const char *text);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Appends text as valid UTF-8, with U+FFFD for each byte that is not. */
void text_valid_utf8(struct buffer *out, const char *text);

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);

/* Returns what follows the prefix, or NULL if text does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* Whether a POSIX extended regular expression covers all of the text. */
bool text_matches_whole(const char *text, const char *pattern);

/* These accept a whole string and nothing less. */
bool text_to_unsigned(const char *text, int base, uint64_t max, uint64_t *number);
bool text_to_double(const char *text, double *number);
