#include "cli/options.h"

#include "base/clock.h"
#include "base/nearest.h"
#include "config/arguments.h"

#include <getopt.h>
#include <limits.h>

#define USUAL_MAX_SLOWDOWN_PCT 100
#define HELP_INDENT 30
#define HELP_WIDTH 100

enum {
	ROWS = CHAR_MAX + 1,
	FILTER,
	TOP,
	FORMAT,
	OUTPUT,
	CONFIG,
	METRICS,
	BPF,
	NO_BPF,
	ROOT,
	RECORD,
	REPLAY,
	FROM,
	TO,
	LIST,
	CHECK,
	DOCTOR,
	TID,
	MAX_SLOWDOWN,
	SELF_TEST,
	WHY,
	NO_RULES,
	HUMAN,
	LABEL,
};

/* A row with no name is a heading of the help. */
/* clang-format off */
static const struct flag {
	int code;
	const char *name, *argument, *help;
} flags[] = {
	{ .help = "What is wrong" },
	{ WHY, "why", NULL, "watch for 10 intervals, or a replay; print the findings" },
	{ NO_RULES, "no-rules", NULL, "look for no findings, on the screen or in a recording" },
	{ .help = "When" },
	{ 'd', "delay", "SECONDS", "interval; 1 by default, 0.01 at least" },
	{ 'I', "interval-print", "MS", "the same, in milliseconds" },
	{ 'n', "iterations", "COUNT", "stop after so many intervals" },
	{ 'r', "repeat", "N", "run the command N times; report means and deviations" },
	{ .help = "What to measure" },
	{ 'p', "pid", "PID,...", "only these processes" },
	{ TID, "tid", "TID", "as -p, and only this thread's call paths" },
	{ 'u', "user", "USER", "only this user's processes" },
	{ 'G', "cgroup", "CGROUP,...", "only these cgroups and their descendants, by path or name" },
	{ 'C', "cpu", "CPUS", "only these CPUs, such as 0,2-3" },
	{ ROOT, "root", "DIR", "read DIR/proc and DIR/sys" },
	{ NO_BPF, "no-bpf", NULL, "load no BPF program" },
	{ MAX_SLOWDOWN, "max-slowdown", "PERCENT", "stop tracking a heap past this cost; 100 by default" },
	{ .help = "Columns" },
	{ 'P', "pane", "PANE,...", "overview, memory, network, runqueue, counters, disks, tcp, "
	  "interrupts, descriptors, cgroups, host, findings, profile, ..." },
	{ 'g', "group", "GROUP", "counters: ipc, cache, branch, tlb, topdown, bandwidth, ..." },
	{ 'e', "event", "EVENTS", "add events, in perf's syntax" },
	{ 'M', "metric", "METRICS", "add metrics, or groups of them" },
	{ 'E', "expression", "NAME=EXPR", "add a new expression" },
	{ 'c', "command-line", NULL, "show full command lines" },
	{ .help = "Rows" },
	{ ROWS, "rows", "KIND", NULL },
	{ 'a', "all-cpus", NULL, "one row for the system" },
	{ 'A', "no-aggr", NULL, "a row for each CPU" },
	{ 'H', "threads", NULL, "a row for each thread" },
	{ 'o', "sort", "[-]COLUMN", "largest first; with -, smallest first" },
	{ FILTER, "filter", "EXPR", "keep the rows where EXPR holds" },
	{ TOP, "top", "N", "keep the first N" },
	{ 't', "tree", NULL, "put processes or cgroups under their parents" },
	{ 'i', "hide-idle", NULL, "keep the tasks that ran" },
	{ .help = "Logging" },
	{ 'b', "batch", NULL, "write a log, not a screen; implied in a pipe" },
	{ FORMAT, "format", "FORMAT", "text, csv, json, prometheus or folded" },
	{ 'j', "json", NULL, "the same as --format json" },
	{ 'x', "field-separator", "SEP", "perf stat's layout" },
	{ OUTPUT, "output", "FILE", "append to this file; prometheus replaces it" },
	{ 'w', "width", "WIDTH", "cut lines of text at this width" },
	{ HUMAN, "human", NULL, "abbreviate the numbers of a text log, as on the screen" },
	{ LABEL, "label", "TEXT", "add a field with this text to every row" },
	{ .help = "Recordings" },
	{ RECORD, "record", "FILE", "append raw samples to this file; silent in a pipe without -b" },
	{ 'q', "quiet", NULL, "only record: no screen and no log" },
	{ REPLAY, "replay", "FILE", "read a recording, in place of the kernel" },
	{ FROM, "from", "TIME", "begin there: 03:15, '2026-12-25 03:15:20', +5m, -90s" },
	{ TO, "to", "TIME", "end a log there" },
	{ .help = "Definitions and help" },
	{ CONFIG, "config", "FILE", "read this configuration, in place of the usual ones" },
	{ METRICS, "metrics", "PATH", "load perf's JSON tables: a file, a model's folder or a tree" },
	{ BPF, "bpf", "FILE", "add the events of a BPF object, or of C source" },
	{ LIST, "list", NULL, "list events, metrics, panes and rules; a PATTERN may follow" },
	{ CHECK, "check", NULL, "check the definitions and expressions, then exit" },
	{ DOCTOR, "doctor", NULL, "say what works here, what does not, and the cure" },
	{ SELF_TEST, "self-test", NULL, "count loops with known answers, to check this processor" },
	{ 'h', "help", NULL, "show this help" },
	{ 'V', "version", NULL, "show the version" },
};
/* clang-format on */

/* These stood for a released flag before a newer one began with the same letters. */
static const struct option abbreviations[] = {
	{ "l", optional_argument, NULL, LIST },
	{ "rep", required_argument, NULL, REPLAY },
	{ "s", required_argument, NULL, 'o' },
	{ "w", required_argument, NULL, 'w' },
};

void options_describe(struct buffer *out)
{
	AUTO_FREE char *kinds = row_kind_choices();

	buffer_puts(out, "Usage: evtop [FLAGS] [-- COMMAND [ARGUMENTS]]\n"
			 "Show perf counters, memory, network and scheduler statistics.\n"
			 "A command is measured with its descendants, or with -p, -u, -G,\n"
			 "-C, -a or -A only sets how long to measure.\n");
	array_for_each(flag, flags) {
		AUTO_STRINGS strings lines = { 0 };
		size_t start = out->len;

		if (!flag->name) {
			buffer_printf(out, "\n%s:\n", flag->help);
			continue;
		}
		if (flag->code <= CHAR_MAX)
			buffer_printf(out, "  -%c, ", flag->code);
		else
			buffer_puts(out, "      ");
		buffer_printf(out, "--%s %s", flag->name, flag->argument ?: "");
		/* The shells' completions read the kinds from one line. */
		if (flag->code == ROWS)
			strings_add(&lines, kinds);
		else
			text_wrap(&lines, flag->help, HELP_WIDTH - HELP_INDENT);
		vec_for_each(line, &lines) {
			buffer_printf(out, "%*s%s\n", HELP_INDENT - (int)(out->len - start), "",
				      *line);
			start = out->len;
		}
	}
	buffer_puts(out, "\nPress h on the screen for the keys. The manual: man evtop\n");
}

static bool add_expression(struct options *options, const char *text, struct error *error)
{
	size_t length = strcspn(text, "=");
	AUTO_FREE char *copy = xstrndup(text, length);
	const char *name = text_trim(copy);
	struct origin origin = { .source = "-E", .column = length + 2 };

	if (!text[length] || text[length + 1] == '=')
		return fail(
			error,
			"expected NAME=EXPRESSION, as in 'dirty=memory_private_dirty/memory_rss'");
	if (!check_name(name, "a metric", error))
		return false;
	if (!names_add(&options->expression_names, name))
		return fail(error, "%s is defined twice; give each expression its own name", name);
	vec_push(&options->expressions, metric_new(name));
	formula_set(&(*vec_last(&options->expressions))->formula, text + length + 1, origin);
	column_specs_add(&options->columns, COLUMN_METRIC, name, (struct origin){ .source = "-E" });
	return true;
}

/* Several filters must all hold. */
static bool add_filter(struct formula *filter, const char *text, struct error *error)
{
	AUTO_FREE char *both = filter->text ? xasprintf("(%s) & (%s)", filter->text, text) : NULL;

	formula_set(filter, both ?: text, (struct origin){ .source = "--filter" });
	return !both || strspn(both, "(") <= FORMULA_MAX_DEPTH ||
	       fail(error, "--filter: the limit is %d filters; join some with &",
		    FORMULA_MAX_DEPTH);
}

static bool add_list(column_specs *list, enum column_spec_type type, const char *flag, char *text,
		     struct error *error)
{
	return column_specs_parse(list, type, &(struct formula){ text, { .source = flag } }, error);
}

static bool set_rows(struct options *options, enum row_kind kind, struct error *error)
{
	bool only_says_all = kind == ROWS_SYSTEM && row_kind_is_made_of(options->rows, ROWS_CPU);

	/* perf stat's -a -A means a row for each CPU. */
	if (options->rows != ROWS_NONE && options->rows != kind && !only_says_all &&
	    !(row_kind_is_made_of(kind, ROWS_CPU) && options->rows == ROWS_SYSTEM))
		return fail(error, "rows of %s and of %s were both asked for; choose one",
			    row_kind_name(options->rows), row_kind_name(kind));
	options->rows = only_says_all ? options->rows : kind;
	return true;
}

static bool set_format(struct options *options, int code, const char *argument, struct error *error)
{
	const char *format = code == 'x' ? "-x" : code == 'j' ? "json" : argument;

	if (options->format && strcasecmp(options->format, format) != 0)
		return fail(error, "the formats %s and %s were both asked for; choose one",
			    options->format, format);
	if (code == 'x' && !*argument)
		return fail(error, "-x needs a separator, as in -x,");
	options->format = format;
	options->batch = true;
	if (code == 'x')
		options->separator = strcmp(argument, "\\t") == 0 ? "\t" : argument;
	return true;
}

/* For the flags whose messages do not say which flag they are about. */
static bool apply_checked(struct options *options, int code, char *argument, struct error *error)
{
	enum row_kind kind;
	uint64_t number;

	switch (code) {
	case TID:
		if (!text_to_unsigned(argument, 10, INT32_MAX, &number) || !number ||
		    options->target.tid)
			return fail(error, "expected one thread's id, not '%s'", argument);
		options->target.tid = (pid_t)number;
		target_add_pid(&options->target, (pid_t)number);
		return true;
	case MAX_SLOWDOWN:
		return (text_to_double(argument, &options->max_slowdown_pct) &&
			options->max_slowdown_pct > 0) ||
		       fail(error, "expected a percentage above 0, such as 300, not '%s'",
			    argument);
	case 'd':
		return parse_interval(argument, NS_PER_SECOND, &options->interval_ns, error);
	case 'I':
		return parse_interval(argument, NS_PER_MS, &options->interval_ns, error);
	case 'n':
		return parse_count(argument, &options->count, error);
	case 'r':
		return parse_count(argument, &options->repeats, error);
	case LABEL:
		options->label = argument;
		options->batch = true;
		return *argument || fail(error, "expected a text, such as before or after");
	case TOP:
		return parse_count(argument, &options->top, error);
	case 'w':
		options->batch = true;
		return parse_count(argument, &options->width, error);
	case 'p':
		return target_parse_pids(&options->target, argument, error);
	case 'u':
		return target_parse_user(&options->target, argument, error);
	case 'G':
		return target_parse_cgroups(&options->target, argument, error);
	case 'C':
		return target_parse_cpus(&options->target, argument, error);
	case 'E':
		return add_expression(options, argument, error);
	case 'a':
		return set_rows(options, ROWS_SYSTEM, error);
	case 'A':
		return set_rows(options, ROWS_CPU, error);
	case 'H':
		return set_rows(options, ROWS_THREAD, error);
	default:
		return parse_row_kind(argument, &kind, error) && set_rows(options, kind, error);
	}
}

/* Returns whether the flag is one that only turns something on. */
static bool apply_switch(struct options *options, int code)
{
	switch (code) {
	case NO_BPF:
		return options->no_bpf = true;
	case HUMAN:
		return options->is_for_humans = options->batch = true;
	case NO_RULES:
		return options->no_rules = true;
	case 'q':
		return options->quiet = true;
	case 'c':
		return options->full_commands = true;
	case 't':
		return options->as_tree = true;
	case 'i':
		return options->only_ran = true;
	default:
		return false;
	}
}

static bool apply(struct options *options, const struct flag *flag, char *argument,
		  struct error *error)
{
	switch (flag->code) {
	case 'P':
		return add_list(&options->panes, COLUMN_ANY, "-P", argument, error);
	case 'e':
		return add_list(&options->columns, COLUMN_EVENT, "-e", argument, error);
	case 'M':
		return add_list(&options->columns, COLUMN_METRIC, "-M", argument, error);
	case 'g':
		formula_set(&options->group, argument, (struct origin){ .source = "-g" });
		return true;
	case 'o':
		formula_set(&options->sort, argument, (struct origin){ .source = "-o" });
		return true;
	case FILTER:
		return add_filter(&options->filter, argument, error);
	case METRICS:
		strings_add(&options->metric_paths, argument);
		return true;
	case BPF:
		strings_add(&options->bpf_paths, argument);
		return true;
	case WHY:
		options->why = options->batch = true;
		return true;
	case ROOT:
		options->root = argument;
		return true;
	case RECORD:
		options->record = argument;
		return true;
	case REPLAY:
		options->replay = argument;
		return true;
	case FROM:
		options->from = argument;
		return true;
	case TO:
		options->to = argument;
		options->batch = true;
		return true;
	case CONFIG:
		options->config = argument;
		return true;
	case FORMAT:
	case 'j':
	case 'x':
		return set_format(options, flag->code, argument, error);
	case OUTPUT:
		options->output = argument;
		/* fallthrough */
	case 'b':
		options->batch = true;
		return true;
	case LIST:
		options->mode = MODE_LIST;
		options->pattern = argument;
		return true;
	case CHECK:
	case DOCTOR:
		options->mode = flag->code == CHECK ? MODE_CHECK : MODE_DOCTOR;
		return true;
	case SELF_TEST:
		options->mode = MODE_SELF_TEST;
		return true;
	case 'h':
	case 'V':
		options->mode = flag->code == 'h' ? MODE_HELP : MODE_VERSION;
		return true;
	default:
		if (apply_switch(options, flag->code) ||
		    apply_checked(options, flag->code, argument, error))
			return true;
		if (flag->code <= CHAR_MAX)
			return fail(error, "-%c: %s", flag->code, error->message);
		return fail(error, "--%s: %s", flag->name, error->message);
	}
}

static const struct flag *flag_with_code(int code)
{
	array_for_each(flag, flags) {
		if (flag->name && flag->code == code)
			return flag;
	}
	return NULL;
}

static bool refuse_flag(int result, const char *word, struct error *error)
{
	const struct flag *flag = flag_with_code(optopt);
	AUTO_FREE char *name =
		xstrndup(word + strspn(word, "-"), strcspn(word + strspn(word, "-"), "="));
	struct nearest nearest = { .typed = name };

	if (flag && result == ':')
		return fail(error, "%s needs an argument: %s", word, flag->argument);
	if (flag)
		return fail(error, "--%s takes no argument", flag->name);
	if (optopt)
		return fail(error, "unknown flag -%c; evtop --help lists the flags", optopt);
	array_for_each(known, flags) {
		if (known->name)
			nearest_offer(&nearest, known->name);
	}
	if (nearest.best[0])
		return fail(error, "unknown flag '%s'; did you mean --%s?", word, nearest.best);
	return fail(error, "unknown flag '%s'; evtop --help lists the flags", word);
}

static bool take_word(struct options *options, const char *word, struct error *error)
{
	if (options->mode != MODE_LIST || options->pattern)
		return fail(error,
			    "unexpected argument '%s'; to measure a command, write: evtop -- %s",
			    word, word);
	options->pattern = word;
	return true;
}

void options_forgive_absent_events(struct options *options)
{
	vec_for_each(column_spec, &options->columns)
		column_spec->name.origin.strictness = NAMES_PORTABLE;
	vec_for_each(metric, &options->expressions)
		(*metric)->formula.origin.strictness = NAMES_PORTABLE;
	options->filter.origin.strictness = options->sort.origin.strictness = NAMES_PORTABLE;
}

bool options_parse(struct options *options, int argc, char **argv, struct error *error)
{
	struct option longs[ARRAY_SIZE(flags) + ARRAY_SIZE(abbreviations) + 1] = { 0 },
									    *next = longs;
	AUTO_BUFFER struct buffer shorts = { 0 };
	int code;

	*options =
		(struct options){ .rows = ROWS_NONE, .max_slowdown_pct = USUAL_MAX_SLOWDOWN_PCT };
	/* Words come back in their place as code 1, and errors are ours to report. */
	buffer_puts(&shorts, "-:");
	array_for_each(flag, flags) {
		int argument = flag->code == LIST ? optional_argument : !!flag->argument;

		if (flag->name)
			*next++ = (struct option){ flag->name, argument, NULL, flag->code };
		if (flag->name && flag->code <= CHAR_MAX)
			buffer_printf(&shorts, "%c%s", flag->code, flag->argument ? ":" : "");
	}
	memcpy(next, abbreviations, sizeof(abbreviations));

	while ((code = getopt_long(argc, argv, shorts.data, longs, NULL)) != -1) {
		options->says_all |= code == 'a' || code == 'A';
		if (code == '?' || code == ':')
			return refuse_flag(code, argv[optind - 1], error);
		if (code == 1 ? !take_word(options, optarg, error) :
				!apply(options, flag_with_code(code), optarg, error))
			return false;
	}
	if (optind == argc && strcmp(argv[argc - 1], "--") == 0)
		return fail(error, "expected a command after --");
	if (options->mode == MODE_CHECK)
		options_forgive_absent_events(options);
	if (optind < argc && options->mode == MODE_LIST && !take_word(options, argv[optind], error))
		return false;
	options->command = optind < argc && options->mode != MODE_LIST ? argv + optind : NULL;
	return true;
}

void options_free(struct options *options)
{
	target_free(&options->target);
	column_specs_free(&options->panes);
	column_specs_free(&options->columns);
	vec_for_each(metric, &options->expressions)
		metric_free(*metric);
	vec_free(&options->expressions);
	names_free(&options->expression_names);
	formula_free(&options->group);
	formula_free(&options->filter);
	formula_free(&options->sort);
	strings_free(&options->metric_paths);
	strings_free(&options->bpf_paths);
}
