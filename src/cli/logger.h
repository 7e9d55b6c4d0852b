/* Writes views to a log in some format, and the reasons for unknown values to standard error. */
#pragma once

#include "output/destination.h"
#include "output/format.h"
#include "view/view.h"

struct logger {
	struct engine *engine;
	VEC(struct view *) views;
	const struct format *format;
	struct report report;
	struct destination destination;

	/* If it is set, only the last interval is written, after a call to this. */
	void (*conclude)(struct logger *logger);

	bool keeps_notes_back; /* since another process has given them */

	bool begun;
	size_t intervals; /* that logger_run has had */
	uint64_t end_wall_ns; /* of the last of them. A replay can have gone past that */
	uint64_t start_ns;
	strings notes_given;
	struct idmap explained;
	struct buffer out;
};

/* Takes the view. With `only_main`, a stack's other tables are neither read nor logged. */
void logger_add_view(struct logger *logger, struct view *view, bool only_main);
/* Once the views and the summary are there. A mismatch is the user's mistake. */
enum opening logger_open(struct logger *logger, struct error *error);
/* Whether it writes to a named file or records, so that SIGHUP is meant for logger_reopen. */
bool logger_has_files(const struct logger *logger);
bool logger_reopen(struct logger *logger, struct error *error);
void logger_free(struct logger *logger);

/* Fails if nothing that was asked for can be measured, or if it cannot be recorded. */
bool logger_take_baseline(struct logger *logger, struct error *error);
/* Gives each reason once. */
void logger_give_notes(struct logger *logger);

enum progress {
	PROGRESS_INTERVAL, /* the tables have one to write */
	PROGRESS_END,
	PROGRESS_FAILED,
};

typedef enum progress next_interval_fn(void *context, struct error *error);

/* Writes intervals until they end, there have been `count` unless that is 0, or nobody reads. */
bool logger_run(struct logger *logger, size_t count, next_interval_fn *next, void *context,
		struct error *error);
/* Whether logger_run would ask for another. */
bool logger_wants_interval(const struct logger *logger, size_t count);

bool logger_write_interval(struct logger *logger, struct error *error);
/* Gives the notes that writing it would. */
void logger_explain_summary(struct logger *logger);
bool logger_write_summary(struct logger *logger, struct error *error);

/* The parts of taking a baseline that a replay needs. */
void logger_watch(struct logger *logger);
bool logger_can_measure(const struct logger *logger);
