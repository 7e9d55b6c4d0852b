/* Directories, and the files that users write. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

#define USER_FILE_MAX_SIZE (64 << 20)

/* Appends a directory's names in natural order, without hidden ones. Returns 0 or an errno. */
int files_list(strings *names, int directory, const char *path);
bool files_is_directory(const char *path);

/* Reads a text file, without its byte order mark. */
bool files_read_text(struct buffer *contents, const char *path, struct error *error);
