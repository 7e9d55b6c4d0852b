/* --record and --replay: opening the recording, and choosing what goes into it. */
#pragma once

#include "cli/options.h"
#include "cli/status.h"
#include "sources/perf/perf.h"
#include "view/view.h"

/* The views that are read only for the recording's sake. */
typedef VEC(struct view *) recorded_views;

/* Returns an exit status, as do the others. `list` are the panes that the flags choose. */
int recordings_begin(struct engine *engine, const struct host *host, const struct options *options,
		     const choices *list, recorded_views *views, struct error *error);
/* Whether --record keeps the standard views and what the rules read, or only what is named. */
bool recordings_are_standard(const struct options *options);
void recordings_end(recorded_views *views);

/* Makes the recording the engine's source, and gives up every privilege. */
int recordings_open_replay(struct engine *engine, const struct options *options,
			   struct perf_source **perf, struct error *error);

/* Refuses a log that would go into the recording itself. */
bool recordings_check_output(const struct options *options, struct error *error);
