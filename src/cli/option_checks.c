#include "cli/option_checks.h"

#include "base/files.h"

static bool take_command(struct options *options, struct error *error)
{
	options->batch = true;
	options->measures_command =
		!options->says_all && !target_is_tasks(&options->target) && !options->target.cpus;
	if (options->measures_command && options->rows != ROWS_NONE &&
	    options->rows != ROWS_SYSTEM && !row_kind_is(options->rows, KIND_NEEDS_SUBJECT))
		return fail(error,
			    "a measured command is reported as its total, not by %s; with -u, -p "
			    "or -G, "
			    "the command only sets the duration and any rows will do",
			    row_kind_name(options->rows));
	if (options->measures_command && options->panes.len > 1)
		return fail(error, "a measured command has one summary, so it takes one pane; add "
				   "columns with -e or -M");
	if (options->rows == ROWS_NONE && (options->measures_command || !options->panes.len))
		options->rows = ROWS_SYSTEM;
	return true;
}

static bool check_recording(const struct options *options, struct error *error)
{
	if (options->record && options->replay)
		return fail(error, "--record and --replay were both asked for; choose one");
	if ((options->record || options->replay) && options->command)
		return fail(error,
			    "a recording takes no command; record in the background while it runs");
	if (options->replay &&
	    (options->root || options->bpf_paths.len || options->mode == MODE_DOCTOR))
		return fail(error, "--replay reads only the recording, so it takes no --root, "
				   "--bpf or --doctor");
	if (options->mode == MODE_SELF_TEST &&
	    (options->replay || options->root || options->command || options->target.cpus ||
	     target_is_tasks(&options->target)))
		return fail(error,
			    "--self-test counts only its own loops; to choose their CPU, run "
			    "it under taskset");
	if (options->target.tid && (options->replay || options->target.pids.len > 1))
		return fail(error,
			    "--tid chooses one thread to sample, so it takes no -p or --replay");
	if ((options->from || options->to) && !options->replay)
		return fail(error,
			    "--from and --to choose a part of a recording; add --replay FILE");
	if (options->quiet && (!options->record || options->batch))
		return fail(error,
			    "-q only records, so it takes --record FILE and no flag for a log");
	return true;
}

static bool prepare_why(struct options *options, struct error *error)
{
	if (options->panes.len || options->rows || options->group.text || options->command ||
	    options->no_rules)
		return fail(error,
			    "--why reports the findings of the whole machine, so it takes no "
			    "pane, rows, group, command or --no-rules");
	column_specs_add(&options->panes, COLUMN_ANY, "findings",
			 (struct origin){ .source = "--why" });
	return true;
}

static bool check_repeats(const struct options *options, struct error *error)
{
	if (!options->repeats)
		return true;
	if (!options->command)
		return fail(error, "-r repeats a command; name it, as in: evtop -r 5 -- make");
	if (files_is_pipe(options->config))
		return fail(error, "-r reads --config for each run, so it cannot be a pipe; save "
				   "it in a file");
	return !options->interval_ns ||
	       fail(error, "-r reports whole runs, so it takes no interval; drop -d or -I");
}

bool options_combine(struct options *options, struct error *error)
{
	const char *format = options->format ?: "text";

	if (options->why && !prepare_why(options, error))
		return false;
	if (options->is_for_humans && strcasecmp(format, "text") != 0)
		return fail(error,
			    "--human abbreviates a text log, and %s keeps exact numbers; "
			    "choose one",
			    format);
	if (strcasecmp(format, "folded") == 0 && !options->panes.len)
		column_specs_add(&options->panes, COLUMN_ANY, "allocations",
				 (struct origin){ .source = "--format" });
	if (!check_recording(options, error))
		return false;
	if (options->separator && options->rows == ROWS_NONE &&
	    (options->columns.len || options->bpf_paths.len) && !options->panes.len)
		options->rows = ROWS_SYSTEM;
	return (!options->command || take_command(options, error)) && check_repeats(options, error);
}
