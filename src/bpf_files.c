#include "bpf_files.h"

#include "arguments.h"
#include "sources/bpf/bpf.h"

struct loader {
	struct engine *engine;
	const struct host *host;
	struct error *error;
	strings loaded; /* by real path, so that a file that is named twice is loaded once */
	strings names;
};

static bool check_name(const struct loader *loader, const char *path, const char *name)
{
	const struct metric *metric = catalogue_find(&loader->engine->catalogue, name, NULL);

	if (metric && strcmp(metric->name, name) == 0)
		return fail(loader->error,
			    "%s: there is already a metric named %s; choose a new name", path,
			    name);
	return check_metric_name(name, loader->error) ||
	       fail(loader->error, "%s: %s", path, loader->error->message);
}

static bool load(struct loader *loader, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	size_t first = loader->names.len;

	if (real && strings_contain(&loader->loaded, real))
		return true;
	strings_add(&loader->loaded, real ?: path);
#if HAVE_LIBBPF
	if (!user_counters_register(&loader->engine->events, loader->host, path, &loader->names,
				    loader->error))
		return false;
#else
	complain("%s is left out: this evtop was built without BPF", path);
#endif
	for (; first < loader->names.len; first++) {
		if (!check_name(loader, path, loader->names.at[first]))
			return false;
	}
	return true;
}

bool bpf_files_load(struct engine *engine, const struct host *host, const struct defaults *defaults,
		    struct options *options, struct error *error)
{
	struct loader loader = { engine, host, error };
	bool are_columns = !options->columns.len && !options->panes.len && !options->group.text;
	bool loaded = true;

	vec_for_each(path, &options->bpf_paths)
		loaded = loaded && load(&loader, *path);
	for (size_t i = 0; are_columns && i < loader.names.len; i++)
		wishes_add(&options->columns, WISH_EVENT, loader.names.at[i],
			   (struct origin){ .source = "--bpf" });
	vec_for_each(path, &defaults->bpf_paths)
		loaded = loaded && load(&loader, *path);
	strings_free(&loader.loaded);
	strings_free(&loader.names);
	return loaded;
}
