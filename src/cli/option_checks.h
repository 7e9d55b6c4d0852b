/* What flags mean together: which imply others, and which cannot be combined. */
#pragma once

#include "cli/options.h"

/* Takes what options_parse has read. */
bool options_combine(struct options *options, struct error *error);
