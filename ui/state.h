/* What is on the screen, and the changes that keys make to it. */
#pragma once

#include "rules/replay_scan.h"
#include "ui/grid.h"
#include "ui/page_notes.h"
#include "ui/settings.h"
#include "view/figure_table.h"
#include "view/notes.h"

/* A pane that Tab visits, and what the user has done to it. */
struct tab {
	struct choice choice;
	strings sorts; /* by table, as for -o; empty until the tab has been left once */
	size_t focus; /* a table's index, or NO_INDEX for the main one */
	char *filter, *user; /* either may be NULL */
	size_t filtered; /* the index of the table that the filter is for */
	struct idmap folded; /* as in its tree, while another tab is shown */

	/* A tab that a key has opened is the last, and goes when it is left. */
	size_t opened_from; /* NO_INDEX for any other */
	struct grid_position position_there;
	char *subject; /* the process or the group that it is about; may be NULL */
};

/* A row to put the cursor on, once a table has it. */
struct wanted_row {
	enum row_kind kind; /* ROWS_NONE for no row */
	uint64_t id;
};

#define WANTED_ROWS 3

/* What `n` looks for in a replay, in place of findings. */
struct sought_condition {
	struct table *table; /* of the rows for which it holds; NULL if there is none */
	bool is_sought; /* at this moment */
	int64_t from; /* where that search began */
	bool has_failed; /* to hold, since then */
};

struct state {
	struct engine *engine;
	struct panes *panes;
	const struct screen_settings *settings;
	uint64_t interval_ns;
	struct figure_table header;
	VEC(struct tab) tabs;
	size_t current;

	/* Of the current tab. */
	struct view *view;
	VEC(struct grid) grids;
	size_t focus;
	struct wanted_row wanted[WANTED_ROWS]; /* until the next key */
	struct page_notes notes;

	char *message; /* until the next key */
	bool message_is_news; /* of something that was done, rather than a refusal */
	chosen_tasks tags;
	struct dialog *dialog; /* the topmost; may be NULL */
	char *search; /* may be NULL */
	bool lists_every_cpu; /* rather than drawing a heat map */
	bool hides_kernel_threads;
	bool shows_flames; /* a profile is a flame graph rather than a list */
	bool paused, quitting;
	bool reading_is_slow; /* as last drawn */
	bool needs_baseline; /* other events are wanted than at the last sample */

	/* For a recording. */
	bool playing;
	uint64_t play_at;
	struct replay_scan *scan; /* may be NULL */
	bool scan_was_running; /* when the screen was last drawn */
	bool seeks_finding; /* which the scan has yet to reach */
	struct sought_condition condition;
};

bool state_init(struct state *state, struct engine *engine, const struct screen_settings *settings,
		struct error *error);
void state_free(struct state *state);

static inline struct grid *state_grid(const struct state *state)
{
	return &state->grids.at[state->focus];
}

static inline struct tab *state_tab(const struct state *state)
{
	return &state->tabs.at[state->current];
}

/* Anything else is text to look for. */
static inline bool filter_is_expression(const char *filter)
{
	return strpbrk(filter, "<>=!&|(");
}

static inline struct view_options state_options(const struct state *state)
{
	return state->tabs.at[state->current].choice.options;
}

struct table *state_filtered_table(const struct state *state);
/* The table of processes or threads: the one in focus, or else the last. NULL if there is none. */
struct table *state_task_table(const struct state *state);
/* Whether there is one. If not, the message says that the key needs it. */
bool state_require_tasks(struct state *state);

/* Shows a tab with these options. If it cannot be built, nothing changes but the message. */
bool state_show(struct state *state, size_t tab, struct view_options options);
/* Shows the pane's tab, or else opens one for it. If it needs a process, that is the chosen one. */
void state_open_pane(struct state *state, const struct pane *pane);
void state_open_pane_for_process(struct state *state, const struct pane *pane, pid_t pid,
				 const char *name);
/* Opens a tab with the processes of one group. */
void state_open_group(struct state *state, struct group_ref group);
/* From a tab that was opened so, to where the user was. */
void state_go_back(struct state *state);
/* The first of these gets the focus too. */
void state_want_rows(struct state *state, const struct wanted_row rows[WANTED_ROWS]);
/* Puts the cursors on those that have appeared. */
void state_select_wanted(struct state *state);
/* Builds the current tab again, after a change to it or to its pane. */
bool state_rebuild(struct state *state, struct error *error);
/* The task that the cursor is on. If there is none, the message says so. */
bool state_chosen_task(struct state *state, struct chosen_task *task);
void state_toggle_pause(struct state *state);
void state_set_message(struct state *state, const char *format, ...) PRINTF_LIKE(2);
void state_set_news(struct state *state, const char *format, ...) PRINTF_LIKE(2);
/* Sets the message for a key that has no meaning here. */
void state_refuse_key(struct state *state, int key);
/* The reasons why values in the current tab are missing or limited. */
void state_add_notes(const struct state *state, enum note_scope scope, reasons *all);
