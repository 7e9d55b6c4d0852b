#include "tests/unit/unit.h"

#include "engine/plan.h"
#include "sources/perf/group_spec.h"

#include <ctype.h>

static bool fits_three_counters(const void *context, const struct group_spec *group_spec)
{
	return group_spec->members.len <= 3;
}

/* Lower case is on one PMU and capitals on another; s is software, and t needs slots. */
static struct counter *counter_for(char letter)
{
	struct counter *counter = counter_new((char[]){ letter, '\0' });
	struct encoding *encoding = counter_add_encoding(
		counter, strchr("xyz", letter) ? PERF_TYPE_SOFTWARE : 0, letter);

	encoding->domain = strchr("sxyz", letter) ? 0 : isupper(letter) ? 10 : 4;
	encoding->needs_slots = letter == 't';
	return counter;
}

/* Each word of `formulas` is the counters that one formula combines. */
static void assert_groups(const char *letters, const char *formulas, const char *expected)
{
	struct event events[128] = { 0 };
	AUTO_STRINGS strings words = { 0 };
	AUTO_BUFFER struct buffer found = { 0 };
	counter_list counters = { 0 };
	struct plan plan = { 0 };
	group_specs formed = { 0 };

	for (const unsigned char *letter = (const unsigned char *)letters; *letter; letter++) {
		vec_push(&counters, counter_for((char)*letter));
		events[*letter].spec = &(*vec_last(&counters))->spec;
	}
	strings_split(&words, formulas, " ");
	vec_for_each(word, &words) {
		struct group_hint hint = { .kind = ROWS_CPU, .explicit = **word == '{' };

		for (const char *letter = *word + hint.explicit; isalpha(*letter); letter++)
			vec_push(&hint.events, &events[(unsigned char)*letter]);
		vec_push(&plan.group_hints, hint);
	}

	group_specs_form(&formed, &counters,
			 &(struct grouping){ &plan.group_hints, ON_CPU, fits_three_counters,
					     .joins_software = true });
	vec_for_each(group_spec, &formed) {
		buffer_puts(&found, found.len ? " " : "");
		vec_for_each(member, &(*group_spec)->members)
			buffer_puts(&found, member->counter ? member->counter->spec.name : "+");
		group_spec_free(*group_spec);
	}
	assert_string_equal(found.data, expected);

	vec_for_each(counter, &counters)
		counter_free((struct counter *)*counter);
	vec_free(&counters);
	vec_free(&formed);
	plan_free(&plan);
}

TEST(a_ratios_counters_go_together)
{
	assert_groups("abcde", "ab cd", "ab cd e");
	assert_groups("abc", "ab bc", "abc");
}

TEST(what_does_not_fit_is_split)
{
	assert_groups("abcde", "abcde", "abc de");
	assert_groups("abcd", "ab bcd", "ab cd");
}

TEST(braces_come_before_formulas)
{
	assert_groups("abcd", "ab {bcd}", "bcd a");
}

TEST(a_group_keeps_to_one_pmu)
{
	assert_groups("aAbBs", "aAbBs", "ab AB s");
}

TEST(software_events_share_a_group_that_no_other_joins)
{
	assert_groups("xaysz", "xa", "a xyz s");
}

TEST(topdown_events_get_slots_as_their_leader)
{
	assert_groups("ta", "ta", "+ta");
}

TEST(a_group_has_each_topdown_event_once)
{
	assert_groups("tt", "", "+t +t");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_ratios_counters_go_together),
		cmocka_unit_test(what_does_not_fit_is_split),
		cmocka_unit_test(braces_come_before_formulas),
		cmocka_unit_test(a_group_keeps_to_one_pmu),
		cmocka_unit_test(software_events_share_a_group_that_no_other_joins),
		cmocka_unit_test(topdown_events_get_slots_as_their_leader),
		cmocka_unit_test(a_group_has_each_topdown_event_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
