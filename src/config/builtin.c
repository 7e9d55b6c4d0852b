#include "config/builtin.h"

#include "metrics/json_metrics.h"

#include <ctype.h>

static const char metrics_name[] = "builtin-metrics.json", panes_name[] = "builtin-panes.conf";

static const char metrics_text[] =
#include "metrics/builtin-metrics.json.inc"
	;

static const char panes_text[] =
#include "metrics/builtin-panes.conf.inc"
	;

/* The panes of these come after the others in Tab's order. */
static const struct {
	const char *name, *text;
} sealed_files[] = {
	{
		"builtin-header.conf",
#include "metrics/builtin-header.conf.inc"
	},
	{
		"builtin-memory.conf",
#include "metrics/builtin-memory.conf.inc"
	},
	{
		"builtin-disks.conf",
#include "metrics/builtin-disks.conf.inc"
	},
	{
		"builtin-network.conf",
#include "metrics/builtin-network.conf.inc"
	},
	{
		"builtin-interrupts.conf",
#include "metrics/builtin-interrupts.conf.inc"
	},
	{
		"builtin-descriptors.conf",
#include "metrics/builtin-descriptors.conf.inc"
	},
	{
		"builtin-cgroups.conf",
#include "metrics/builtin-cgroups.conf.inc"
	},
	{
		"builtin-profiles.conf",
#include "metrics/builtin-profiles.conf.inc"
	},
	{
		"builtin-rules.conf",
#include "metrics/builtin-rules.conf.inc"
	},
};

static bool add_metrics(struct catalogue *catalogue, struct error *error)
{
	struct json_file file;
	const json_t *entry;
	size_t index;

	if (!json_file_parse(&file, metrics_name, metrics_text, NAMES_PORTABLE, error))
		return false;
	json_array_foreach(file.root, index, entry)
		catalogue_add(catalogue, json_entry_to_metric(&file, entry));
	json_file_free(&file);
	return true;
}

/* These columns are newer than their panes, so a user's metric of that name is not meant. */
static void seal_screen_only_columns(const struct panes *panes)
{
	vec_for_each(pane, &panes->panes) {
		vec_for_each(column, &(*pane)->columns)
			column->name.origin.is_sealed |=
				pane_is_screen_only(*pane, column->name.text);
	}
}

bool builtin_load(struct catalogue *catalogue, struct panes *panes, struct defaults *defaults,
		  processor_events *events, const char *cpuid, struct error *error)
{
	bool loaded = add_metrics(catalogue, error) &&
		      processors_load(catalogue, events, cpuid, error) &&
		      config_apply(catalogue, panes, defaults, panes_name, panes_text, error);

	array_for_each(file, sealed_files)
		loaded = loaded && config_apply_sealed(catalogue, panes, defaults, file->name,
						       file->text, error);
	seal_screen_only_columns(panes);
	catalogue->builtin_count = catalogue->metrics.len;
	return loaded;
}

/* A metric's name matches in any letter case, and built-in events' names are in lower case. */
static void free_event_name(struct events *events, const char *name)
{
	AUTO_FREE char *lower = xstrdup(name);

	for (char *letter = lower; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	events_free_name(events, lower);
}

void builtin_yield_names(struct catalogue *catalogue, struct events *events,
			 const struct panes *panes)
{
	for (size_t i = catalogue->builtin_count; i < catalogue->metrics.len; i++) {
		const struct metric *metric = catalogue->metrics.at[i];

		/* Once for each name, since freeing it passes all its definitions. */
		if (metric != catalogue_latest(catalogue, metric->name))
			continue;
		free_event_name(events, metric->name);
		catalogue_free_name(catalogue, metric->name);
	}
	vec_for_each(name, &catalogue->groups.list)
		catalogue_free_name(catalogue, *name);
	vec_for_each(name, &panes->group_names.list)
		catalogue_free_name(catalogue, *name);
	vec_for_each(event, &events->all)
		catalogue_free_name(catalogue, (*event)->full_name);
}

bool builtin_is_source(const char *source)
{
	array_for_each(file, sealed_files) {
		if (source == file->name)
			return true;
	}
	return source == metrics_name || source == panes_name || processors_is_source(source);
}
