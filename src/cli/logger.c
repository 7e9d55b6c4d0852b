#include "cli/logger.h"

#include "base/clock.h"
#include "rules/rules.h"
#include "view/notes.h"

void logger_add_view(struct logger *logger, struct view *view, bool only_main)
{
	vec_push(&logger->views, view);
	logger->report.pane_count++;
	vec_for_each(table, &view->tables) {
		if (!only_main || *table == view->main || *table == view->remainder)
			vec_push(&logger->report.tables,
				 (struct logged_table){ view->pane->name, *table });
	}
}

enum opening logger_open(struct logger *logger, struct error *error)
{
	const struct format *format = logger->format;

	vec_for_each(logged, &logger->report.tables) {
		if (logger->report.label &&
		    columns_find_exactly(&logged->table->columns, LABEL_FIELD)) {
			error_set(error, "--label adds the field " LABEL_FIELD
					 ", which a column has taken; rename that column");
			return OPEN_MISMATCH;
		}
	}
	logger->begun = true;
	if (format->begin && !format->begin(&logger->report, &logger->destination.header, error))
		return OPEN_MISMATCH;
	logger->destination.replaces = format->replaces_file;
	return destination_open(&logger->destination, error);
}

bool logger_has_files(const struct logger *logger)
{
	return logger->destination.path || logger->engine->recorder;
}

bool logger_reopen(struct logger *logger, struct error *error)
{
	struct recorder *recorder = logger->engine->recorder;

	return destination_open(&logger->destination, error) == OPENED &&
	       (!recorder || recorder->ops->reopen(recorder, error) != REOPEN_FAILED);
}

void logger_free(struct logger *logger)
{
	if (logger->begun && logger->format->end)
		logger->format->end(&logger->report);
	destination_close(&logger->destination);
	vec_free(&logger->report.tables);
	vec_for_each(view, &logger->views)
		view_free(*view);
	vec_free(&logger->views);
	strings_free(&logger->notes_given);
	idmap_free(&logger->explained);
	buffer_free(&logger->out);
}

static void warn_of_actions(struct logger *logger)
{
	AUTO_STRINGS strings warnings = { 0 };

	rules_take_warnings(logger->engine, &warnings);
	vec_for_each(warning, &warnings)
		complain("%s", *warning);
}

/* Also explains the unknown cells of the tables that are about to be written. */
static void give_notes(struct logger *logger, const logged_tables *written)
{
	size_t given = logger->notes_given.len;

	warn_of_actions(logger);
	vec_for_each(view, &logger->views) {
		if ((*view)->selected.notice)
			strings_add_once(&logger->notes_given, (*view)->selected.notice);
	}
	vec_for_each(logged, &logger->report.tables) {
		AUTO_REASONS reasons all = { 0 };

		table_add_notes(logged->table, NOTES_OF_LOG, &all);
		reasons_write(&all, "", &logger->notes_given);
	}
	vec_for_each(logged, written) {
		AUTO_REASONS reasons all = { 0 };

		if (!logger->conclude)
			table_explain_logged(logged->table, &logger->explained, &all);
		reasons_write(&all, "", &logger->notes_given);
	}
	for (; !logger->keeps_notes_back && given < logger->notes_given.len; given++)
		complain("%s", logger->notes_given.at[given]);
}

void logger_give_notes(struct logger *logger)
{
	give_notes(logger, &(logged_tables){ 0 });
}

void logger_watch(struct logger *logger)
{
	vec_for_each(logged, &logger->report.tables)
		table_watch(logged->table);
}

bool logger_can_measure(const struct logger *logger)
{
	vec_for_each(logged, &logger->report.tables) {
		if (!table_has_failed(logged->table))
			return true;
	}
	return !logger->report.tables.len;
}

static const char *why_gone(const struct target *target)
{
	if (target->by_user)
		return "none of these processes is the user's that -u names";
	return target->cgroups.len ? "none of these processes is in a cgroup that -G names" :
				     "no such process";
}

bool logger_take_baseline(struct logger *logger, struct error *error)
{
	struct engine *engine = logger->engine;
	bool measures;

	logger_watch(logger);
	engine_refresh(engine, REFRESH_BASELINE);
	if (engine->frame.is_poor_baseline)
		engine_refresh(engine, REFRESH_BASELINE);
	logger->start_ns = engine->frame.time_ns;
	if (engine->recorder_error.message)
		return fail(error, "%s", engine->recorder_error.message);
	if (engine_target_state(engine) == TARGET_GONE)
		return fail(error, "-p: %s", why_gone(&engine->target));
	logger_give_notes(logger);

	measures = logger_can_measure(logger);
	if (!measures && !logger->notes_given.len)
		error_set(error, "nothing that was asked for can be measured here");
	return measures;
}

/* A command's report goes there. Routine reasons would break the program that reads it. */
static bool is_parsed_from_stderr(const struct logger *logger)
{
	return !logger->destination.path && logger->destination.fd == STDERR_FILENO &&
	       logger->format != &text_format;
}

static bool write_tables(struct logger *logger, const logged_tables *list, struct error *error)
{
	struct report *report = &logger->report;

	give_notes(logger, is_parsed_from_stderr(logger) ? &(logged_tables){ 0 } : list);
	report_set_time(report, logger->end_wall_ns ?: logger->engine->frame.wall_time_ns);
	report->elapsed =
		(double)(logger->engine->frame.time_ns - logger->start_ns) / NS_PER_SECOND;
	report->begins_file = destination_is_empty(&logger->destination);
	buffer_truncate(&logger->out, 0);
	logger->format->write(&logger->out, report, list);
	report->number++;
	if (!destination_write(&logger->destination, &logger->out, error))
		return false;
	if (logger->destination.lost_owner && report->number == 1)
		complain("%s now has another owner or group, since only root could keep them; make "
			 "sure that the collector can still read it",
			 logger->destination.path);
	return true;
}

bool logger_write_interval(struct logger *logger, struct error *error)
{
	return write_tables(logger, &logger->report.tables, error);
}

bool logger_wants_interval(const struct logger *logger, size_t count)
{
	return (!count || MAX(logger->intervals, logger->report.number) < count) &&
	       !logger->destination.reader_left;
}

static bool write_last(struct logger *logger, struct error *error)
{
	if (!logger->format->write_last || !logger->report.number ||
	    logger->destination.reader_left)
		return true;
	buffer_truncate(&logger->out, 0);
	logger->format->write_last(&logger->out, &logger->report);
	return destination_write(&logger->destination, &logger->out, error);
}

bool logger_run(struct logger *logger, size_t count, next_interval_fn *next, void *context,
		struct error *error)
{
	while (logger_wants_interval(logger, count)) {
		enum progress progress = next(context, error);

		if (progress == PROGRESS_FAILED)
			return false;
		if (progress == PROGRESS_END)
			break;
		logger->intervals++;
		logger->end_wall_ns = logger->engine->frame.wall_time_ns;
		if (!logger->conclude && !logger_write_interval(logger, error))
			return false;
	}
	if (logger->conclude && (logger->intervals || !logger->engine->timeline)) {
		logger->conclude(logger);
		if (!logger_write_interval(logger, error))
			return false;
	}
	return write_last(logger, error);
}

void logger_explain_summary(struct logger *logger)
{
	struct logged_table summary = { SUMMARY_PANE, logger->report.summary };

	give_notes(logger, &(logged_tables){ &summary, !is_parsed_from_stderr(logger), 1 });
}

bool logger_write_summary(struct logger *logger, struct error *error)
{
	struct logged_table summary = { SUMMARY_PANE, logger->report.summary };

	return write_tables(logger, &(logged_tables){ &summary, 1, 1 }, error) &&
	       write_last(logger, error);
}
