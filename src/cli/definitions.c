#include "cli/definitions.h"

#include "base/files.h"
#include "cli/bpf_files.h"
#include "cli/choose.h"
#include "config/builtin.h"
#include "config/check.h"
#include "config/defined_events.h"
#include "config/metric_tables.h"
#include "config/salvage.h"
#include "view/figure_table.h"

#define MAX_NAMED 10

static bool load_tables(struct definitions *definitions, const strings *paths, struct error *error)
{
	vec_for_each(path, paths) {
		if (!metric_tables_load(&definitions->engine->catalogue,
					&perf_dictionary(definitions->perf)->pmus, *path, error))
			return false;
	}
	return true;
}

static bool load_bpf_once(struct definitions *definitions, bool *is_loaded, struct options *options,
			  struct error *error)
{
	if (*is_loaded || (!definitions->defaults->bpf_paths.len && !options->bpf_paths.len))
		return true;
	*is_loaded = true;
	if (definitions->skips_bpf)
		bpf_files_assume_absent(&definitions->engine->events);
	return definitions->skips_bpf || bpf_files_load(definitions->engine, definitions->host,
							definitions->defaults, options, error);
}

static bool declare_events_once(struct definitions *definitions, struct error *error)
{
	bool had_them = definitions->has_events;

	definitions->has_events = true;
	return had_them ||
	       defined_events_declare(&definitions->engine->events,
				      definitions->options->replay ? NULL : definitions->host,
				      &definitions->defaults->events, error);
}

/* It cannot fail, but it comes in a row of steps that can. */
static bool yield_names(struct definitions *definitions)
{
	builtin_yield_names(&definitions->engine->catalogue, &definitions->engine->events,
			    definitions->panes);
	return true;
}

static void forget(struct definitions *definitions)
{
	pmus_forget_tables(&perf_dictionary(definitions->perf)->pmus);
	panes_free(definitions->panes);
	catalogue_free(&definitions->engine->catalogue);
	defaults_free(definitions->defaults);
	*definitions->defaults = (struct defaults){ 0 };
}

/* All that comes before saved.conf, in place of what was loaded before. */
static bool load_unsaved(struct definitions *definitions, struct error *error)
{
	struct engine *engine = definitions->engine;
	struct defaults *defaults = definitions->defaults;
	struct options *options = definitions->options;
	AUTO_FREE char *cpuid = engine->events.constants->processor(engine->events.constants);

	forget(definitions);
	return builtin_load(&engine->catalogue, definitions->panes, defaults,
			    &perf_dictionary(definitions->perf)->processor, cpuid, error) &&
	       config_load(&engine->catalogue, definitions->panes, defaults, options->config,
			   error) &&
	       load_tables(definitions, &defaults->metric_paths, error) &&
	       load_tables(definitions, &options->metric_paths, error) &&
	       declare_events_once(definitions, error) &&
	       load_bpf_once(definitions, &definitions->has_bpf, options, error) &&
	       yield_names(definitions);
}

static bool add_saved(struct definitions *definitions, const char *text, struct error *error)
{
	AUTO_FREE char *path = config_user_path(SAVED_FILE);
	struct engine *engine = definitions->engine;
	struct defaults *defaults = definitions->defaults;

	strings_free(&defaults->metric_paths);
	strings_free(&defaults->bpf_paths);
	event_definitions_free(&defaults->events);
	return config_apply(&engine->catalogue, definitions->panes, defaults,
			    catalogue_keep_source(&engine->catalogue, path), text, error) &&
	       (!defaults->events.len || fail(error, "%s: move this [event] to evtop.conf",
					      defaults->events.at[0]->place)) &&
	       load_tables(definitions, &defaults->metric_paths, error) &&
	       load_bpf_once(definitions, &definitions->has_saved_bpf,
			     &(struct options){ .replay = definitions->options->replay }, error) &&
	       yield_names(definitions);
}

/* A metric that replaces a built-in one can be sound itself, and yet break what uses that. */
static void list_breakage(const struct definitions *definitions, strings *messages)
{
	struct engine *engine = definitions->engine;
	struct view_options usual = { ROWS_NONE, .for_screen = true, .subject.pid = getpid() };
	struct target target = engine->target;
	AUTO_ERROR struct error error = { 0 };
	struct figure_table header;
	choices list = { 0 };

	engine->target = (struct target){ 0 };
	if (!header_init(&header, engine, definitions->panes, &error))
		strings_add(messages, error.message);
	figure_table_free(&header);
	vec_for_each(pane, &definitions->panes->panes) {
		if (builtin_is_source((*pane)->origin.source) &&
		    !view_can_be_made(engine, *pane, &usual, &error))
			strings_add(messages, error.message);
	}
	if (!choose_panes(&list, engine, definitions->panes, &(struct options){ .rows = ROWS_NONE },
			  definitions->defaults, true, &error))
		strings_add(messages, error.message);
	vec_free(&list);
	engine->target = target;
}

struct trial {
	struct definitions *definitions;
	strings excused; /* what is broken without saved.conf too */
	struct error error;
};

static void trial_free(struct trial *trial)
{
	strings_free(&trial->excused);
	error_clear(&trial->error);
}

#define AUTO_TRIAL __attribute__((cleanup(trial_free)))

static bool is_sound(struct trial *trial)
{
	AUTO_STRINGS strings messages = { 0 };

	if (!check_definitions(trial->definitions->engine, trial->definitions->panes, CHECK_USERS,
			       &trial->error))
		return false;
	list_breakage(trial->definitions, &messages);
	vec_for_each(message, &messages) {
		if (!strings_contain(&trial->excused, *message))
			return fail(&trial->error, "%s", *message);
	}
	return true;
}

static bool loads(void *context, const char *text)
{
	struct trial *trial = context;

	return load_unsaved(trial->definitions, &trial->error) &&
	       add_saved(trial->definitions, text, &trial->error) && is_sound(trial);
}

static bool loads_with_excuses(struct trial *trial, const char *text)
{
	if (!load_unsaved(trial->definitions, &trial->error))
		return false;
	list_breakage(trial->definitions, &trial->excused);
	return loads(trial, text);
}

bool definitions_try_saved(struct definitions *definitions, const char *text, struct error *error)
{
	AUTO_TRIAL struct trial trial = { definitions };

	return loads_with_excuses(&trial, text) || fail(error, "%s", trial.error.message);
}

static char *describe_loss(const char *path, const strings *left_out)
{
	AUTO_FREE char *names =
		strings_join(&(strings){ left_out->at, MIN(left_out->len, MAX_NAMED) }, ", ");

	return xasprintf(SAVED_FILE
			 " has mistakes%s%s%s; mend or delete %s, or press W to replace it",
			 left_out->len ? ", and this is left out: " : "", names,
			 left_out->len > MAX_NAMED ? " and more" : "", path);
}

/* Afterwards the engine has what is sound of it, and not yet the expressions of -E. */
static bool load_sound_part(struct definitions *definitions, const char *path, const char *text,
			    char **warning, struct error *error)
{
	AUTO_TRIAL struct trial trial = { definitions };
	AUTO_STRINGS strings left_out = { 0 };
	AUTO_FREE char *reason = NULL, *kept = NULL;

	if (loads_with_excuses(&trial, text))
		return true;
	reason = xstrdup(trial.error.message);
	kept = salvage_config(text, loads, &trial, &left_out);
	/* Then the mistake is in another file, and is reported when that is checked. */
	if (!loads(&trial, kept))
		return load_unsaved(definitions, error) &&
		       (add_saved(definitions, text, &trial.error) ||
			load_unsaved(definitions, error));
	*warning = describe_loss(path, &left_out);
	complain("%s", reason);
	complain("%s", *warning);
	return true;
}

static void lend_expressions(struct definitions *definitions)
{
	vec_for_each(metric, &definitions->options->expressions)
		catalogue_add(&definitions->engine->catalogue, *metric);
	yield_names(definitions);
}

/* Compiling a pane can probe the kernel, so a start that is going well tries only its own. */
static bool add_saved_if_run_can_start(struct definitions *definitions, const char *text)
{
	struct engine *engine = definitions->engine;
	AUTO_ERROR struct error ignored = { 0 };
	struct figure_table header = { 0 };
	choices list = { 0 };
	bool can_start;

	if (!add_saved(definitions, text, &ignored))
		return false;
	lend_expressions(definitions);
	can_start = check_definitions(engine, definitions->panes, CHECK_USERS, &ignored) &&
		    choose_panes(&list, engine, definitions->panes, definitions->options,
				 definitions->defaults, true, &ignored) &&
		    header_init(&header, engine, definitions->panes, &ignored);
	figure_table_free(&header);
	vec_free(&list);
	if (!can_start)
		engine->catalogue.metrics.len -= definitions->options->expressions.len;
	return can_start;
}

/* Adds the expressions of -E too, since those come last. */
static bool load_saved(struct definitions *definitions, const char *path, char **warning,
		       struct error *error)
{
	AUTO_BUFFER struct buffer contents = { 0 };
	bool is_text = files_read_text(&contents, path, error);
	/* A power cut can leave zeros at a file's end. What comes before them is still good. */
	const char *text = buffer_text(&contents);
	bool loaded;

	if (definitions->options->mode == MODE_CHECK) {
		loaded = is_text && add_saved(definitions, text, error);
	} else {
		if (!is_text)
			complain("%s", error->message);
		error_clear(error);
		if (add_saved_if_run_can_start(definitions, text))
			return true;
		loaded = load_sound_part(definitions, path, text, warning, error);
	}
	if (loaded)
		lend_expressions(definitions);
	return loaded;
}

bool definitions_load(struct definitions *definitions, char **warning, struct error *error)
{
	AUTO_FREE char *path = config_user_path(SAVED_FILE);

	if (!load_unsaved(definitions, error))
		return false;
	/* After su, HOME can be a directory that the user may not even look into. */
	if (!path || definitions->options->config || access(path, F_OK) != 0)
		lend_expressions(definitions);
	else if (!load_saved(definitions, path, warning, error))
		return false;
	/* The catalogue owns them now. */
	definitions->options->expressions.len = 0;
	return true;
}
