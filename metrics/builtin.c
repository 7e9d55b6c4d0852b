#include "metrics/builtin.h"

#include "metrics/json_metrics.h"

const char builtin_panes_name[] = "builtin-panes.conf";
static const char builtin_metrics_name[] = "builtin-metrics.json";

const char builtin_panes[] =
#include "metrics/builtin-panes.conf.inc"
	;

static const char builtin_metrics[] =
#include "metrics/builtin-metrics.json.inc"
	;

bool builtin_is_source(const char *source)
{
	return source == builtin_panes_name || source == builtin_metrics_name;
}

bool builtin_add_metrics(struct catalogue *catalogue, struct error *error)
{
	struct json_file file;
	const json_t *entry;
	size_t index;

	if (!json_file_parse(&file, builtin_metrics_name, builtin_metrics, NAMES_PORTABLE, error))
		return false;
	json_array_foreach(file.root, index, entry)
		catalogue_add(catalogue, json_entry_to_metric(&file, entry));
	json_file_free(&file);
	return true;
}
