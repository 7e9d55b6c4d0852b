/* Puts the parts together, and turns their errors into exit statuses. */
#include "base/privileges.h"
#include "cli/definitions.h"
#include "cli/doctor.h"
#include "cli/listing.h"
#include "cli/monitor.h"
#include "cli/option_checks.h"
#include "cli/recordings.h"
#include "config/builtin.h"
#include "config/check.h"
#include "output/format.h"
#include "self_test/self_test.h"
#include "sources/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <locale.h>
#include <malloc.h>
#if STATIC_BINARY
#include <langinfo.h>
#include <nss.h>
#endif

struct app {
	struct options options;
	struct defaults defaults;
	struct host host;
	struct engine engine;
	struct panes panes;
	struct perf_source *perf;
	struct command command;
	struct repeats *repeats;
	enum repeat_role role;
	char *warning;
	struct error error;
};

static int print(struct app *app, struct buffer *text)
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
	if (!privileges_are_from_file())
		return true;
	if (getuid() != geteuid() || getgid() != getegid())
		return fail(&app->error,
			    "will not run setuid or setgid; evtop --doctor, run from a plain "
			    "copy, shows how to give it file capabilities instead");
	privileges_lower();
	return !app->options.root || privileges_drop_all(&app->error);
}

static int check(struct app *app)
{
	struct buffer text = { 0 };
	AUTO_STRINGS strings remarks = { 0 };
	choices list = { 0 };
	bool fine = check_definitions(&app->engine, &app->panes, CHECK_EVERYTHING, &app->error) &&
		    choose_panes(&list, &app->engine, &app->panes, &app->options, &app->defaults,
				 true, &app->error);

	vec_free(&list);
	if (!fine)
		return STATUS_USAGE;
	check_idle_settings(&app->engine, &app->panes, &remarks);
	vec_for_each(remark, &remarks)
		complain("%s", *remark);
	buffer_printf(&text, "no mistakes in %zu metrics, %zu groups and %zu panes\n",
		      app->engine.catalogue.metrics.len, app->panes.groups.len,
		      app->panes.panes.len);
	return print(app, &text);
}

/* --list and --doctor show what a run would get, so they too work with trimmed privileges. */
static int describe(struct app *app)
{
	const struct options *options = &app->options;
	const struct format *format = monitor_format(options, &app->error);
	AUTO_BUFFER struct buffer text = { 0 };

	if (!format)
		return STATUS_USAGE;
	tracepoints_problem(&perf_dictionary(app->perf)->tracepoints);
	if (!privileges_trim(access_needs_admin(&app->host), BIT(PRIVILEGE_HOOK), &app->error))
		return STATUS_FAILED;
	target_free(&app->engine.target);
	app->engine.target = (struct target){ 0 };
	if (options->mode == MODE_DOCTOR)
		doctor_write(&text, &app->engine, &app->host);
	else if (!listing_write(&text, &app->engine, &app->panes, options->pattern,
				format == &json_format))
		complain("nothing is named like '%s'", options->pattern);
	return print(app, &text);
}

/* It tests the built-in metrics, so it reads no configuration. */
static int self_test(struct app *app)
{
	struct constants *constants = app->engine.events.constants;
	struct dictionary *dictionary = perf_dictionary(app->perf);
	AUTO_FREE char *cpuid = constants->processor(constants);
	struct buffer text = { 0 };
	bool passed;

	if (!builtin_load(&app->engine.catalogue, &app->panes, &app->defaults,
			  &dictionary->processor, cpuid, &app->error) ||
	    !privileges_trim(access_needs_admin(&app->host), 0, &app->error))
		return STATUS_FAILED;
	app->host.no_bpf = true;
	pmus_load(&dictionary->pmus);
	passed = self_test_run(&text, &app->engine, cpuid, pmus_core_count(&dictionary->pmus));
	return print(app, &text) ?: passed ? STATUS_OK : STATUS_FAILED;
}

static int add_sources(struct app *app)
{
	if (app->options.replay)
		return recordings_open_replay(&app->engine, &app->options, &app->perf, &app->error);
	app->perf = sources_register(&app->engine.events, &app->host, &app->engine.target);
	return STATUS_OK;
}

static int run(struct app *app, int argc, char **argv)
{
	struct buffer text = { 0 };
	int status = STATUS_OK;

	if (!options_parse(&app->options, argc, argv, &app->error) ||
	    !options_combine(&app->options, &app->error))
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
	if (app->options.repeats && app->options.mode == MODE_MONITOR)
		app->role = repeats_run(&app->repeats, &app->options, &status, &app->error);
	if (app->role == REPEAT_FAILED)
		return status;
	if (!host_init(&app->host, app->options.root, &app->error))
		return app->options.root ? STATUS_USAGE : STATUS_FAILED;
	app->host.no_bpf = app->options.no_bpf;
	app->host.max_slowdown_pct = app->options.max_slowdown_pct;
	app->engine.target = app->options.target;
	app->options.target = (struct target){ 0 };
	/* This early, little of evtop's memory counts towards the command's peak. */
	if (app->options.command && app->options.mode == MODE_MONITOR &&
	    !command_prepare(&app->command, app->options.command, &app->error))
		return STATUS_FAILED;
	if (app->options.measures_command)
		app->engine.target.command = app->command.pid;
	app->engine.target.children = &app->command.children;
	status = add_sources(app);
	if (status != STATUS_OK)
		return status;
	if (app->options.mode == MODE_SELF_TEST)
		return self_test(app);
	if (!definitions_load(&(struct definitions){ &app->engine, &app->panes, app->perf,
						     &app->host, &app->options, &app->defaults },
			      &app->warning, &app->error))
		return STATUS_USAGE;
	if (app->options.mode == MODE_CHECK)
		return check(app);
	if (app->options.mode != MODE_MONITOR)
		return describe(app);
	return monitor_run(&(struct monitor){ &app->engine, &app->panes, &app->host, &app->options,
					      &app->defaults, &app->command, &app->error,
					      app->warning, app->repeats, app->role });
}

/* A closed standard stream must stay unusable, rather than become the next file that is opened. */
static void reserve_standard_streams(void)
{
	int fd;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_indirect(&fd);
}

/* A static glibc can crash in the machine's modules for users and encodings. */
static void disable_loadable_modules(void)
{
#if STATIC_BINARY
	__nss_configure_lookup("passwd", "files");
	if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
		setlocale(LC_CTYPE, "C");
#endif
}

/* jansson would report a lack of memory as bad JSON. */
static void *allocate_for_json(size_t size)
{
	return xcalloc(1, size);
}

int main(int argc, char **argv)
{
	struct app app = { 0 };
	int status;

	/* Only characters follow the locale; numbers never do. */
	setlocale(LC_CTYPE, "");
	disable_loadable_modules();
#ifdef M_ARENA_MAX
	/* The threads take turns, so arenas of their own would only cost memory. */
	mallopt(M_ARENA_MAX, 1);
	/* With a mapping of its own, an array of rows leaves no hole in the heap when it grows. */
	mallopt(M_MMAP_THRESHOLD, 32 << 10);
#endif
	json_set_alloc_funcs(allocate_for_json, free);
	reserve_standard_streams();
	engine_init(&app.engine);
	status = run(&app, argc, argv);
	if (status != STATUS_OK && app.error.message)
		complain("%s", app.error.message);

	command_finish(&app.command);
	vec_free(&app.command.children.inherited);
	error_clear(&app.error);
	free(app.warning);
	panes_free(&app.panes);
	engine_free(&app.engine);
	defaults_free(&app.defaults);
	options_free(&app.options);
	return status;
}
