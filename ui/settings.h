/* What the command line gives the screen. */
#pragma once

#include "model/task_control.h"
#include "view/view.h"

struct screen_settings {
	struct panes *definitions;
	const choices *panes; /* the first is shown first */
	uint64_t interval_ns;
	size_t count; /* of intervals to run for; 0 for no end */
	struct task_control control;
	/* Returns where it saved to, or NULL. Is NULL if the next run would not read that back. */
	char *(*save)(const void *context, struct error *error);
	const void *save_context;
	const char *first_message; /* may be NULL */
	bool has_vim_keys;
};
