#include "base/buffer.h"

#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>

#define READ_CHUNK 4096

/* Returns the end of the contents, with room after it for `extra` bytes and a terminator. */
static char *make_room(struct buffer *buffer, size_t extra)
{
	buffer->data = vec_reserve(buffer->data, &buffer->cap, buffer->len + extra + 1, 1);
	return buffer->data + buffer->len;
}

void buffer_truncate(struct buffer *buffer, size_t length)
{
	buffer->len = length;
	*make_room(buffer, 0) = '\0';
}

char *buffer_resize(struct buffer *buffer, size_t length)
{
	buffer_truncate(buffer, length);
	return buffer->data;
}

void buffer_add(struct buffer *buffer, const char *bytes, size_t length)
{
	*(char *)mempcpy(make_room(buffer, length), bytes, length) = '\0';
	buffer->len += length;
}

void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_putc(struct buffer *buffer, char byte)
{
	char *end =
		buffer->len + 1 < buffer->cap ? buffer->data + buffer->len : make_room(buffer, 1);

	end[0] = byte;
	end[1] = '\0';
	buffer->len++;
}

void buffer_repeat(struct buffer *buffer, char byte, size_t count)
{
	memset(make_room(buffer, count), byte, count);
	buffer_truncate(buffer, buffer->len + count);
}

void buffer_put_integer(struct buffer *buffer, int64_t number)
{
	char digits[sizeof("-9223372036854775808")], *end = digits + sizeof(digits), *first = end;
	uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

	do
		*--first = (char)('0' + rest % 10);
	while (rest /= 10);
	if (number < 0)
		*--first = '-';
	buffer_add(buffer, first, end - first);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 64;;) {
		va_list arguments;
		size_t length;

		va_start(arguments, format);
		length = vsnprintf(make_room(buffer, room), room + 1, format, arguments);
		va_end(arguments);
		if (length <= room) {
			buffer->len += length;
			return;
		}
		room = length;
	}
}

const char *buffer_text(const struct buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

char *buffer_take(struct buffer *buffer)
{
	char *text = buffer->data ? buffer->data : xstrdup("");

	*buffer = (struct buffer){ 0 };
	return text;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

int buffer_read_file(struct buffer *buffer, int directory, const char *path, size_t limit,
		     enum read_style style)
{
	AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int error = errno;

	if (fd >= 0)
		return buffer_read(buffer, fd, limit, style);
	buffer_truncate(buffer, 0);
	return error;
}

int buffer_read(struct buffer *buffer, int fd, size_t limit, enum read_style style)
{
	int error = 0;

	buffer->len = 0;
	while (!error) {
		char *end = make_room(buffer, READ_CHUNK);
		size_t room = buffer->cap - buffer->len - 1;
		ssize_t got = style == READ_AGAIN ? pread(fd, end, room, (off_t)buffer->len) :
						    read(fd, end, room);

		if (got < 0) {
			error = errno == EINTR ? 0 : errno;
			continue;
		}
		buffer->len += got;
		if (buffer->len > limit)
			error = EFBIG;
		else if (got == 0 || (style == READ_ONE_RECORD && (size_t)got < room))
			break;
	}
	buffer_truncate(buffer, MIN(buffer->len, limit));
	return error;
}

int buffer_write(const struct buffer *buffer, int fd)
{
	for (size_t done = 0; done < buffer->len;) {
		ssize_t wrote = write(fd, buffer->data + done, buffer->len - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return errno;
	}
	return 0;
}
