#include "output/destination.h"

#include "base/privileges.h"
#include "base/safe_path.h"
#include "base/signals.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

/* A reader that takes nothing for this long cannot keep evtop from stopping. */
#define STALLED_MS 1000

static bool cannot_write(const struct destination *destination, int failure, struct error *error)
{
	return fail(error, "cannot write to %s: %s", destination->path ?: "the log",
		    strerror(failure));
}

/* A file that has been through an editor may have gained a byte order mark, or lost its CRs. */
static bool begins_with_header(int fd, const char *header)
{
	size_t length = strcspn(header, "\r"), room = strlen(BYTE_ORDER_MARK) + length + 1;
	AUTO_FREE char *start = xcalloc(room + 1, 1);
	const char *line = pread(fd, start, room, 0) < 0      ? "" :
			   text_after(start, BYTE_ORDER_MARK) ?:
								start;

	return strcspn(line, "\r\n") == length && strncmp(line, header, length) == 0;
}

static enum opening check_contents(const struct destination *destination,
				   const struct safe_path *place, off_t size, struct error *error)
{
	AUTO_CLOSE int fd =
		openat(place->directory, place->name, O_RDONLY | O_CLOEXEC | place->open_flags);
	const char *header = buffer_text(&destination->header);
	char last;

	if (*header && !begins_with_header(fd, header)) {
		error_set(error,
			  "%s does not begin with these columns, so nothing was added to it; "
			  "choose another file\n  %.*s",
			  destination->path, (int)strcspn(header, "\r"), header);
		return OPEN_MISMATCH;
	}
	/* A crash can leave half a line, which the next must not run on from. */
	if (pread(fd, &last, 1, size - 1) == 1 && last != '\n')
		dprintf(destination->fd, *header ? "\r\n" : "\n");
	return OPENED;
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
		destination->is_file = S_ISREG(status.st_mode);
		destination->replaces &= destination->is_file && place.open_flags;
		if (destination->is_file && status.st_size && !destination->replaces)
			opening = check_contents(destination, &place, status.st_size, error);
	}
	safe_path_free(&place);
	return opening;
}

enum opening destination_open(struct destination *destination, struct error *error)
{
	enum opening opening;
	capability_set raised;

	if (!destination->path) {
		destination->replaces = false;
		return OPENED;
	}
	close_indirect(&destination->fd);
	destination->fd = -1;
	raised = privilege_raise(PRIVILEGE_WRITE);
	opening = open_path(destination, error);
	privilege_lower(raised);
	return opening;
}

/* The name does not end in .prom, so the collector never reads it half written. */
static int replace_in(const struct safe_path *place, const struct buffer *text)
{
	AUTO_FREE char *temporary = NULL;
	unsigned int random = getpid();
	struct stat old;
	int fd, failure;

	(void)!getrandom(&random, sizeof(random), GRND_NONBLOCK);
	temporary = xasprintf(".evtop-%08x", random);
	fd = openat(place->directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (fd < 0)
		return errno;
	if (fstatat(place->directory, place->name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
	    S_ISREG(old.st_mode))
		fchmod(fd, old.st_mode & 0666);
	failure = buffer_write(text, fd);
	if (close(fd) != 0 ||
	    (!failure && renameat(place->directory, temporary, place->directory, place->name) != 0))
		failure = errno;
	if (failure)
		unlinkat(place->directory, temporary, 0);
	return failure;
}

static bool replace(const struct destination *destination, const struct buffer *text,
		    struct error *error)
{
	capability_set raised = privilege_raise(PRIVILEGE_WRITE);
	struct safe_path place;
	bool found = safe_path_resolve(&place, destination->path, error);
	int failure = found ? replace_in(&place, text) : 0;

	privilege_lower(raised);
	safe_path_free(&place);
	return found && (!failure || cannot_write(destination, failure, error));
}

/* An empty file needs the header again, as after logrotate's copytruncate. */
static int append(const struct destination *destination, const struct buffer *text)
{
	off_t size = lseek(destination->fd, 0, SEEK_END);
	int failure = size ? 0 : buffer_write(&destination->header, destination->fd);

	failure = failure ?: buffer_write(text, destination->fd);
	if (failure)
		(void)!ftruncate(destination->fd, size);
	return failure;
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
	if (destination->is_file) {
		failure = append(destination, text);
	} else {
		failure = destination->has_header ? 0 : stream(destination, &destination->header);
		failure = failure ?: stream(destination, text);
		destination->has_header = true;
	}
	return !failure || cannot_write(destination, failure, error);
}

void destination_close(struct destination *destination)
{
	if (destination->path)
		close_indirect(&destination->fd);
	buffer_free(&destination->header);
}
