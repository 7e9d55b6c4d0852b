/* Puts the parts together, and turns their errors into exit statuses. */
#include "base/clock.h"
#include "batch.h"
#include "check.h"
#include "choose.h"
#include "doctor.h"
#include "listing.h"
#include "metric_tables.h"
#include "metrics/builtin.h"
#include "privileges.h"
#include "sources/procfs/task.h"
#include "sources/sources.h"
#include "ui/screen.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <sys/resource.h>

enum status {
	STATUS_OK,
	STATUS_FAILED,
	STATUS_USAGE
};

struct app {
	struct options options;
	struct defaults defaults;
	struct host host;
	struct engine engine;
	struct perf_source *perf;
	choices choices;
	struct error error;
};

static enum status print(struct app *app, struct buffer *text)
{
	int failure = buffer_write(text, STDOUT_FILENO);

	buffer_free(text);
	if (!failure || failure == EPIPE)
		return STATUS_OK;
	error_set(&app->error, "cannot write: %s", strerror(failure));
	return STATUS_FAILED;
}

/* Capabilities from the executable's file are never lent to paths that the user chose. */
static bool guard_borrowed_privileges(struct app *app)
{
	if (!privileges_are_borrowed())
		return true;
	if (getuid() != geteuid() || getgid() != getegid())
		return fail(&app->error,
			    "will not run setuid or setgid; evtop --doctor, run from a plain "
			    "copy, shows how to give it file capabilities instead");
	privileges_lower();
	return !app->options.root || privileges_drop_all(&app->error);
}

static bool load_tables(struct app *app, const strings *paths)
{
	vec_for_each(path, paths) {
		if (!metric_tables_load(&app->engine.catalogue, &perf_dictionary(app->perf)->pmus,
					*path, &app->error))
			return false;
	}
	return true;
}

static bool load_definitions(struct app *app)
{
	struct engine *engine = &app->engine;

	if (!builtin_add_metrics(&engine->catalogue, &app->error) ||
	    !config_apply(engine, &app->defaults, builtin_panes_name, builtin_panes, &app->error) ||
	    !config_load(engine, &app->defaults, app->options.config, &app->error) ||
	    !load_tables(app, &app->defaults.metric_paths) ||
	    !load_tables(app, &app->options.metric_paths))
		return false;
	vec_for_each(metric, &app->options.expressions)
		catalogue_add(&engine->catalogue, *metric);
	app->options.expressions.len = 0;
	return true;
}

/* A thread's id selects its process, once. */
static bool find_target_processes(struct app *app)
{
	struct target *target = &app->engine.target;
	size_t kept = 0;

	vec_for_each(id, &target->pids) {
		size_t same = 0;
		pid_t pid;

		if (!task_find_process(&app->host, *id, &pid, &app->error))
			return false;
		target->pids.at[kept] = pid;
		while (target->pids.at[same] != pid)
			same++;
		kept += same == kept;
	}
	target->pids.len = kept;
	return true;
}

static bool check_target_cpus(struct app *app)
{
	struct perf_cpu_map *online = app->engine.target.cpus ? host_online_cpus(&app->host) : NULL;
	bool any = !online;

	for (int i = 0; online && i < perf_cpu_map__nr(online); i++)
		any |= target_has_cpu(&app->engine.target, perf_cpu_map__cpu(online, i).cpu);
	perf_cpu_map__put(online);
	return any || fail(&app->error, "-C: none of these CPUs is online; see "
					"/sys/devices/system/cpu/online");
}

/* Counting tasks takes a descriptor for each event and thread. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static uint64_t interval_of(const struct app *app)
{
	return app->options.interval_ns ?: app->defaults.interval_ns ?: NS_PER_SECOND;
}

static bool run_batch(struct app *app, const struct format *format)
{
	struct batch batch = {
		.engine = &app->engine,
		.format = format,
		.report.width = app->options.width,
		.interval_ns = interval_of(app),
		.count = app->options.count,
	};
	bool done;

	vec_for_each(choice, &app->choices)
		vec_push(&batch.report.views,
			 view_new(&app->engine, choice->pane, &choice->options, &app->error));
	done = batch_run(&batch, &app->error);
	batch_free(&batch);
	return done;
}

static enum status monitor(struct app *app)
{
	const struct format *format = format_find(app->options.format ?: "text", &app->error);
	bool on_screen = !app->options.batch && isatty(STDOUT_FILENO);

	if (!format || !check_target_cpus(app) ||
	    !check_definitions(&app->engine, CHECK_USERS, &app->error) ||
	    !choose_panes(&app->choices, &app->engine, &app->options, &app->defaults, on_screen,
			  &app->error))
		return STATUS_USAGE;
	if (on_screen)
		choose_remaining_panes(&app->choices, &app->engine);
	error_clear(&app->error);

	raise_descriptor_limit();
	if (!find_target_processes(app) ||
	    !privileges_trim(access_needs_admin(&app->host), &app->error))
		return STATUS_FAILED;
	if (on_screen ? screen_run(&app->engine, &app->choices, interval_of(app),
				   app->options.count, &app->error) :
			run_batch(app, format))
		return STATUS_OK;
	return STATUS_FAILED;
}

static enum status check(struct app *app)
{
	struct buffer text = { 0 };

	if (!check_definitions(&app->engine, CHECK_EVERYTHING, &app->error) ||
	    !choose_panes(&app->choices, &app->engine, &app->options, &app->defaults, true,
			  &app->error))
		return STATUS_USAGE;
	buffer_printf(&text, "no mistakes in %zu metrics, %zu groups and %zu panes\n",
		      app->engine.catalogue.metrics.len, app->engine.panes.groups.len,
		      app->engine.panes.panes.len);
	return print(app, &text);
}

/* --list and --doctor show what a run would get, so they too work with trimmed privileges. */
static enum status describe(struct app *app)
{
	const struct options *options = &app->options;
	const struct format *format = format_find(options->format ?: "text", &app->error);
	AUTO_BUFFER struct buffer text = { 0 };

	if (!format)
		return STATUS_USAGE;
	tracepoints_problem(&perf_dictionary(app->perf)->tracepoints);
	if (!privileges_trim(access_needs_admin(&app->host), &app->error))
		return STATUS_FAILED;
	target_free(&app->engine.target);
	app->engine.target = (struct target){ 0 };
	if (options->mode == MODE_DOCTOR)
		doctor_write(&text, &app->engine, app->perf);
	else if (!listing_write(&text, &app->engine, options->pattern, format == &json_format))
		complain("nothing is named like '%s'", options->pattern);
	return print(app, &text);
}

static enum status run(struct app *app, int argc, char **argv)
{
	struct buffer text = { 0 };

	if (!options_parse(&app->options, argc, argv, &app->error))
		return STATUS_USAGE;
	if (app->options.mode == MODE_HELP || app->options.mode == MODE_VERSION) {
		if (app->options.mode == MODE_HELP)
			options_describe(&text);
		else
			buffer_puts(&text, PACKAGE_STRING "\n");
		return print(app, &text);
	}

	if (!guard_borrowed_privileges(app))
		return STATUS_FAILED;
	if (!host_init(&app->host, app->options.root, &app->error))
		return app->options.root ? STATUS_USAGE : STATUS_FAILED;
	app->engine.target = app->options.target;
	app->options.target = (struct target){ 0 };
	app->perf = sources_register(&app->engine.events, &app->host, &app->engine.target);
	if (!load_definitions(app))
		return STATUS_USAGE;
	if (app->options.mode == MODE_CHECK)
		return check(app);
	return app->options.mode == MODE_MONITOR ? monitor(app) : describe(app);
}

int main(int argc, char **argv)
{
	struct app app = { 0 };
	enum status status;

	/* Only characters follow the locale; numbers never do. */
	setlocale(LC_CTYPE, "");
#ifdef M_ARENA_MAX
	/* The threads take turns, so arenas of their own would only cost memory. */
	mallopt(M_ARENA_MAX, 1);
#endif
	engine_init(&app.engine);
	status = run(&app, argc, argv);
	if (status != STATUS_OK && app.error.message)
		complain("%s", app.error.message);

	error_clear(&app.error);
	vec_free(&app.choices);
	engine_free(&app.engine);
	defaults_free(&app.defaults);
	options_free(&app.options);
	return status;
}
