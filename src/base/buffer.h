/* A growable array of bytes, always NUL-terminated. A zeroed one is empty. */
#pragma once

#include "base/alloc.h"

struct buffer {
	char *data;
	size_t len, cap;
};

#define AUTO_BUFFER __attribute__((cleanup(buffer_free)))

void buffer_add(struct buffer *buffer, const char *bytes, size_t length);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char byte);
void buffer_repeat(struct buffer *buffer, char byte, size_t count);
/* As "%" PRId64, in a fraction of the time. */
void buffer_put_integer(struct buffer *buffer, int64_t number);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_truncate(struct buffer *buffer, size_t length);
/* Sets the length, and returns the bytes for the caller to fill. */
char *buffer_resize(struct buffer *buffer, size_t length);
const char *buffer_text(const struct buffer *buffer);
/* Hands the contents to the caller and leaves the buffer empty. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

enum read_style {
	READ_TO_END,
	/* The kernel generates the whole file at once, so a short read means end of file. */
	READ_ONE_RECORD,
	READ_AGAIN, /* from the start to the end, whatever was read before */
};

/*
 * Replaces the contents with a file's. Returns 0 or an errno; with EFBIG the
 * buffer holds the first `limit` bytes.
 */
int buffer_read_file(struct buffer *buffer, int directory, const char *path, size_t limit,
		     enum read_style style);
int buffer_read(struct buffer *buffer, int fd, size_t limit, enum read_style style);

/* Writes all of the contents. Returns 0 or an errno. */
int buffer_write(const struct buffer *buffer, int fd);
