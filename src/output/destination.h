/* Where a log goes: a stream, a file that grows by whole intervals, or one that is replaced. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Every header begins with these. */
#define FIRST_FIELDS "time,interval,pane"

struct destination {
	const char *path; /* NULL to use `fd` as it is given */
	int fd;
	bool replaces; /* each write takes the file's place at once */
	struct buffer header; /* what a file must begin with; may be empty */

	bool is_regular;
	bool is_file; /* a regular one that is treated as a log, and not as a stream */
	int contents; /* reads a file that grows; 0 or less if there is none */
	bool has_header; /* from this run */
	bool lost_owner; /* evtop could not give the new file the old one's owner or group */
	bool reader_left; /* the pipe was closed */
};

enum opening {
	OPENED,
	OPEN_FAILED,
	OPEN_MISMATCH
};

/* Opens the path, or opens it again. */
enum opening destination_open(struct destination *destination, struct error *error);
/* Whether it is a file that grows, and has nothing in it. */
bool destination_is_empty(const struct destination *destination);
/* A file gets all of the text or none. A closed pipe is no error, and sets `reader_left`. */
bool destination_write(struct destination *destination, const struct buffer *text,
		       struct error *error);
void destination_close(struct destination *destination);
