/* The interactive screen. All ncurses code is in this directory. */
#pragma once

#include "engine/view.h"

/* Shows the first of the panes, and runs until the user quits or `count` intervals have passed. */
bool screen_run(struct engine *engine, const choices *panes, uint64_t interval_ns, size_t count,
		struct error *error);
