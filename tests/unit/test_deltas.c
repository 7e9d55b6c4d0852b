#include "tests/unit/unit.h"

#include "engine/deltas.h"

#define UNKNOWN (-1)
#define SLOT 3

static const struct row row = { .serial = 1 };

static struct value take(struct baselines *baselines, uint64_t raw)
{
	return delta_take(baselines, SLOT, &row, (struct reading){ .raw = raw, .state = KNOWN });
}

static void expect(const int64_t (*steps)[2], size_t count)
{
	struct baselines baselines = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct value growth = take(&baselines, steps[i][0]);

		if (steps[i][1] == UNKNOWN)
			assert_int_not_equal(growth.state, KNOWN);
		else
			assert_known(growth, steps[i][1]);
	}
	baselines_free(&baselines);
}

#define EXPECT(...)                                 \
	expect((const int64_t[][2]){ __VA_ARGS__ }, \
	       ARRAY_SIZE(((const int64_t[][2]){ __VA_ARGS__ })))

TEST(the_first_reading_is_only_a_baseline)
{
	EXPECT({ 5000, UNKNOWN }, { 5100, 100 }, { 5100, 0 });
}

TEST(a_transient_zero_is_no_spike)
{
	EXPECT({ 5000, UNKNOWN }, { 0, UNKNOWN }, { 5100, UNKNOWN }, { 5150, 50 });
	EXPECT({ 5000, UNKNOWN }, { 0, UNKNOWN }, { 0, 0 }, { 5100, UNKNOWN }, { 5150, 50 });
}

TEST(a_reset_or_a_wrap_costs_one_interval)
{
	EXPECT({ 5000, UNKNOWN }, { 10, UNKNOWN }, { 30, 20 }, { 6000, 5970 });
	EXPECT({ 4294967000, UNKNOWN }, { 200, UNKNOWN }, { 500, 300 });
}

TEST(small_growth_of_a_huge_counter_is_exact)
{
	EXPECT({ INT64_MAX - 1, UNKNOWN }, { INT64_MAX, 1 });
}

TEST(a_gap_or_a_restart_takes_a_new_baseline)
{
	struct baselines baselines = { 0 };

	take(&baselines, 10);
	assert_unknown(
		delta_take(&baselines, SLOT, &row, (struct reading){ .state = UNKNOWN_DENIED }),
		UNKNOWN_DENIED);
	assert_unknown(take(&baselines, 1000), UNKNOWN_YET);
	assert_unknown(delta_take(&baselines, SLOT, &row,
				  (struct reading){ { 2000 }, KNOWN, MARK_RESTARTED }),
		       UNKNOWN_YET);
	assert_known(take(&baselines, 2007), 7);
	baselines_free(&baselines);
}

TEST(a_new_row_does_not_inherit_its_slots_baseline)
{
	struct reading reading = { .raw = 70, .state = KNOWN };
	struct baselines baselines = { 0 };

	take(&baselines, 10);
	assert_unknown(delta_take(&baselines, SLOT, &(struct row){ .serial = 2 }, reading),
		       UNKNOWN_YET);
	assert_known(delta_take(&baselines, SLOT, &(struct row){ .serial = 3, .newborn = true },
				reading),
		     70);
	baselines_free(&baselines);
}

TEST(a_new_row_does_not_inherit_its_slots_fall)
{
	const struct row next = { .serial = 2 };
	struct baselines baselines = { 0 };

	take(&baselines, 5000);
	take(&baselines, 0);
	delta_take(&baselines, SLOT, &next, (struct reading){ { 10 }, KNOWN });
	assert_known(delta_take(&baselines, SLOT, &next, (struct reading){ { 6000 }, KNOWN }),
		     5990);
	baselines_free(&baselines);
}

static struct value scale(struct timing *before, uint64_t enabled, uint64_t running)
{
	return delta_scale(value_of(100),
			   delta_times(before, (struct timing){ enabled, running }, value_of(100)),
			   false);
}

TEST(each_interval_is_scaled_by_its_own_times)
{
	struct timing before = { 1000, 1000 };
	struct value scaled = scale(&before, 2000, 1250);

	assert_known(scaled, 400);
	assert_int_equal(scaled.missed, WHOLE_SHARE * 3 / 4);
	scaled = scale(&before, 3000, 2250);
	assert_known(scaled, 100);
	assert_int_equal(scaled.missed, 0);
}

TEST(a_counter_that_never_ran_is_unknown_but_a_sleeping_task_counts_zero)
{
	assert_unknown(delta_scale(value_of(0), (struct timing){ 4, 0 }, true),
		       UNKNOWN_NOT_COUNTED);
	assert_unknown(delta_scale(value_of(0), (struct timing){ 0, 0 }, false),
		       UNKNOWN_NOT_COUNTED);
	assert_known(delta_scale(value_of(0), (struct timing){ 0, 0 }, true), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_first_reading_is_only_a_baseline),
		cmocka_unit_test(a_transient_zero_is_no_spike),
		cmocka_unit_test(a_reset_or_a_wrap_costs_one_interval),
		cmocka_unit_test(small_growth_of_a_huge_counter_is_exact),
		cmocka_unit_test(a_gap_or_a_restart_takes_a_new_baseline),
		cmocka_unit_test(a_new_row_does_not_inherit_its_slots_baseline),
		cmocka_unit_test(a_new_row_does_not_inherit_its_slots_fall),
		cmocka_unit_test(each_interval_is_scaled_by_its_own_times),
		cmocka_unit_test(
			a_counter_that_never_ran_is_unknown_but_a_sleeping_task_counts_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
