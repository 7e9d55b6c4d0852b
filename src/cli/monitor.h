/* Runs the screen, a log or a command, as the flags ask. */
#pragma once

#include "cli/choose.h"
#include "cli/command.h"
#include "cli/repeats.h"
#include "cli/status.h"
#include "model/host.h"

struct format;

struct monitor {
	struct engine *engine;
	struct panes *panes;
	const struct host *host;
	const struct options *options;
	const struct defaults *defaults;
	struct command *command;
	struct error *error;
	const char *warning; /* already on standard error, which the screen hides; may be NULL */
	struct repeats *repeats; /* NULL without -r */
	enum repeat_role role;
};

/* Returns the exit status, which may be the command's. */
int monitor_run(const struct monitor *monitor);
const struct format *monitor_format(const struct options *options, struct error *error);
