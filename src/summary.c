#include "summary.h"

#include "base/clock.h"

#define MEAN_SUFFIX "_mean"

/* A formula of counters is worked out from their totals. Any other is followed sample by sample. */
static bool is_level(const struct column *column)
{
	bool has_level = false;

	vec_for_each(need, &column->query.needs) {
		if (need->event->spec->type == EVENT_COUNTER && !event_is_duration(need->event))
			return false;
		has_level |= need->event->spec->type == EVENT_LEVEL;
	}
	return has_level;
}

static void add_column(columns *list, const struct column *like, const char *suffix)
{
	struct column column = *like;

	column.name = xasprintf("%s%s", like->name, suffix);
	column.title = xstrdup(column.name);
	column.query = (struct query){ program_new_constant(value_unknown(UNKNOWN_NOT_COUNTED)) };
	column.threshold = (struct query){ 0 };
	column.scale = 1;
	/* The log formats look at them, to know what a value can be marked with. */
	vec_for_each(need, &like->query.needs)
		vec_push(&column.query.needs, *need);
	vec_push(list, column);
}

void summary_init(struct summary *summary, struct engine *engine, const struct table *of)
{
	const struct column status = { .name = "exit_status",
				       .description = "The command's exit status",
				       .unit = UNIT_ID,
				       .unit_name = "",
				       .is_property = true };
	columns list = { 0 };

	*summary = (struct summary){
		.of = of, .levels = xcalloc(of ? of->columns.len : 0, sizeof(*summary->levels))
	};
	add_column(&list, &status, "");
	for (size_t i = 0; of && i < of->columns.len; i++) {
		add_column(&list, &of->columns.at[i], "");
		if (is_level(&of->columns.at[i]))
			add_column(&list, &of->columns.at[i], MEAN_SUFFIX);
	}
	summary->table = table_new(engine, "summary", ROWS_SYSTEM, &list);
}

void summary_free(struct summary *summary)
{
	table_free(summary->table);
	free(summary->levels);
	span_free(&summary->run);
}

static bool is_sum_of_tasks(const struct engine *engine, struct need need)
{
	return event_origin(need.event, need.kind, &engine->target) == ROWS_PROCESS;
}

bool summary_needs_samples(const struct summary *summary)
{
	for (size_t i = 0; summary->of && i < summary->of->columns.len; i++) {
		vec_for_each(need, &summary->of->columns.at[i].query.needs) {
			if (need->event->spec->type == EVENT_LEVEL ||
			    is_sum_of_tasks(summary->of->engine, *need))
				return true;
		}
	}
	return false;
}

void summary_begin(struct summary *summary)
{
	span_init(&summary->run, summary->table->engine);
}

void summary_add_counters(struct summary *summary)
{
	span_add(&summary->run);
}

static struct value cell_of(const struct summary *summary, size_t column)
{
	return table_evaluate(summary->of, &summary->of->columns.at[column], 0);
}

void summary_add_levels(struct summary *summary)
{
	double seconds = (double)summary->run.frame->interval_ns / NS_PER_SECOND;

	for (size_t i = 0; summary->of && i < summary->of->columns.len; i++) {
		struct level_record *level = &summary->levels[i];
		struct value value = cell_of(summary, i),
			     weighted = op_apply(OP_MULTIPLY, value, value_of(seconds));

		if (value.state != KNOWN)
			continue;
		level->peak = level->seconds != 0 ? op_apply(OP_MAX, level->peak, value) : value;
		level->weighted_sum = level->seconds != 0 ?
					      op_apply(OP_ADD, level->weighted_sum, weighted) :
					      weighted;
		level->seconds += seconds;
	}
}

void summary_finish(struct summary *summary, uint64_t elapsed_ns, int exit_status,
		    uint64_t largest_rss)
{
	struct column *cell = summary->table->columns.at;

	summary->run.length_ns = elapsed_ns;
	span_install(&summary->run);
	(cell++)->query.program->results.at[0] = value_of(exit_status);
	for (size_t i = 0; summary->of && i < summary->of->columns.len; i++) {
		const struct column *column = &summary->of->columns.at[i];
		struct level_record level = summary->levels[i];
		struct value mean =
			op_apply(OP_DIVIDE, level.weighted_sum, value_of(level.seconds));

		if (!is_level(column)) {
			(cell++)->query.program->results.at[0] = cell_of(summary, i);
			continue;
		}
		/* The kernel saw one process's peak, even if it came between two samples. */
		if (largest_rss && column->event &&
		    strcmp(column->event->spec->name, "memory_rss") == 0 &&
		    (level.peak.state != KNOWN || level.peak.number < (double)largest_rss))
			level.peak = value_of((double)largest_rss);
		mean.number = column->unit == UNIT_BYTES ? round(mean.number) : mean.number;
		(cell++)->query.program->results.at[0] = level.peak;
		(cell++)->query.program->results.at[0] = mean;
	}
	table_update(summary->table);
}
