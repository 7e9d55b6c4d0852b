#include "output/destination.h"

#include "base/files.h"
#include "base/privileges.h"
#include "base/signals.h"
#include "base/text.h"
#include "output/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>

/* A reader that takes nothing for this long cannot keep evtop from stopping. */
#define STALLED_MS 1000

static bool cannot_write(const struct destination *destination, int failure, struct error *error)
{
	return fail(error, "cannot write to %s: %s", destination->path ?: "the log",
		    strerror(failure));
}

/* A file that has been through an editor may have gained a byte order mark. */
static bool begins_with(const struct destination *destination, const char *text, size_t length,
			const char *next_bytes)
{
	size_t room = strlen(BYTE_ORDER_MARK) + length + 1;
	AUTO_FREE char *start = xcalloc(room + 1, 1);
	const char *line = pread(destination->contents, start, room, 0) < 0 ? "" :
			   text_after(start, BYTE_ORDER_MARK)		    ?:
									      start;

	return strncmp(line, text, length) == 0 && strchr(next_bytes, line[length]);
}

/* It may also have lost its CRs. */
static bool check_header(const struct destination *destination, struct error *error)
{
	const char *header = buffer_text(&destination->header);
	size_t length = strcspn(header, "\r");

	return !*header || destination_is_empty(destination) ||
	       begins_with(destination, header, length, "\r\n") ||
	       destination_is_empty(destination) ||
	       fail(error,
		    "%s does not begin with these columns, so nothing was added to it; "
		    "choose another file\n  %.*s",
		    destination->path ?: "the log's file", (int)length, header);
}

static bool is_log(const struct destination *destination)
{
	return begins_with(destination, FIRST_FIELDS, strlen(FIRST_FIELDS), ",\r\n");
}

/*
 * Keeps two evtops from both finding a file empty. Unlike flock, it also parts those that share a
 * descriptor. Any reader can hold the lock, so the wait for it has an end.
 */
static void lock(const struct destination *destination, short type)
{
	for (int waited_ms = 0; destination->header.len && waited_ms < STALLED_MS; waited_ms++) {
		if (fcntl(destination->fd, F_SETLK, &(struct flock){ .l_type = type }) == 0 ||
		    (errno != EAGAIN && errno != EACCES))
			return;
		poll(NULL, 0, 1);
	}
}

static enum opening check_contents(const struct destination *destination, struct error *error)
{
	bool matches;
	off_t size;
	char last;

	lock(destination, F_WRLCK);
	matches = check_header(destination, error);
	size = lseek(destination->fd, 0, SEEK_END);
	/* A crash can leave half a line, which the next must not run on from. */
	if (matches && pread(destination->contents, &last, 1, size - 1) == 1 && last != '\n')
		dprintf(destination->fd, destination->header.len ? "\r\n" : "\n");
	lock(destination, F_UNLCK);
	return matches ? OPENED : OPEN_MISMATCH;
}

static enum opening open_path(struct destination *destination, struct error *error)
{
	const int flags = O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC;
	enum opening opening = OPENED;
	struct safe_path place;
	struct stat status;

	if (!safe_path_resolve(&place, destination->path, error))
		return OPEN_FAILED;
	destination->fd = openat(place.directory, place.name, flags | place.open_flags, 0666);
	if (destination->fd < 0 || fstat(destination->fd, &status) != 0) {
		cannot_write(destination, errno, error);
		opening = OPEN_FAILED;
	} else {
		destination->is_file = destination->is_regular = S_ISREG(status.st_mode);
		destination->replaces &= destination->is_file && place.open_flags;
	}
	if (opening == OPENED && destination->is_file && !destination->replaces) {
		destination->contents =
			openat(place.directory, place.name,
			       O_RDONLY | O_NONBLOCK | O_CLOEXEC | place.open_flags);
		opening = check_contents(destination, error);
	}
	safe_path_free(&place);
	return opening;
}

/*
 * A file that the shell opened, as with >>, is treated like a named one if it is empty or a log of
 * evtop's. One that holds anything else, such as a script's other output, is a stream.
 */
static enum opening adopt_descriptor(struct destination *destination, struct error *error)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", destination->fd);
	struct stat status;

	destination->replaces = false;
	destination->is_regular = fstat(destination->fd, &status) == 0 && S_ISREG(status.st_mode);
	if (!destination->header.len || destination->contents || !destination->is_regular)
		return OPENED;
	destination->contents = open(link, O_RDONLY | O_CLOEXEC);
	destination->is_file = !status.st_size || is_log(destination);
	return destination->is_file ? check_contents(destination, error) : OPENED;
}

static void close_files(struct destination *destination)
{
	if (destination->path)
		close_indirect(&destination->fd);
	if (destination->contents > 0)
		close(destination->contents);
}

enum opening destination_open(struct destination *destination, struct error *error)
{
	enum opening opening;
	capability_set raised;

	if (!destination->path)
		return adopt_descriptor(destination, error);
	close_files(destination);
	destination->fd = destination->contents = -1;
	raised = privilege_raise(PRIVILEGE_WRITE);
	opening = open_path(destination, error);
	privilege_lower(raised);
	return opening;
}

bool destination_is_empty(const struct destination *destination)
{
	struct stat status;

	return destination->is_regular && !destination->replaces &&
	       fstat(destination->fd, &status) == 0 && !status.st_size;
}

static bool replace(struct destination *destination, const struct buffer *text, struct error *error)
{
	capability_set raised = privilege_raise(PRIVILEGE_WRITE);
	struct safe_path place;
	bool found = safe_path_resolve(&place, destination->path, error);
	int failure = found ? replace_file(&place, text, &destination->lost_owner) : 0;

	privilege_lower(raised);
	safe_path_free(&place);
	return found && (!failure || cannot_write(destination, failure, error));
}

/*
 * An empty file needs the header again, as after logrotate's copytruncate. One in which something
 * else came first, such as evtop's own notes through 2>&1, gets it once.
 */
static int append_once(const struct destination *destination, const struct buffer *text)
{
	AUTO_BUFFER struct buffer headed = { 0 };
	off_t size = lseek(destination->fd, 0, SEEK_END);

	if (!destination->header.len || (size && (destination->has_header || is_log(destination))))
		return files_append(destination->fd, text, destination->header.len ? 1 : 0);
	buffer_add(&headed, destination->header.data, destination->header.len);
	buffer_add(&headed, buffer_text(text), text->len);
	return files_append(destination->fd, &headed, 0);
}

/* Another log may have begun the file since it was opened. */
static bool append(struct destination *destination, const struct buffer *text, struct error *error)
{
	int failure = FILES_TRUNCATED;

	lock(destination, F_WRLCK);
	while (failure == FILES_TRUNCATED &&
	       (!is_log(destination) || check_header(destination, error)))
		failure = append_once(destination, text);
	lock(destination, F_UNLCK);
	destination->has_header = true;
	return !failure ||
	       (failure != FILES_TRUNCATED && cannot_write(destination, failure, error));
}

/* Writes whole lines, no more at once than a pipe is sure to take, so that signals are seen. */
static int stream(struct destination *destination, const struct buffer *text)
{
	for (size_t done = 0; done < text->len && !destination->reader_left;) {
		struct buffer piece = { text->data + done, MIN(text->len - done, PIPE_BUF) };
		const char *last_break = memrchr(piece.data, '\n', piece.len);
		int failure;

		if (poll(&(struct pollfd){ destination->fd, POLLOUT }, 1, STALLED_MS) == 0) {
			destination->reader_left = signals_ask_to_stop();
			continue;
		}
		piece.len = last_break ? (size_t)(last_break + 1 - piece.data) : piece.len;
		failure = buffer_write(&piece, destination->fd);
		destination->reader_left = failure == EPIPE;
		if (failure && failure != EPIPE)
			return failure;
		done += piece.len;
	}
	return 0;
}

bool destination_write(struct destination *destination, const struct buffer *text,
		       struct error *error)
{
	int failure;

	if (destination->replaces)
		return replace(destination, text, error);
	if (destination->is_file)
		return append(destination, text, error);
	failure = destination->has_header ? 0 : stream(destination, &destination->header);
	failure = failure ?: stream(destination, text);
	destination->has_header = true;
	return !failure || cannot_write(destination, failure, error);
}

void destination_close(struct destination *destination)
{
	close_files(destination);
	buffer_free(&destination->header);
}
