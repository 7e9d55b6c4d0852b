/* --why: watches, and then reports each finding once. */
#pragma once

#include "cli/logger.h"

#define WHY_INTERVALS 10

/* The findings as paragraphs, for people. */
extern const struct format why_format;

/* Makes the logger write only once, after its last interval, with every finding. */
void why_prepare(struct logger *logger);
/* The exit status, once the log has been written. */
int why_status(const struct logger *logger);
