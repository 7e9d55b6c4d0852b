/* Listing directories, reading users' text files, and appending to logs. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

#include <dirent.h>

#define USER_FILE_MAX_SIZE (64 << 20)

/* Appends a directory's names in natural order, without hidden ones. Returns 0 or an errno. */
int files_list(strings *names, int directory, const char *path);
/*
 * Takes over the result of opening a directory. Returns NULL with errno set if that was -1, or if
 * the directory has gone since, as those of /proc do.
 */
DIR *files_take_directory(int fd);
bool files_is_directory(const char *path);

/* Reads a text file, without its byte order mark. */
bool files_read_text(struct buffer *contents, const char *path, struct error *error);

#define FILES_TRUNCATED (-1)

/*
 * Appends all of the bytes or none. Returns 0, an errno, or FILES_TRUNCATED if the file turned out
 * to be shorter than `least_size`: logrotate can empty it between the caller's fstat and the write.
 */
int files_append(int fd, const struct buffer *bytes, off_t least_size);
/* The path may be NULL. */
bool files_is_pipe(const char *path);
