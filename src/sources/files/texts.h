/* Reads the file, or the files, behind an [event]. */
#pragma once

#include "model/host.h"
#include "sources/procfs/timed_reads.h"

/* Not a failure: some of the files that a wildcard matches were read, and some could not be. */
#define TEXTS_LACK_SOME (READ_BLOCKED + 1)

/* The path that is really opened for one of a definition. The caller frees it. */
char *texts_resolve_path(const struct host *host, const char *path, bool has_wildcards);

/* These append a path and then its text for each file, each with a NUL after it. */
read_fn texts_read_one, texts_read_matches;
read_fn texts_read_in_helper; /* for a file that may be on FUSE */

/* Files of /proc that stay open, since finding and opening them costs as much as reading them. */
struct kept_texts {
	VEC(struct kept_text) files;
	uint64_t matched_ns;
};

/* As texts_read_matches. A file that is new is noticed within ten seconds. */
int texts_read_kept(struct kept_texts *kept, const struct host *host, const char *path,
		    struct buffer *out);
void kept_texts_free(struct kept_texts *kept);

/* Returns the text after `text`, or the first if that is NULL. NULL at the end. */
const char *texts_next(const struct buffer *texts, const char *text);
/* Equal where the same files were read. */
uint64_t texts_id_of_paths(const struct buffer *texts);

/* For what those return. */
const char *texts_error(int error);
