/* Finds where a path leads, without following a symlink that another user could have planted. */
#pragma once

#include "base/error.h"

struct safe_path {
	int directory;
	char *name; /* in that directory; it need not exist */
	int open_flags; /* O_NOFOLLOW, unless it is one of /proc's own links, as /dev/stdout is */
};

/* Only links that belong to root or to the user are followed. */
bool safe_path_resolve(struct safe_path *place, const char *path, struct error *error);
void safe_path_free(struct safe_path *place);

/* Whether nobody but root and this user can change the file, or put another in its place. */
bool path_is_only_ours(const char *path, struct error *error);
