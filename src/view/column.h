/* A column: a query with a name, a title and a unit. */
#pragma once

#include "engine/compile.h"
#include "view/column_spec.h"

struct column {
	char *name; /* in logs */
	char *title; /* on the screen */
	const char *description; /* may be NULL */
	/* What it shows. Neither is set for an event that this machine does not have. */
	const struct metric *metric;
	const struct event *event;
	struct query query;
	struct query threshold;
	double scale;
	enum unit unit;
	const char *unit_name;
	unsigned int braces; /* as in its spec */
	unsigned int drop_rank; /* 1 gives way first; 0 only after all that have a rank */
	bool is_key; /* identifies the row */
	bool is_property; /* describes the row rather than measuring it */
	bool keys_only; /* logged as a key, but another column stands for it in tables */
	bool is_left_off; /* the screen, since this machine cannot count it */
	bool is_out_of_view; /* for now, since the screen is too narrow */
	bool is_deviation; /* of the column before it, over the runs of a command */
	bool is_graph; /* drawn as its recent past */
	const struct event_group *bar_of; /* drawn as the shares of this group's columns; or NULL */
	bool ungrouped; /* its counters must not be scheduled as one group */
};

static inline bool column_is_shown(const struct column *column)
{
	return !column->keys_only && !column->is_left_off;
}

static inline bool column_is_path(const struct column *column)
{
	return column->event && (column->event->spec->flags & EVENT_PATH);
}

static inline bool column_is_picture(const struct column *column)
{
	return column->is_graph || column->bar_of;
}

/* It can be read as a VEC. Only the functions below may change it, since they keep its indexes. */
typedef struct {
	struct column *at;
	size_t len, cap;
	struct idmap by_name;
	struct idmap by_any_spelling; /* the first with this name or title, in any letter case */
} columns;

/* Whether logs have a field of this name that is not a column of the user's. */
bool column_name_is_reserved(const char *name);

/* Appends the columns that a spec stands for: several for a group or a pattern. */
bool columns_add(columns *out, struct engine *engine, enum row_kind kind,
		 const struct column_spec *column_spec, struct error *error);
bool columns_add_metric(columns *out, struct engine *engine, enum row_kind kind,
			const struct metric *metric, struct error *error);
/* Takes the column over. */
void columns_append(columns *list, struct column column);
/* Shifts those between to make room. */
void columns_move(columns *list, size_t from, size_t to);
/* Frees those for which `unwanted` holds. */
void columns_remove_if(columns *list, bool (*unwanted)(const struct column *column, void *context),
		       void *context);
/* NULL if there is none. */
struct column *columns_find_exactly(const columns *list, const char *name);
/* The same, but passes over a metric of that name. */
struct column *columns_find_event(const columns *list, const char *name);
/* By name, or else by title in any letter case. NULL if there is none. */
struct column *columns_find(const columns *list, const char *name);
/* The first of these names that it has. */
struct column *columns_find_any(const columns *list, const strings *names);
/* Whether any is not a property. */
bool columns_have_measures(const columns *list);
/* Whether these columns of such rows can be had for the whole machine, or for any part of it. */
bool columns_suit_any_target(const columns *list, enum row_kind kind);
/* NULL if none is one. */
const struct column *columns_last_perf_event(const columns *list);
/* After columns were appended: a task's name stays last, where it has room to be long. */
void columns_keep_name_last(columns *list, size_t added_from);
/* With its scale applied. */
struct value column_evaluate(const struct column *column, const struct frame *frame, uint32_t slot);

void column_free(struct column *column);
void columns_free(columns *list);

bool column_compile_threshold(struct column *column, struct engine *engine, enum row_kind kind,
			      struct error *error);
