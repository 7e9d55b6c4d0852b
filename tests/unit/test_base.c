#include "tests/unit/unit.h"

#include "base/blocking_thread.h"
#include "base/clock.h"
#include "base/idmap.h"
#include "base/names.h"
#include "base/pool.h"
#include "base/sort.h"
#include "base/text.h"

#include <locale.h>
#include <semaphore.h>

TEST(idmap_agrees_with_an_array)
{
	uint32_t plain[500];
	struct idmap map = { 0 };
	uint64_t seed = 7;

	memset(plain, 0xff, sizeof(plain));
	for (uint32_t step = 0; step < 100000; step++) {
		uint64_t id = random_below(&seed, ARRAY_SIZE(plain));

		assert_int_equal(idmap_get(&map, id * 4096), plain[id]);
		plain[id] = random_below(&seed, 2) ? step : NO_INDEX;
		if (plain[id] == NO_INDEX)
			idmap_remove(&map, id * 4096);
		else
			idmap_put(&map, id * 4096, step);
	}
	idmap_free(&map);
}

static int compare_numbers(const void *first, const void *second, void *context)
{
	return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

TEST(sorting_agrees_with_qsort_however_much_is_in_order)
{
	uint64_t seed = 3, ours[200], theirs[ARRAY_SIZE(ours)];

	for (int round = 0; round < 2000; round++) {
		size_t count = random_below(&seed, ARRAY_SIZE(ours) + 1);
		size_t known_sorted = round % 2 ? random_below(&seed, count + 1) : 0;
		uint64_t disorder = random_below(&seed, 101);

		for (size_t i = 0; i < count; i++)
			ours[i] = random_below(&seed, 100) < disorder ? random_below(&seed, count) :
									i;
		qsort_r(ours, known_sorted, sizeof(*ours), compare_numbers, NULL);
		memcpy(theirs, ours, count * sizeof(*ours));
		sort_mostly_sorted(ours, count, known_sorted, sizeof(*ours), compare_numbers, NULL);
		qsort_r(theirs, count, sizeof(*theirs), compare_numbers, NULL);
		assert_memory_equal(ours, theirs, count * sizeof(*ours));
	}
}

TEST(integers_are_written_as_printf_would)
{
	AUTO_BUFFER struct buffer out = { 0 };
	const int64_t numbers[] = { INT64_MIN, -10, 0, 7, 1000, INT64_MAX };

	array_for_each(number, numbers) {
		buffer_put_integer(&out, *number);
		buffer_putc(&out, ' ');
	}
	assert_string_equal(out.data, "-9223372036854775808 -10 0 7 1000 9223372036854775807 ");
}

static void assert_printable(const char *text, size_t limit, const char *expected, size_t width)
{
	AUTO_BUFFER struct buffer out = { 0 };

	assert_int_equal(text_printable(&out, text, limit), width);
	assert_string_equal(buffer_text(&out), expected);
}

TEST(outside_text_is_made_harmless_and_measured_in_cells)
{
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_printable("a\x1b[2J\n\x7f", 99, "a?[2J??", 7);
	assert_printable("\xc2\x9b\xff\xe2\x80\xae\xe2\x80\xac", 99, "????", 4);
	assert_printable("日本語", 5, "日本", 4);
	assert_printable("\xcc\x81"
			 "e\xcc\x81",
			 99, "?e\xcc\x81", 2);
	setlocale(LC_CTYPE, "C");
	assert_printable("é", 99, "??", 2);
}

static void assert_fitted(const char *text, size_t limit, const char *expected)
{
	AUTO_BUFFER struct buffer out = { 0 };

	assert_int_equal(text_fit(&out, text, limit), text_width(expected));
	assert_string_equal(buffer_text(&out), expected);
}

TEST(a_cut_is_marked_and_falls_between_characters)
{
	AUTO_STRINGS strings lines = { 0 };

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_fitted("日本語", 6, "日本語");
	assert_fitted("日本語", 5, "日本…");
	assert_fitted("日本語", 4, "日…");
	assert_fitted("ae\xcc\x81io", 3, "ae\xcc\x81…");
	assert_fitted("ab  ", 3, "ab ");
	assert_fitted("ab", 0, "");
	text_wrap(&lines, "a日本語", 4);
	assert_int_equal(lines.len, 2);
	assert_string_equal(lines.at[1], "本語");
	setlocale(LC_CTYPE, "C");
	assert_fitted("abc", 2, "a+");
}

TEST(text_is_found_by_character_in_any_case_and_locale)
{
	static const char *const locales[] = { "C.UTF-8", "C" };
	const char *mixed = "a語\xff";

	array_for_each(locale, locales) {
		assert_non_null(setlocale(LC_CTYPE, *locale));
		assert_true(text_contains("мой-СЕРВЕР", "Сервер"));
		assert_true(text_contains("ΟΔΟΣ", "δος"));
		assert_true(text_contains("nginx", "GIN"));
		assert_true(text_contains("", ""));
		assert_false(text_contains("ab", "abc"));
		assert_false(text_contains("é", "\xa9"));
		assert_true(text_contains("a\xff", "A\xff"));
		assert_ptr_equal(text_character_start(mixed, mixed + 3), mixed + 1);
		assert_ptr_equal(text_character_start(mixed, mixed + 4), mixed + 4);
	}
}

TEST(names_that_share_an_id_stay_apart)
{
	AUTO_NAMES struct names names = { 0 };

	assert_true(names_add(&names, "a"));
	idmap_put(&names.index_by_id, id_of_text("b"), 0);
	assert_int_equal(names_find(&names, "b"), NO_INDEX);
	assert_true(names_add(&names, "b"));
	assert_false(names_add(&names, "b"));
	assert_int_equal(names_find(&names, "b"), 1);
}

TEST(broken_utf8_is_replaced_in_any_locale)
{
	AUTO_BUFFER struct buffer out = { 0 };

	text_valid_utf8(&out, "é\xe6\x97|\xed\xa0\x80|\xf4\x90\x80\x80");
	assert_string_equal(out.data, "é��|���|����");
	out.len = 0;
	text_valid_utf8(&out, "語\U0010ffff|\xc0\x80|\xe0\x9f\xbf|\xf8\x90\x80\x80|\xf0\x9f");
	assert_string_equal(out.data, "語\U0010ffff|��|���|����|��");
}

TEST(ticks_keep_to_their_grid_and_never_burst)
{
	assert_int_equal(next_tick(1000, 100, 1007), 1100);
	assert_int_equal(next_tick(1000, 100, 1730), 1800);
	assert_int_equal(next_tick(1000, 100, 1790), 1900);
}

struct gated_job {
	struct job job;
	sem_t *gate; /* may be NULL */
};

static void pass_gate(struct job *job)
{
	sem_t *gate = ((struct gated_job *)job)->gate;

	if (gate)
		sem_wait(gate);
}

static void free_job(struct job *job)
{
	free(job);
}

TEST(a_stuck_job_holds_up_no_other)
{
	static const struct job_ops ops = { pass_gate, free_job };
	struct gated_job *stuck = NEW(struct gated_job), *quick = NEW(struct gated_job);
	struct pool *pool = pool_new(&ops);
	static sem_t gate;

	sem_init(&gate, 0, 0);
	stuck->gate = &gate;
	pool_submit(pool, &stuck->job, false);
	pool_wait(pool, NS_PER_MS, UINT64_MAX);
	pool_submit(pool, &quick->job, false);
	pool_wait(pool, UINT64_MAX, 30 * NS_PER_SECOND);
	assert_int_equal(pool_collect(pool, &quick->job), JOB_DONE);
	assert_int_equal(pool_collect(pool, &stuck->job), JOB_BUSY);
	pool_abandon(pool, &stuck->job);
	pool_abandon(pool, &quick->job);
	pool_free(pool);
	sem_post(&gate);
}

struct gated_call {
	sem_t has_entered, gate, has_left;
	bool goes_on;
};

static void call_through_gate(struct blocking_thread *thread, void *argument)
{
	struct gated_call *call = argument;

	blocking_thread_enter(thread);
	sem_post(&call->has_entered);
	sem_wait(&call->gate);
	call->goes_on = blocking_thread_leave(thread);
	sem_post(&call->has_left);
}

static struct blocking_thread *start_gated_call(struct gated_call *call)
{
	struct blocking_thread *thread;

	sem_init(&call->has_entered, 0, 0);
	sem_init(&call->gate, 0, 0);
	sem_init(&call->has_left, 0, 0);
	thread = blocking_thread_start(call_through_gate, call);
	assert_non_null(thread);
	sem_wait(&call->has_entered);
	return thread;
}

TEST(a_call_that_returns_in_time_is_not_given_up)
{
	struct gated_call call = { 0 };
	struct blocking_thread *thread = start_gated_call(&call);

	assert_false(blocking_thread_give_up(thread, UINT64_MAX));
	sem_post(&call.gate);
	sem_wait(&call.has_left);
	assert_false(blocking_thread_give_up(thread, 0));
	blocking_thread_free(thread);
	assert_true(call.goes_on);
}

TEST(a_stuck_thread_is_not_waited_for_and_learns_that_it_was_left)
{
	static struct gated_call call;
	struct blocking_thread *thread = start_gated_call(&call);

	assert_true(blocking_thread_give_up(thread, 0));
	assert_false(blocking_thread_has_ended(thread));
	blocking_thread_free(thread);
	sem_post(&call.gate);
	sem_wait(&call.has_left);
	assert_false(call.goes_on);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(idmap_agrees_with_an_array),
		cmocka_unit_test(sorting_agrees_with_qsort_however_much_is_in_order),
		cmocka_unit_test(integers_are_written_as_printf_would),
		cmocka_unit_test(outside_text_is_made_harmless_and_measured_in_cells),
		cmocka_unit_test(a_cut_is_marked_and_falls_between_characters),
		cmocka_unit_test(text_is_found_by_character_in_any_case_and_locale),
		cmocka_unit_test(names_that_share_an_id_stay_apart),
		cmocka_unit_test(broken_utf8_is_replaced_in_any_locale),
		cmocka_unit_test(ticks_keep_to_their_grid_and_never_burst),
		cmocka_unit_test(a_stuck_job_holds_up_no_other),
		cmocka_unit_test(a_call_that_returns_in_time_is_not_given_up),
		cmocka_unit_test(a_stuck_thread_is_not_waited_for_and_learns_that_it_was_left),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
