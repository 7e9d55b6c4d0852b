/*
 * Under churn, an engine that lasts, and takes every shortcut of the screen or of a log, must have
 * the readings of a new one, which has nothing to go by and reads every file.
 */
#include "tests/unit/unit.h"

#include "sources/bpf/hook.h"
#include "sources/tasks/find.h"
#include "sources/tasks/tasks.h"
#include "tests/unit/workload.h"
#include "view/view.h"

#include <inttypes.h>
#include <sys/resource.h>

#define STEPS 200
#define SHOWN_ROWS 4
#define COLUMNS                                                                                \
	"comm,state,user,ppid,nice,threads,last_cpu,memory_resident,memory_size,task_runtime," \
	"task_wait,task_timeslices,task_faults_minor,task_switches_voluntary,"                 \
	"task_total_time,io_write_bytes"

struct observer {
	struct host host;
	struct engine engine;
	struct panes panes;
	struct view *view;
	struct task_search *search;
};

enum mode {
	FOR_LOG,
	FOR_SCREEN,
};

struct tally {
	size_t steps, by_method, fresh_readings, old_readings, outdated_readings, deferred_readings;
};

/* It sees only the workload if one is given. */
static struct observer *watch(enum row_kind kind, enum scan_method method, enum mode mode,
			      const struct workload *only)
{
	struct observer *observer = NEW(struct observer);
	struct engine *engine = &observer->engine;
	struct formula list = { COLUMNS, { .source = "test" } };
	AUTO_ERROR struct error error = { 0 };
	struct pane *pane;

	assert_true(host_init(&observer->host, NULL, &error));
	observer->host.no_bpf = method == SCAN_BY_CLOCKS;
	engine_init(engine);
	for (size_t i = 0; only && i < WORKLOAD_PROCESSES; i++)
		target_add_pid(&engine->target, only->actors[i]->tid);
	observer->search = tasks_register(&engine->events, &observer->host);
	observer->search->forced_method = method;
	pane = panes_define(&observer->panes, "watched", list.origin);
	pane->rows = kind;
	assert_true(column_specs_parse(&pane->columns, COLUMN_ANY, &list, &error));
	observer->view = view_new(engine, pane, &(struct view_options){ ROWS_NONE }, &error);
	assert_non_null(observer->view);
	table_sort_by(observer->view->main, "-pid");
	view_watch(observer->view);
	engine->is_for_screen = mode == FOR_SCREEN;
	engine_refresh(engine, REFRESH_BASELINE);
	return observer;
}

static void unwatch(struct observer *observer)
{
	view_free(observer->view);
	panes_free(&observer->panes);
	engine_free(&observer->engine);
	free(observer);
}

static struct reading reading_of(const struct observer *observer, enum row_kind kind, uint64_t id,
				 const char *event)
{
	const struct row_set *set = &observer->engine.snapshot.sets[kind];
	const struct raw_column *column =
		row_set_find_column(set, events_find(&observer->engine.events, event));
	const struct row *row = rows_find(&set->rows, id);

	return row && !row->ended ? column->readings.at[row_slot(&set->rows, row)] :
				    (struct reading){ .state = UNKNOWN_GONE };
}

static bool are_equal(const struct event_spec *spec, struct reading a, struct reading b)
{
	if (a.state != KNOWN || b.state != KNOWN)
		return a.state == b.state;
	return spec->unit == UNIT_TEXT ? strcmp(a.text, b.text) == 0 : a.raw == b.raw;
}

/* With a tally, a level may differ if it is marked as old and is out of view. */
static bool agrees(const struct observer *truth, const struct observer *other, struct tally *tally)
{
	for (enum row_kind kind = ROWS_PROCESS; kind <= ROWS_THREAD; kind++) {
		const struct row_set *set = &truth->engine.snapshot.sets[kind];

		rows_for_each(row, &set->rows) {
			const struct row *own =
				rows_find(&other->engine.snapshot.sets[kind].rows, row->id);

			vec_for_each(column, &set->columns) {
				const struct event_spec *spec = (*column)->spec;
				struct reading found;
				bool is_equal, is_old;

				if (strcmp(spec->name, "zombies") == 0) /* only -p reads it */
					continue;
				found = reading_of(other, kind, row->id, spec->name);
				is_equal = are_equal(spec, found,
						     reading_of(truth, kind, row->id, spec->name));
				if (!tally && !is_equal)
					return false;
				if (!tally)
					continue;
				is_old = (found.marks & MARK_OLD) &&
					 !request_shows(
						 &other->engine.request, kind,
						 row_slot(&other->engine.snapshot.sets[kind].rows,
							  own));
				if (!is_equal && !is_old)
					fail_msg("%s of %s %" PRIu64 " differs", spec->name,
						 row_kind_name(kind), row->id);
				tally->fresh_readings += !is_old;
				tally->old_readings += is_old;
				tally->outdated_readings += !is_equal;
				tally->deferred_readings += !is_equal && own->ran;
			}
		}
	}
	return true;
}

static size_t count_threads(const struct observer *observer, const struct workload *workload)
{
	const struct row_set *sets = observer->engine.snapshot.sets;
	size_t count = 0;

	rows_for_each(thread, &sets[ROWS_THREAD].rows) {
		array_for_each(threads, workload->actors)
			count += sets[ROWS_PROCESS].rows.slots.at[thread->parent].id ==
				 (uint64_t)(*threads)->tid;
	}
	return count;
}

/* An actor says that it is done a moment before it sleeps. */
static struct observer *read_when_still(enum row_kind kind, const struct workload *workload)
{
	for (;; usleep(200)) {
		struct observer *threads = watch(ROWS_THREAD, SCAN_BY_CLOCKS, FOR_LOG, workload);
		bool is_still = true;

		rows_for_each(row, &threads->engine.snapshot.sets[ROWS_THREAD].rows)
			is_still &= !row->ran;
		unwatch(threads);
		if (is_still)
			return watch(kind, SCAN_BY_CLOCKS, FOR_LOG, workload);
	}
}

static void scroll_to(struct observer *observer, pid_t pid)
{
	struct table *table = observer->view->main;

	for (size_t position = 0; position < table->order.len; position++) {
		if (table_row(table, position)->id == (uint64_t)pid)
			table->shown_from = position;
	}
	table->shown_to = table->shown_from + SHOWN_ROWS;
	if (engine_shows_old_rows(&observer->engine))
		engine_refresh(&observer->engine, REFRESH_VISIBLE);
}

static void check_shown_cells(const struct observer *observer)
{
	const struct table *table = observer->view->main;
	const struct column *resident = columns_find(&table->columns, "memory_resident");

	for (size_t i = table->shown_from; i < MIN(table->shown_to, table->order.len); i++) {
		uint32_t slot = table->kind == ROWS_PROCESS ? table_slot(table, i) :
							      table_row(table, i)->parent;
		struct reading reading = reading_of(
			observer, ROWS_PROCESS, table->frame->rows[ROWS_PROCESS].slots.at[slot].id,
			"memory_resident");
		struct value cell = table_cell(table, resident, i);

		if (reading.state == KNOWN) {
			assert_known(cell, (double)reading.raw);
			assert_int_equal(cell.marks, reading.marks);
		}
	}
}

static struct tally churn(enum row_kind kind, enum scan_method method, enum mode mode)
{
	struct workload *workload = workload_new();
	struct observer *lasting = watch(kind, method, mode, NULL);
	struct tally tally = { 0 };
	uint64_t seed = kind;

	for (int step = 0; step < STEPS; step++) {
		struct observer *before, *after;

		for (uint64_t acts = random_below(&seed, 6); acts > 0; acts--)
			workload_stir(workload, &seed);
		before = read_when_still(kind, workload);
		engine_refresh(&lasting->engine, REFRESH_SAMPLE);
		tally.by_method += lasting->search->method == method;
		scroll_to(lasting, workload->actors[random_below(&seed, WORKLOAD_PROCESSES)]->tid);
		check_shown_cells(lasting);
		after = watch(kind, SCAN_BY_CLOCKS, FOR_LOG, workload);
		if (agrees(before, after, NULL)) {
			tally.steps += agrees(before, lasting, &tally);
			assert_int_equal(count_threads(lasting, workload),
					 count_threads(before, workload));
		}
		unwatch(before);
		unwatch(after);
	}
	unwatch(lasting);
	workload_free(workload);
	assert_true(tally.steps > STEPS / 2);
	assert_true(tally.by_method > STEPS * 9 / 10);
	/* The screen passed over rows that had changed, so there was something to miss. */
	assert_true(mode == FOR_SCREEN ? tally.outdated_readings > 0 : tally.old_readings == 0);
	assert_true(tally.fresh_readings > tally.old_readings);
	return tally;
}

static void skip_unless_possible(enum scan_method method)
{
	AUTO_ERROR struct error error = { 0 };
	struct host host;
	char *problem;

	assert_true(host_init(&host, NULL, &error));
	problem = host.is_live ? NULL : xstrdup("/proc is of another pid namespace");
	if (!problem && method != SCAN_BY_CLOCKS)
		problem = hook_problem(&host, method == SCAN_BY_HOOK ? PROGRAM_TASK_RUNS :
								       PROGRAM_TASK_ITER);
	if (problem) {
		print_message("%s\n", problem);
		free(problem);
		skip();
	}
}

TEST(shortcuts_in_procfs_change_nothing)
{
	skip_unless_possible(SCAN_BY_CLOCKS);
	for (enum mode mode = FOR_LOG; mode <= FOR_SCREEN; mode++) {
		churn(ROWS_PROCESS, SCAN_BY_CLOCKS, mode);
		churn(ROWS_THREAD, SCAN_BY_CLOCKS, mode);
	}
}

TEST(shortcuts_in_the_task_iterator_change_nothing)
{
	skip_unless_possible(SCAN_BY_ITERATOR);
	for (enum mode mode = FOR_LOG; mode <= FOR_SCREEN; mode++) {
		churn(ROWS_PROCESS, SCAN_BY_ITERATOR, mode);
		churn(ROWS_THREAD, SCAN_BY_ITERATOR, mode);
	}
}

/* A log reads the levels of every task, so it has no use for the hook. */
TEST(visiting_only_the_tasks_that_ran_changes_nothing)
{
	skip_unless_possible(SCAN_BY_HOOK);
	churn(ROWS_PROCESS, SCAN_BY_HOOK, FOR_SCREEN);
	churn(ROWS_THREAD, SCAN_BY_HOOK, FOR_SCREEN);
}

/* With so low a limit, more processes run than have room for their files. */
TEST(deferring_the_memory_of_those_that_run_changes_nothing)
{
	struct rlimit usual;

	skip_unless_possible(SCAN_BY_CLOCKS);
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 31, usual.rlim_max }), 0);
	assert_true(churn(ROWS_PROCESS, SCAN_BY_CLOCKS, FOR_SCREEN).deferred_readings > 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
}

TEST(the_memory_that_the_first_scan_postpones_is_read_by_the_second)
{
	struct workload *workload;
	struct observer *screen, *truth;
	struct reading size;
	pid_t pid;

	skip_unless_possible(SCAN_BY_CLOCKS);
	workload = workload_new();
	pid = workload->actors[0]->tid;
	truth = read_when_still(ROWS_PROCESS, workload);
	screen = watch(ROWS_PROCESS, SCAN_BY_CLOCKS, FOR_SCREEN, workload);
	assert_int_equal(reading_of(screen, ROWS_PROCESS, pid, "memory_size").state, UNKNOWN_YET);
	engine_refresh(&screen->engine, REFRESH_BASELINE);
	size = reading_of(screen, ROWS_PROCESS, pid, "memory_size");
	assert_true(size.state == KNOWN && !size.marks);
	assert_int_equal(size.raw, reading_of(truth, ROWS_PROCESS, pid, "memory_size").raw);
	unwatch(screen);
	unwatch(truth);
	workload_free(workload);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(shortcuts_in_procfs_change_nothing),
		cmocka_unit_test(shortcuts_in_the_task_iterator_change_nothing),
		cmocka_unit_test(visiting_only_the_tasks_that_ran_changes_nothing),
		cmocka_unit_test(deferring_the_memory_of_those_that_run_changes_nothing),
		cmocka_unit_test(the_memory_that_the_first_scan_postpones_is_read_by_the_second),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
