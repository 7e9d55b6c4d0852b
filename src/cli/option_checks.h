/* What flags mean together: which imply others, and which cannot be combined. */
#pragma once

#include "cli/options.h"

/* `command` is NULL if there is none. `says_all` is whether -a or -A was given. */
bool options_combine(struct options *options, char **command, bool says_all, struct error *error);
