/* Logs for as long as a command runs, and ends with a summary. */
#pragma once

#include "cli/command.h"
#include "cli/logger.h"
#include "cli/summary.h"

/* Makes the summary that suits the logger's views. It must come before logger_open. */
void measure_add_summary(struct logger *logger, struct summary *summary, struct repeats *repeats);

/*
 * With an interval of 0, the whole run is one. Returns false if measuring or
 * writing failed; a command that was started has then still been waited for.
 */
bool measure_run(struct logger *logger, struct summary *summary, struct command *command,
		 uint64_t interval_ns, size_t count, struct error *error);
/* With -r, that only adds its figures to those of the other runs. This writes their report. */
bool measure_report_repeats(struct logger *logger, struct summary *summary, struct error *error);
