#include "cli/recordings.h"

#include "base/privileges.h"
#include "recording/recorder.h"
#include "recording/replay.h"
#include "view/figure_table.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#define WITHOUT_ZSTD "this evtop was built without libzstd, which recordings take"

static bool is_costly(struct need need)
{
	unsigned int flags = need.event->spec->flags;

	return (flags & (EVENT_SLOW | EVENT_HOT_PATH)) ||
	       ((flags & EVENT_MULTIPLEXED) && row_kind_is_task(need.kind));
}

/* Adds the names of its costly events. */
static bool costs_much(const struct query *query, strings *names)
{
	bool any = false;

	vec_for_each(need, &query->needs) {
		if (is_costly(*need))
			strings_add_once(names, need->event->spec->name);
		any |= is_costly(*need);
	}
	return any;
}

static bool is_costly_column(const struct column *column, void *names)
{
	return costs_much(&column->query, names);
}

static void leave_out_costly(struct table *table, strings *names)
{
	size_t kept = 0;

	columns_remove_if(&table->columns, is_costly_column, names);
	vec_for_each(filter, &table->filters) {
		if (costs_much(filter, names))
			query_free(filter);
		else
			table->filters.at[kept++] = *filter;
	}
	table->filters.len = kept;
}

static void say_what_is_left_out(const struct engine *engine, const strings *names)
{
	AUTO_STRINGS strings really = { 0 };
	AUTO_FREE char *list = NULL;

	vec_for_each(name, names) {
		if (event_exists_here(events_find_builtin(&engine->events, *name)))
			strings_add(&really, *name);
	}
	list = strings_join(&really, ", ");
	complain("recording the standard views, without these costly events: %s. To "
		 "record those too, name their panes with -P",
		 list);
}

static void add_default_views(recorded_views *views, struct engine *engine,
			      const struct choice *first, struct error *error)
{
	static const char *const defaults[] = { "recording", "recording_machine" };
	struct view_options options = { ROWS_NONE, first->options.group, .frugal = true,
					.for_recording = true };
	AUTO_STRINGS strings names = { 0 };

	array_for_each(name, defaults) {
		struct view *view = view_new(engine, panes_lookup(first->pane->defined_in, *name),
					     &options, error);

		vec_push(views, view);
		if (!view)
			return;
		vec_for_each(table, &view->tables)
			leave_out_costly(*table, &names);
	}
	say_what_is_left_out(engine, &names);
}

/* A replay's screen needs the header, whatever was shown or logged. */
static struct view *header_view(struct engine *engine, const struct panes *panes,
				struct error *error)
{
	struct view *view = NEW(struct view);

	if (header_init(&view->summary, engine, panes, error))
		return view;
	view_free(view);
	return NULL;
}

static int attach_recorder(struct engine *engine, const struct host *host, const char *path,
			   struct error *error)
{
#if HAVE_LIBZSTD
	enum recorder_opening opening = recorder_attach(engine, host, path, error);

	return opening == RECORDER_OPENED  ? STATUS_OK :
	       opening == RECORDER_REFUSED ? STATUS_USAGE :
					     STATUS_FAILED;
#else
	error_set(error, WITHOUT_ZSTD);
	return STATUS_USAGE;
#endif
}

bool recordings_are_standard(const struct options *options)
{
	return options->why ||
	       (!options->panes.len && !options->columns.len && !options->group.text);
}

int recordings_begin(struct engine *engine, const struct host *host, const struct options *options,
		     const choices *list, recorded_views *views, struct error *error)
{
	const struct panes *panes = list->at->pane->defined_in;
	int status;

	/* The write itself then reports that a file has reached its limit. */
	signal(SIGXFSZ, SIG_IGN);
	status = attach_recorder(engine, host, options->record, error);
	if (status != STATUS_OK)
		return status;
	vec_push(views, header_view(engine, panes, error));
	vec_push(views, view_new(engine, panes_lookup(panes, "recording_always"),
				 &(struct view_options){ ROWS_NONE }, error));
	vec_for_each(choice, list) {
		struct view_options with_summary = choice->options;

		with_summary.for_recording = true;
		vec_push(views, view_new(engine, choice->pane, &with_summary, error));
	}
	if (recordings_are_standard(options))
		add_default_views(views, engine, list->at, error);
	vec_for_each(view, views) {
		if (!*view)
			return STATUS_USAGE;
		vec_for_each(table, &(*view)->tables)
			vec_push(&engine->recorded_tables, &(*table)->watcher);
		vec_push(&engine->recorded_tables, &(*view)->summary.table->watcher);
	}
	return STATUS_OK;
}

void recordings_end(recorded_views *views)
{
	vec_for_each(view, views)
		view_free(*view);
	vec_free(views);
}

bool recordings_check_output(const struct options *options, struct error *error)
{
	const char *path = options->record ?: options->replay;
	struct stat recording, log;

	if (!path || stat(path, &recording) != 0 ||
	    (options->output ? stat(options->output, &log) : fstat(STDOUT_FILENO, &log)) != 0)
		return true;
	return log.st_dev != recording.st_dev || log.st_ino != recording.st_ino ||
	       fail(error, "the log would be written over the recording %s; send it elsewhere",
		    path);
}

int recordings_open_replay(struct engine *engine, const struct options *options,
			   struct perf_source **perf, struct error *error)
{
#if HAVE_LIBZSTD
	int fd = open(options->replay, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0) {
		error_set(error, "%s: %s", options->replay, strerror(errno));
		return STATUS_USAGE;
	}
	if (!privileges_drop_all(error))
		return STATUS_FAILED;
	*perf = replay_register(engine, fd, options->replay, options->from, error);
	return *perf ? STATUS_OK : STATUS_USAGE;
#else
	error_set(error, WITHOUT_ZSTD);
	return STATUS_USAGE;
#endif
}
