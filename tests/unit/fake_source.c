#include "tests/unit/fake_source.h"

#include "base/clock.h"
#include "config/config.h"

enum part {
	WORK,
	SIZE,
	COMM,
	LAST_CPU
};

/* clang-format off */
static const struct event_spec specs[] = {
	{ "cpu_work", NULL, EVENT_COUNTER, UNIT_COUNT, ON_CPU, WORK },
	{ "work", NULL, EVENT_COUNTER, UNIT_COUNT, ON_PROCESS, WORK },
	{ "size", NULL, EVENT_LEVEL, UNIT_BYTES, ON_PROCESS, SIZE },
	{ "thread_work", NULL, EVENT_COUNTER, UNIT_COUNT, ON_THREAD, WORK, .flags = EVENT_FOLLOWS_CPU },
	{ "last_cpu", NULL, EVENT_PROPERTY, UNIT_ID, ON_THREAD, LAST_CPU },
	{ "comm", NULL, EVENT_PROPERTY, UNIT_TEXT, ON_TASKS, COMM },
	{ "cgroup", NULL, EVENT_PROPERTY, UNIT_TEXT, ON_PROCESS | ON_CGROUP, COMM },
	{ "cgroup_limit", NULL, EVENT_LEVEL, UNIT_BYTES, ON_CGROUP, SIZE },
	{ "a", NULL, EVENT_LEVEL, UNIT_COUNT, ON_MACHINE, WORK },
	{ "b", NULL, EVENT_LEVEL, UNIT_COUNT, ON_MACHINE, SIZE },
	{ "c", NULL, EVENT_PROPERTY, UNIT_COUNT, ON_MACHINE, LAST_CPU },
	{ "hy-phen", NULL, EVENT_LEVEL, UNIT_COUNT, ON_MACHINE, WORK },
};
/* clang-format on */

static void fill(struct raw_column *column, uint32_t slot, const struct fake_row *faked)
{
	if (column->spec->part == COMM)
		raw_column_set_text(column, slot, faked->comm ?: "");
	else if (column->spec->part == LAST_CPU)
		raw_column_set(column, slot, faked->last_cpu);
	else
		raw_column_store(column, slot,
				 column->spec->part == WORK ? faked->work : faked->size);
}

static void fake_read(struct source *source, struct snapshot *snapshot,
		      const struct request *request)
{
	const struct fake_source *fake = (struct fake_source *)source;
	const struct rows *processes = &snapshot->sets[ROWS_PROCESS].rows;

	for (const struct fake_row *faked = fake->rows; faked < fake->rows + fake->row_count;
	     faked++) {
		struct row_set *set = &snapshot->sets[faked->kind];
		struct row *row = rows_find(&set->rows, faked->id);

		if (row && faked->newborn)
			row_set_remove(set, row);
		/* As in a real scan, a task is listed as changed only if a reading differs. */
		if (row && !faked->newborn && row_kind_is_task(faked->kind))
			snapshot_set_time(snapshot, row, snapshot->time_ns);
		else
			row = snapshot_visit(snapshot, faked->kind, faked->id);
		row->newborn = faked->newborn;
		if (faked->kind == ROWS_THREAD)
			row->parent = row_slot(processes, rows_find(processes, faked->process));
		raw_columns_for_each(column, set, source)
			fill(column, row_slot(&set->rows, row), faked);
		row->ran = row->changed == 2;
	}
	row_kinds_for_each(kind)
		snapshot_remove_unvisited(snapshot, kind);
}

static void leave_to_fake(struct source *source)
{
}

struct fake_source *fake_new(const char *configuration)
{
	static const struct source_ops ops = { .free = leave_to_fake,
					       .read[PHASE_SYSTEM_ROWS] = fake_read };
	struct fake_source *fake = NEW(struct fake_source);
	struct defaults defaults = { 0 };

	fake->source.ops = &ops;
	engine_init(&fake->engine);
	events_add_source(&fake->engine.events, &fake->source);
	events_declare(&fake->engine.events, &fake->source, specs, ARRAY_SIZE(specs));
	config_apply(&fake->engine.catalogue, &fake->panes, &defaults, "test.conf", configuration,
		     &fake->error);
	defaults_free(&defaults);
	return fake;
}

void fake_free(struct fake_source *fake)
{
	view_free(fake->view);
	panes_free(&fake->panes);
	engine_free(&fake->engine);
	error_clear(&fake->error);
	free(fake);
}

bool fake_show(struct fake_source *fake, enum row_kind rows, const char *list)
{
	struct pane *pane;

	view_free(fake->view);
	fake->view = NULL;
	pane = panes_define(&fake->panes, "staged", (struct origin){ 0 });
	pane->rows = rows;
	if (column_specs_parse(&pane->columns, COLUMN_ANY,
			       &(struct formula){ (char *)list, { .source = "test" } },
			       &fake->error))
		fake->view = view_new(&fake->engine, pane, &(struct view_options){ ROWS_NONE },
				      &fake->error);
	if (fake->view) {
		fake->view->main->sort_column = NO_INDEX;
		view_watch(fake->view);
	}
	return fake->view;
}

bool fake_show_formula(struct fake_source *fake, enum row_kind rows, const char *formula)
{
	struct metric *metric = metric_new("x");

	formula_set(&metric->formula, formula, (struct origin){ .source = "test" });
	catalogue_add(&fake->engine.catalogue, metric);
	return fake_show(fake, rows, "x");
}

void fake_sample(struct fake_source *fake, double seconds, const struct fake_row *rows,
		 size_t count)
{
	struct snapshot *snapshot = &fake->engine.snapshot;

	fake->rows = rows;
	fake->row_count = count;
	engine_prepare(&fake->engine, REFRESH_SAMPLE);
	engine_read(&fake->engine);
	snapshot->interval_ns = (uint64_t)(seconds * NS_PER_SECOND);
	array_for_each(set, snapshot->sets) {
		rows_for_each(row, &set->rows)
			row->interval_ns = snapshot->interval_ns;
	}
	engine_absorb(&fake->engine);
}

struct value fake_cell(const struct fake_source *fake, size_t position, const char *column)
{
	const struct table *table = fake->view->main;

	return table_cell(table, columns_find(&table->columns, column), position);
}

bool fake_reads(const struct fake_source *fake, const char *event)
{
	vec_for_each(step, &fake->engine.plan.steps) {
		if (strcmp(step->event->spec->name, event) == 0)
			return true;
	}
	return false;
}
