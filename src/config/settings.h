/* The keys that each type of section takes, and how their values are read and written. */
#pragma once

#include "config/ini_file.h"
#include "sources/files/definition.h"
#include "view/panes.h"

/* The [evtop] and [event] sections. A zeroed one sets nothing. */
struct defaults {
	uint64_t interval_ns;
	column_specs panes;
	struct formula group;
	bool has_vim_keys;
	strings metric_paths, bpf_paths;
	event_definitions events; /* that have yet to be declared */
};

/* The values of a pane's display, in the order of their enum. */
extern const char *const display_names[];

void defaults_free(struct defaults *defaults);

/* Whether any type of section takes this key. */
bool settings_has_key(const char *name);
/* `target` is what a section of this type defines: a struct metric for "metric", and so on. */
bool settings_apply(void *target, const struct section *section, const char *type,
		    struct error *error);
/* Appends the section that would define the pane as it is now. */
void settings_write_pane(struct buffer *out, const struct pane *pane);
