/* A second kind of profile, with weights of both signs, beside the one that evtop has. */
#include "tests/unit/unit.h"

#include "sources/profile/profiles.h"
#include "sources/tasks/tasks.h"
#include "view/view.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define PAGES 100

static int64_t weigh_page(const struct sample_fields *fields)
{
	return fields->address / getpagesize() % 2 ? -1 : 3;
}

/* clang-format off */
static const struct profile_kind test_profile = {
	.specs = {
		{ "gained", NULL, EVENT_COUNTER, UNIT_COUNT, ON_STACK },
		{ "kept", NULL, EVENT_LEVEL, UNIT_COUNT, ON_STACK },
	},
	.collector = COLLECTOR(perf_collector),
	.names_sites = true,
	.events = {
		{ SAMPLED_ALWAYS,
		  { PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS_MIN, .sample_period = 1 } },
	},
	.sample_type = PERF_SAMPLE_ADDR,
	.weigh = weigh_page,
};
/* clang-format on */

/* A sanitizer's own memory would fault here too. */
__attribute__((noinline, no_sanitize("address", "undefined"))) static void
touch_pages(volatile char *memory, size_t page_size)
{
	for (size_t page = 0; page < PAGES; page++)
		memory[page * page_size] = 1;
}

/* It stops after each round. The first faults its code in. */
static _Noreturn void touch_in_rounds(void)
{
	for (size_t page_size = getpagesize();; raise(SIGSTOP))
		touch_pages(mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
			    page_size);
}

static int start_child(void **state)
{
	static pid_t child;

	child = fork();
	if (!child)
		touch_in_rounds();
	*state = &child;
	return waitpid(child, NULL, WUNTRACED) != child;
}

static int end_child(void **state)
{
	kill(*(pid_t *)*state, SIGKILL);
	return waitpid(*(pid_t *)*state, NULL, 0) < 0;
}

static struct value cell(const struct table *table, size_t position, const char *column)
{
	return table_cell(table, columns_find(&table->columns, column), position);
}

static void check_rounds(struct engine *engine, const struct table *table, pid_t child)
{
	for (int round = 1; round <= 2; round++) {
		kill(child, SIGCONT);
		waitpid(child, NULL, WUNTRACED);
		engine_refresh(engine, REFRESH_SAMPLE);
		assert_contains(cell(table, 0, "stack").text, "touch_pages");
		assert_known(cell(table, 0, "touched_bytes"), PAGES * getpagesize());
		assert_known(cell(table, 0, "gained"), 1.5 * PAGES);
		assert_known(cell(table, 0, "kept"), round * PAGES);
	}
}

static void two_profiles_share_a_path_and_one_takes_weight_back(void **state)
{
	static const struct profile_kind *const kinds[] = { &allocations_profile, &test_profile,
							    NULL };
	struct formula list = { "touched_bytes,gained,kept", { .source = "test" } };
	struct error error = { 0 };
	struct panes panes = { 0 };
	struct pane *pane = panes_define(&panes, "both", list.origin);
	struct engine engine;
	struct view *view;
	struct host host;
	bool can_sample;

	assert_true(host_init(&host, NULL, &error));
	engine_init(&engine);
	target_add_pid(&engine.target, *(pid_t *)*state);
	tasks_register(&engine.events, &host);
	profiles_register(&engine.events, &host, kinds, NULL);
	pane->rows = ROWS_STACK;
	assert_true(column_specs_parse(&pane->columns, COLUMN_ANY, &list, &error));
	view = view_new(&engine, pane, &(struct view_options){ ROWS_NONE }, &error);
	assert_non_null(view);
	table_sort_by(view->main, "touched_bytes");
	view_watch(view);
	engine_refresh(&engine, REFRESH_BASELINE);

	can_sample = HAVE_LIBDW && geteuid() == 0;
	if (can_sample)
		check_rounds(&engine, view->main, *(pid_t *)*state);
	view_free(view);
	panes_free(&panes);
	engine_free(&engine);
	if (!can_sample) {
		print_message("needs root, and a build with libdw\n");
		skip();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(two_profiles_share_a_path_and_one_takes_weight_back,
						start_child, end_child),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
