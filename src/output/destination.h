/* Where a log goes: a stream, a file that grows by whole intervals, or one that is replaced. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct destination {
	const char *path; /* NULL to use `fd` as it is given */
	int fd;
	bool replaces; /* each write takes the file's place at once */
	struct buffer header; /* what a file must begin with; may be empty */

	bool is_file; /* a regular one */
	bool has_header;
	bool reader_left; /* the pipe was closed */
};

enum opening {
	OPENED,
	OPEN_FAILED,
	OPEN_MISMATCH
};

/* Opens the path, or opens it again. */
enum opening destination_open(struct destination *destination, struct error *error);
/* A file gets all of the text or none. A closed pipe is no error, and sets `reader_left`. */
bool destination_write(struct destination *destination, const struct buffer *text,
		       struct error *error);
void destination_close(struct destination *destination);
