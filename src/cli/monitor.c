#include "cli/monitor.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/privileges.h"
#include "cli/batch.h"
#include "cli/definitions.h"
#include "cli/measure.h"
#include "cli/recordings.h"
#include "cli/replay_log.h"
#include "cli/saved.h"
#include "cli/why.h"
#include "config/check.h"
#include "rules/rules.h"
#include "sources/bpf/calls.h"
#include "sources/cgroup/cgroup.h"
#include "sources/perf/access.h"
#include "sources/procfs/task.h"
#include "sources/sources.h"
#include "sources/tasks/control.h"
#include "ui/screen.h"
#include "ui/terminal_type.h"

#include <sys/resource.h>

const struct format *monitor_format(const struct options *options, struct error *error)
{
	if (options->why && strcasecmp(options->format ?: "text", "text") == 0)
		return &why_format;
	return options->separator ? &perf_stat_format :
				    format_find(options->format ?: "text", error);
}

/* A thread's id selects its process, once. */
static bool find_target_processes(const struct monitor *monitor)
{
	struct target *target = &monitor->engine->target;
	AUTO_FREE pid_t *ids = target->pids.at;
	size_t count = target->pids.len;

	target->pids.at = NULL;
	target_forget_pids(target);
	for (size_t i = 0; i < count; i++) {
		pid_t pid;

		if (!task_find_process(monitor->host, ids[i], &pid, monitor->error))
			return false;
		target_add_pid(target, pid);
	}
	return true;
}

/* Those that are offline stay in the target, since they may return. */
static bool check_cpus(const struct monitor *monitor)
{
	const struct target *target = &monitor->engine->target;
	struct perf_cpu_map *online = target->cpus ? host_online_cpus(monitor->host) : NULL;
	struct idmap chosen = { 0 };
	AUTO_FREE char *absent = NULL;
	bool any;

	if (!online)
		return true;
	for (int i = 0; i < perf_cpu_map__nr(online); i++) {
		if (target_has_cpu(target, perf_cpu_map__cpu(online, i).cpu))
			idmap_put(&chosen, perf_cpu_map__cpu(online, i).cpu, 0);
	}
	any = chosen.count;
	absent = target_list_absent_cpus(target, &chosen);
	idmap_free(&chosen);
	perf_cpu_map__put(online);
	if (any && absent)
		complain("-C: these CPUs are not online, and are left out: %s", absent);
	return any || fail(monitor->error,
			   "-C: none of these CPUs is online; see /sys/devices/system/cpu/online");
}

static bool check_target(const struct monitor *monitor)
{
	if (monitor->engine->target.command && !monitor->host->is_live)
		return fail(monitor->error,
			    "a command can be measured only in the /proc of evtop's own pid "
			    "namespace; drop --root, or add -a to only set the duration");
	return cgroups_resolve_target(monitor->host, &monitor->engine->target, monitor->error) &&
	       check_cpus(monitor);
}

/* What the panes that were asked for call for. It decides what privileges are kept. */
struct demand {
	unsigned int kinds; /* of their rows */
	unsigned int flags; /* of their events on call paths */
};

static void add_demand(struct demand *demand, const struct table *table)
{
	demand->kinds |= BIT(table->kind);
	vec_for_each(column, &table->columns) {
		vec_for_each(need, &column->query.needs) {
			if (need->kind == ROWS_STACK && need->event->on[ROWS_STACK].spec)
				demand->flags |= need->event->on[ROWS_STACK].spec->flags;
		}
	}
}

static struct demand demand_of(const struct monitor *monitor, const choices *list)
{
	AUTO_ERROR struct error ignored = { 0 };
	struct demand demand = { 0 };

	vec_for_each(choice, list) {
		struct view *view =
			view_new(monitor->engine, choice->pane, &choice->options, &ignored);

		for (size_t i = 0; view && i < view->tables.len; i++)
			add_demand(&demand, view->tables.at[i]);
		view_free(view);
	}
	return demand;
}

/* All that the user named has been opened by now. `also` has a BIT() for each privilege. */
static bool get_ready(const struct monitor *monitor, unsigned int also, struct demand demand)
{
	bool reopens = monitor->options->output || monitor->options->record;
	bool can_hook = !obstacle_to_bpf(monitor->host).reason;
	bool needs_admin = (demand.flags & EVENT_UPROBES) && can_hook && !uprobe_links_work();
	struct rlimit limit;

	/* Counting tasks takes a descriptor for each event and thread. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	also |= demand.flags & EVENT_OF_ANY_TARGET ? BIT(PRIVILEGE_KERNEL_SYMBOLS) : 0;
	also |= monitor->engine->analyser || (demand.kinds & ON_KERNEL_ERROR) ?
			BIT(PRIVILEGE_KERNEL_LOG) :
			0;
	also |= (can_hook ? BIT(PRIVILEGE_HOOK) : 0) | (reopens ? BIT(PRIVILEGE_WRITE) : 0);
	return privileges_trim(access_needs_admin(monitor->host) || needs_admin, also,
			       monitor->error);
}

static uint64_t interval_of(const struct monitor *monitor)
{
	return monitor->options->interval_ns ?: monitor->defaults->interval_ns ?: NS_PER_SECOND;
}

/* On an engine of its own, which has no events that came from this run's flags. */
static bool would_load(const void *context, const char *text, struct error *error)
{
	const struct monitor *monitor = context;
	const struct options *options = monitor->options;
	struct defaults defaults = { 0 };
	struct engine engine;
	struct panes panes = { 0 };
	struct definitions definitions = {
		.engine = &engine,
		.panes = &panes,
		.host = monitor->host,
		.options = &(struct options){ 0 },
		.defaults = &defaults,
		/* Compiling is slow, and only serves to tell their events from --bpf's. */
		.skips_bpf = !options->bpf_paths.len || options->no_bpf || options->replay,
	};
	bool loads;

	engine_init(&engine);
	definitions.perf = sources_register(&engine.events, monitor->host, &engine.target);
	loads = definitions_try_saved(&definitions, text, error);
	panes_free(&panes);
	engine_free(&engine);
	defaults_free(&defaults);
	return loads;
}

static char *save(const void *context, struct error *error)
{
	const struct monitor *monitor = context;

	return saved_write(&monitor->engine->catalogue, monitor->panes, would_load, monitor, error);
}

static int run_screen(const struct monitor *monitor, choices *list, struct demand demand)
{
	bool has_usual_definitions =
		!monitor->options->config && !monitor->options->metric_paths.len;
	const struct screen_settings settings = { monitor->panes,
						  list,
						  interval_of(monitor),
						  monitor->options->count,
						  task_control_for(monitor->host),
						  has_usual_definitions ? save : NULL,
						  monitor,
						  monitor->warning,
						  monitor->defaults->has_vim_keys };

	choose_remaining_panes(list, monitor->engine, monitor->panes);
	if (get_ready(monitor, BIT(PRIVILEGE_CONTROL) | BIT(PRIVILEGE_KERNEL_SYMBOLS), demand) &&
	    screen_run(monitor->engine, &settings, monitor->error))
		return STATUS_OK;
	return STATUS_FAILED;
}

static int run_logger(const struct monitor *monitor, struct logger *logger, struct summary *summary,
		      struct demand demand)
{
	const struct options *options = monitor->options;
	enum opening opening = options->repeats && !summary_can_repeat(summary, monitor->error) ?
				       OPEN_MISMATCH :
				       logger_open(logger, monitor->error);

	if (opening != OPENED)
		return opening == OPEN_MISMATCH ? STATUS_USAGE : STATUS_FAILED;
	if (!get_ready(monitor, logger->destination.replaces ? BIT(PRIVILEGE_CHOWN) : 0, demand))
		return STATUS_FAILED;
	if (options->replay)
		return replay_log_run(logger, options, monitor->error);
	if (!options->command)
		return batch_run(logger, interval_of(monitor),
				 options->count	      ?:
					 options->why ? WHY_INTERVALS :
							0,
				 monitor->error) ?
			       STATUS_OK :
			       STATUS_FAILED;
	if (monitor->role == REPEAT_REPORTS)
		return measure_report_repeats(logger, summary, monitor->error) ?
			       monitor->repeats->status :
			       STATUS_FAILED;
	if (!measure_run(logger, summary, monitor->command, options->interval_ns, options->count,
			 monitor->error))
		return STATUS_FAILED;
	command_finish(monitor->command);
	return monitor->command->status;
}

/* A table holds a name once, so the second of these would be left out in silence. */
static void warn_of_lost_column(const struct monitor *monitor)
{
	const column_specs *asked = &monitor->options->columns;
	struct idmap metrics = { 0 };
	const struct column_spec *clash = NULL;

	vec_for_each(column_spec, asked) {
		if (column_spec->type == COLUMN_METRIC &&
		    catalogue_find(&monitor->engine->catalogue, column_spec->name.text, NULL))
			idmap_put(&metrics, id_of_text(column_spec->name.text), 0);
	}
	vec_for_each(column_spec, asked) {
		if (column_spec->type == COLUMN_EVENT &&
		    events_find(&monitor->engine->events, column_spec->name.text) &&
		    idmap_get(&metrics, id_of_text(column_spec->name.text)) != NO_INDEX)
			clash = column_spec;
	}
	idmap_free(&metrics);
	if (clash)
		complain("an event and a metric are both named %s, and only the first is a column; "
			 "rename the metric",
			 clash->name.text);
}

static int run_log(const struct monitor *monitor, const choices *list, const struct format *format,
		   struct demand demand)
{
	const struct options *options = monitor->options;
	struct engine *engine = monitor->engine;
	struct logger logger = {
		.engine = engine,
		.format = format,
		.report = { .width = options->width,
			    .separator = options->separator,
			    .label = options->label,
			    .is_for_humans = options->is_for_humans,
			    .has_intervals = !options->command || options->interval_ns },
		/* The command keeps standard output to itself. */
		.destination = { options->output, options->output  ? -1 :
						  options->command ? STDERR_FILENO :
								     STDOUT_FILENO },
	};
	struct summary summary = { 0 };
	int status;

	/* A run only checks the file, and closing a pipe would send its reader away. */
	if (monitor->repeats && monitor->role == REPEAT_MEASURES && files_is_pipe(options->output))
		logger.destination.path = "/dev/null";
	vec_for_each(choice, list) {
		struct view *view =
			view_new(engine, choice->pane, &choice->options, monitor->error);

		logger_add_view(&logger, view, format->has_one_table || engine->target.command);
	}
	vec_for_each(logged, &logger.report.tables) {
		if (!logged->table->top && row_kind_is_task(logged->table->kind))
			logged->table->top = format->default_top;
	}
	if (options->command)
		measure_add_summary(&logger, &summary, monitor->repeats);
	if (options->why)
		why_prepare(&logger);
	status = run_logger(monitor, &logger, &summary, demand);
	if (options->why && status == STATUS_OK)
		status = why_status(&logger);
	summary_free(&summary);
	logger_free(&logger);
	return status;
}

/* The screen and a standard recording have rules unasked. */
static int start_rules(const struct monitor *monitor, struct demand demand, bool on_screen)
{
	const struct options *options = monitor->options;
	bool are_wanted = on_screen || (demand.kinds & ON_FINDING) ||
			  (options->record && recordings_are_standard(options));

	if (options->why && !(demand.kinds & ON_FINDING)) {
		error_set(monitor->error, "--why needs the pane findings, which your configuration "
					  "has replaced; give yours another name");
		return STATUS_USAGE;
	}
	if (!are_wanted || monitor->engine->why_no_analyser)
		return STATUS_OK;
	return rules_new(monitor->engine, &monitor->panes->rules,
			 options->why ? REMEMBER_ALL :
			 on_screen    ? REMEMBER_RECENT :
					REMEMBER_NOTHING,
			 monitor->error) ?
		       STATUS_OK :
		       STATUS_USAGE;
}

static int run_chosen(const struct monitor *monitor, choices *list, const struct format *format,
		      bool on_screen)
{
	const struct options *options = monitor->options;
	struct demand demand = demand_of(monitor, list);
	recorded_views recorded = { 0 };
	int status = options->record ? recordings_begin(monitor->engine, monitor->host, options,
							list, &recorded, monitor->error) :
				       STATUS_OK;

	warn_of_lost_column(monitor);
	/* A recording that nobody watches has no log, unless one was asked for. */
	if (options->record && !on_screen && !options->batch)
		list->len = 0;
	if (status == STATUS_OK && !recordings_check_output(options, monitor->error))
		status = STATUS_USAGE;
	if (status == STATUS_OK)
		status = start_rules(monitor, demand, on_screen);
	if (status == STATUS_OK)
		status = on_screen ? run_screen(monitor, list, demand) :
				     run_log(monitor, list, format, demand);
	rules_free(rules_of(monitor->engine));
	recordings_end(&recorded);
	return status;
}

static bool choose(const struct monitor *monitor, choices *list, bool on_screen)
{
	const struct options *options = monitor->options;

	monitor->engine->why_no_analyser =
		options->no_rules ?
			"there are no findings with --no-rules" :
		options->command ?
			"there are no findings with a command; -n sets how long to look" :
			rules_obstacle(monitor->engine);
	return choose_panes(list, monitor->engine, monitor->panes, options, monitor->defaults,
			    on_screen, monitor->error);
}

int monitor_run(const struct monitor *monitor)
{
	const struct options *options = monitor->options;
	const struct format *format = monitor_format(options, monitor->error);
	bool on_screen = !options->batch && !options->quiet && isatty(STDOUT_FILENO) &&
			 terminal_can_show_screen();
	choices list = { 0 };
	int status;

	if (!format || !(options->replay || check_target(monitor)) ||
	    !check_definitions(monitor->engine, monitor->panes, CHECK_USERS, monitor->error) ||
	    !choose(monitor, &list, on_screen))
		status = STATUS_USAGE;
	else if (!options->replay && !find_target_processes(monitor))
		status = STATUS_FAILED;
	else
		status = run_chosen(monitor, &list, format, on_screen);
	vec_free(&list);
	return status;
}
