/* Strings from outside: making them safe to show, and reading what users type. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

/*
 * Appends as much of text as fits in max_width terminal cells, with '?' for
 * whatever the locale cannot print. Returns the cells used.
 */
size_t text_printable(struct buffer *out, const char *text, size_t max_width);
/* The same, but a text that does not fit ends in text_cut_mark(). */
size_t text_fit(struct buffer *out, const char *text, size_t max_width);
/* A copy that fits, with that mark in place of its beginning if need be. The caller frees it. */
char *text_keep_end(const char *text, size_t max_width);
/* An ellipsis, or "+" outside UTF-8. It takes one cell. */
const char *text_cut_mark(void);
size_t text_width(const char *text);
/* Returns the part of text that does not fit in `width` cells. */
const char *text_beyond(const char *text, size_t width);

/* Cuts text into lines of `width` cells, at spaces where it can, and appends them. */
void text_wrap(strings *lines, const char *text, size_t width);

bool text_locale_is_utf8(void);

/*
 * Returns the code point at *text, and moves past it. The encoding is the locale's, or UTF-8 if
 * that is only ASCII. Each byte that belongs to no character has a code point of its own.
 */
uint32_t text_next(const char **text);
/* Returns the start of the character that `at` points into. */
const char *text_character_start(const char *text, const char *at);
/* Appends the code points of text_next as UTF-8. */
void text_to_utf8(struct buffer *out, const char *text);
/* Ignores letter case, in any alphabet. */
bool text_contains(const char *text, const char *part);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Appends text as valid UTF-8, with U+FFFD for each byte that is not. */
void text_valid_utf8(struct buffer *out, const char *text);

/* Cuts white space off both ends, in place. */
char *text_trim(char *text);

/* Returns what follows the prefix, or NULL if text does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* These fail unless the whole string is the number. */
bool text_to_unsigned(const char *text, int base, uint64_t max, uint64_t *number);
bool text_to_double(const char *text, double *number);
