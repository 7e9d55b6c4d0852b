#include "cli/summary.h"

#include "base/clock.h"
#include "engine/origin.h"
#include "output/format.h"

#define MEAN_SUFFIX "_mean"
#define DEVIATION_SUFFIX "_stddev"
/* With -r, exit_status and runs come before the figures. */
#define FIRST_REPEATED_FIGURE 2

/* A formula of counters is worked out from their totals. Any other is followed sample by sample. */
static bool is_level(const struct column *column)
{
	bool has_level = false;

	if (column->query.program->has_history)
		return true;

	vec_for_each(need, &column->query.needs) {
		if (need->event->spec->type == EVENT_COUNTER && !event_is_duration(need->event))
			return false;
		has_level |= need->event->spec->type == EVENT_LEVEL;
	}
	return has_level;
}

static void add_column(columns *list, const struct column *like, char *name)
{
	struct column column = *like;

	column.name = name;
	column.title = xstrdup(column.name);
	column.query = (struct query){ program_new_constant(value_unknown(UNKNOWN_NOT_COUNTED)),
				       ROWS_SYSTEM };
	column.threshold = (struct query){ 0 };
	column.scale = 1;
	/* These give its possible marks, and its notes. */
	vec_for_each(need, &like->query.needs)
		vec_push(&column.query.needs, *need);
	columns_append(list, column);
}

static void add_figure(columns *list, const struct summary *summary, const struct column *like,
		       char *name)
{
	struct column deviation = *like;

	add_column(list, like, name);
	if (!summary->repeats || like->is_property)
		return;
	/* It is no count of the event, so it must not be exported as a counter. */
	deviation.event = NULL;
	deviation.description = "The standard deviation of that figure over the runs";
	deviation.is_deviation = true;
	add_column(list, &deviation,
		   format_derived_name(&summary->of->columns, name, DEVIATION_SUFFIX));
}

static void add_property(columns *list, char *name, const char *description)
{
	add_column(list,
		   &(struct column){ .description = description,
				     .unit = UNIT_ID,
				     .unit_name = "",
				     .is_property = true },
		   name);
}

void summary_init(struct summary *summary, struct engine *engine, const struct table *of,
		  struct repeats *repeats)
{
	columns list = { 0 };

	*summary = (struct summary){
		.of = of,
		.levels = xcalloc(of ? of->columns.len : 0, sizeof(*summary->levels)),
		.repeats = of ? repeats : NULL,
	};
	add_property(&list, xstrdup("exit_status"), "The command's exit status");
	if (summary->repeats)
		add_property(&list, format_derived_name(&of->columns, "runs", ""),
			     "How many times the command was run");
	for (size_t i = 0; of && i < of->columns.len; i++) {
		const struct column *column = &of->columns.at[i];

		add_figure(&list, summary, column, xstrdup(column->name));
		if (is_level(column))
			add_figure(&list, summary, column,
				   format_derived_name(&of->columns, column->name, MEAN_SUFFIX));
	}
	summary->table = table_new(engine, "summary", ROWS_SYSTEM, &list);
}

/* Each run reads the configuration again, and someone may have changed it. */
static bool matches_first_run(const struct summary *summary)
{
	AUTO_BUFFER struct buffer all = { 0 };
	uint64_t id;

	vec_for_each(column, &summary->of->columns)
		buffer_printf(&all, "%s=%s\n", column->name,
			      column->metric ? column->metric->formula.text : "");
	id = id_of_text(buffer_text(&all));
	summary->repeats->columns_id = summary->repeats->columns_id ?: id;
	return summary->repeats->columns_id == id;
}

bool summary_can_repeat(const struct summary *summary, struct error *error)
{
	if (!summary->of)
		return fail(error, "-r takes the mean of one total, which these rows do not have; "
				   "use -a, or choose columns with -e or -M");
	if (!matches_first_run(summary))
		return fail(error, "-r: the columns changed between two runs; leave the "
				   "configuration alone until the last has ended");
	vec_for_each(column, &summary->table->columns) {
		if (column->unit == UNIT_TEXT)
			return fail(error,
				    "-r takes the mean of numbers, and %s is a text; leave it out",
				    column->name);
	}
	return summary->table->columns.len <= MAX_REPEATED_FIGURES ||
	       fail(error, "-r has room for %d figures; choose fewer columns",
		    MAX_REPEATED_FIGURES);
}

void summary_free(struct summary *summary)
{
	table_free(summary->table);
	free(summary->levels);
	accumulator_free(&summary->run);
}

/* Levels do, and so do tasks' counts, which can be lost when the task ends. */
static bool depends_on_samples(const struct engine *engine, struct need need)
{
	const struct event_spec *spec = need.event->spec;

	if (spec->type == EVENT_LEVEL ||
	    event_origin(need.event, need.kind, &engine->target) == ROWS_PROCESS)
		return true;
	return engine->target.command && !(spec->flags & EVENT_MULTIPLEXED) &&
	       !event_is_duration(need.event);
}

bool summary_needs_samples(const struct summary *summary)
{
	for (size_t i = 0; summary->of && i < summary->of->columns.len; i++) {
		const struct query *query = &summary->of->columns.at[i].query;

		vec_for_each(need, &query->needs) {
			if (query->program->has_history ||
			    depends_on_samples(summary->of->engine, *need))
				return true;
		}
	}
	return false;
}

static void raise_peak(struct value *peak, struct value value)
{
	if (value.state == KNOWN)
		*peak = peak->state == KNOWN ? op_apply(OP_MAX, *peak, value) : value;
}

static void record_level(struct level_record *level, struct value value, double seconds)
{
	struct value weighted = op_apply(OP_MULTIPLY, value, value_of(seconds));

	level->had_gaps |= value.state == UNKNOWN_DENIED || value.state == UNKNOWN_BLOCKED;
	if (value.state != KNOWN)
		return;
	raise_peak(&level->peak, value);
	level->weighted_sum =
		level->seconds != 0 ? op_apply(OP_ADD, level->weighted_sum, weighted) : weighted;
	level->seconds += seconds;
}

void summary_add_levels(struct summary *summary, const struct frame *frame, bool over_time)
{
	for (size_t i = 0; summary->of && i < summary->of->columns.len; i++) {
		const struct column *column = &summary->of->columns.at[i];

		if (column->query.program->has_history == over_time)
			record_level(&summary->levels[i], column_evaluate(column, frame, 0),
				     (double)frame->interval_ns / NS_PER_SECOND);
	}
}

void summary_add_sample(struct summary *summary, const struct frame *sample, bool with_levels)
{
	accumulator_add(&summary->run, sample, with_levels ? LEVELS_PEAK : LEVELS_IGNORED);
	if (with_levels)
		summary_add_levels(summary, sample, false);
}

static void set_cell(struct column *column, struct value value)
{
	program_free(column->query.program);
	column->query.program = program_new_constant(value);
}

/* Returns the next figure's cell. */
static struct column *set_figure(struct summary *summary, struct column *cell, struct value value)
{
	size_t index = cell - summary->table->columns.at;

	set_cell(cell, value);
	if (!summary->repeats)
		return cell + 1;
	if (summary->counts_as_run)
		spread_add(&summary->repeats->figures[index], value,
			   cell->event ?
				   frame_running_ns(&summary->run.frame,
						    (struct need){ cell->event, ROWS_SYSTEM }, 0) :
				   0);
	if (cell->is_property)
		return cell + 1;
	/* One run's summary is only explained, and this cell has no reason of its own to give. */
	set_cell(cell + 1, value_of(0));
	return cell + 2;
}

static void add_run(struct repeats *repeats, uint64_t elapsed_ns, int exit_status)
{
	repeats->runs++;
	repeats->elapsed_ns += ((double)elapsed_ns - repeats->elapsed_ns) / (double)repeats->runs;
	repeats->status = repeats->status ?: exit_status;
}

void summary_finish(struct summary *summary, uint64_t elapsed_ns, int exit_status,
		    uint64_t largest_rss)
{
	struct column *cell = summary->table->columns.at;

	accumulator_set_length(&summary->run, elapsed_ns);
	summary->table->frame = &summary->run.frame;
	set_cell(cell++, value_of(exit_status));
	/* One that a signal cut short would spoil the means. */
	summary->counts_as_run = summary->repeats && !summary->repeats->ended_by;
	if (summary->counts_as_run)
		add_run(summary->repeats, elapsed_ns, exit_status);
	if (summary->repeats)
		set_cell(cell++, value_of((double)summary->repeats->runs));
	for (size_t i = 0; summary->of && i < summary->of->columns.len; i++) {
		const struct column *column = &summary->of->columns.at[i];
		struct level_record level = summary->levels[i];
		struct value mean =
			op_apply(OP_DIVIDE, level.weighted_sum, value_of(level.seconds));

		if (!is_level(column)) {
			cell = set_figure(summary, cell,
					  column_evaluate(column, &summary->run.frame, 0));
			continue;
		}
		level.peak.marks |= level.had_gaps ? MARK_PARTIAL : 0;
		mean.marks |= level.had_gaps ? MARK_PARTIAL : 0;
		/* The kernel saw one process's peak, even if it came between two samples. */
		if (largest_rss && column->event &&
		    strcmp(column->event->spec->name, "memory_rss") == 0 &&
		    (level.peak.state != KNOWN || level.peak.number < (double)largest_rss))
			level.peak = value_of((double)largest_rss);
		mean.number = column->unit == UNIT_BYTES ? round(mean.number) : mean.number;
		cell = set_figure(summary, cell, level.peak);
		cell = set_figure(summary, cell, mean);
	}
	table_update(summary->table);
}

/* Digits past these would only be those of the division. */
static struct value rounded(struct value value, enum unit unit)
{
	double steps = unit == UNIT_BYTES || unit == UNIT_NANOSECONDS ? 1 :
		       unit == UNIT_COUNT			      ? 100 :
		       unit == UNIT_SECONDS			      ? NS_PER_SECOND :
									0;

	if (steps != 0 && value.state == KNOWN)
		value.number = round(value.number * steps) / steps;
	return value;
}

void summary_finish_repeats(struct summary *summary)
{
	const struct repeats *repeats = summary->repeats;
	struct frame *frame = &summary->run.frame;
	columns *cells = &summary->table->columns;

	/* An empty sample gives the frame its rows. */
	accumulator_add(&summary->run, &(struct frame){ 0 }, LEVELS_IGNORED);
	accumulator_set_length(&summary->run, (uint64_t)repeats->elapsed_ns);
	summary->table->frame = frame;
	set_cell(&cells->at[0], value_of(repeats->status));
	set_cell(&cells->at[1], value_of((double)repeats->runs));
	for (size_t i = FIRST_REPEATED_FIGURE; i < cells->len; i++) {
		struct column *cell = &cells->at[i];
		const struct spread *spread = &repeats->figures[i - cell->is_deviation];

		set_cell(cell, rounded((cell->is_deviation ? spread_deviation :
							     spread_mean)(spread, repeats->runs),
				       cell->unit));
		if (cell->event)
			vec_push(&frame_series(frame, (struct need){ cell->event, ROWS_SYSTEM })
					  ->times,
				 (struct timing){ .running_ns = (uint64_t)spread->running_ns });
	}
	table_update(summary->table);
}
