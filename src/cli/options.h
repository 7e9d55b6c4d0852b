/* The command line. */
#pragma once

#include "model/rows.h"
#include "model/target.h"
#include "view/column_spec.h"

enum mode {
	MODE_MONITOR,
	MODE_LIST,
	MODE_CHECK,
	MODE_DOCTOR,
	MODE_SELF_TEST,
	MODE_HELP,
	MODE_VERSION
};

struct options {
	enum mode mode;
	bool batch;
	bool why, no_rules;
	uint64_t interval_ns; /* 0 if not given */
	size_t count; /* 0 for no end */

	struct target target; /* its pids may still be threads' */
	const char *root;
	char **command; /* NULL if there is none */
	size_t repeats; /* 0 without -r */
	bool says_all; /* -a or -A was given */
	bool measures_command; /* rather than only lasting as long */

	column_specs panes, columns;
	VEC(struct metric *) expressions;
	struct names expression_names;
	struct formula group, filter, sort;
	enum row_kind rows;
	size_t top;
	bool only_ran, full_commands, as_tree;

	const char *format; /* NULL for text */
	const char *separator; /* of -x */
	const char *output;
	const char *label; /* may be NULL */
	bool is_for_humans;
	size_t width; /* 0 for no limit */

	const char *record, *replay, *from, *to; /* each may be NULL */
	bool quiet;

	const char *config;
	strings metric_paths, bpf_paths;
	bool no_bpf;
	double max_slowdown_pct;
	const char *pattern; /* for --list */
};

bool options_parse(struct options *options, int argc, char **argv, struct error *error);
/* Makes an event that this machine lacks unknown, as in a configuration, and no mistake. */
void options_forgive_absent_events(struct options *options);
void options_free(struct options *options);
void options_describe(struct buffer *out);
