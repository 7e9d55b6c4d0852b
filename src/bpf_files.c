#include "bpf_files.h"

#include "engine/arguments.h"
#include "sources/bpf/bpf.h"

struct loader {
	struct engine *engine;
	const struct host *host;
	struct error *error;
	strings loaded; /* by real path, so that a file that is named twice is loaded once */
	strings names;
	bool left_out;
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
	/* A program can read all of the kernel's memory, so not even its file is parsed. */
	if (!HAVE_LIBBPF || privileges_are_borrowed()) {
		complain("%s is left out: %s", path,
			 HAVE_LIBBPF ? "evtop does not lend its file's capabilities to other BPF "
				       "programs; run it as root" :
				       "this evtop was built without BPF");
		loader->left_out = true;
		return true;
	}
#if HAVE_LIBBPF
	if (!user_counters_register(&loader->engine->events, loader->host, path, &loader->names,
				    loader->error))
		return false;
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
	if (loader.left_out)
		loaded = fail(error, "--bpf cannot be used here");
	for (size_t i = 0; are_columns && i < loader.names.len; i++)
		wishes_add(&options->columns, WISH_EVENT, loader.names.at[i],
			   (struct origin){ .source = "--bpf" });
	vec_for_each(path, &defaults->bpf_paths)
		loaded = loaded && load(&loader, *path);
	strings_free(&loader.loaded);
	strings_free(&loader.names);
	return loaded;
}
