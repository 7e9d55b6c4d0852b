/* A replay as a log: the intervals between --from and --to. */
#pragma once

#include "logger.h"
#include "monitor.h"

/* Returns an exit status. */
int replay_log_run(struct logger *logger, const struct options *options, struct error *error);
