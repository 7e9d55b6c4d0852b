#include "tests/unit/unit.h"

#include "view/cell.h"

TEST(numbers_get_three_digits_and_a_unit)
{
	static const struct {
		double number;
		enum unit unit;
		const char *text;
	} cases[] = {
		{ 0, UNIT_BYTES, "0" },
		{ 999, UNIT_BYTES, "999B" },
		{ 1000, UNIT_BYTES, "0.98K" },
		{ 10239, UNIT_BYTES, "10.0K" },
		{ 5 << 20, UNIT_BYTES, "5.00M" },
		{ -300e3, UNIT_BYTES_PER_SECOND, "-293K" },
		{ 1e300, UNIT_BYTES, "1.00e+300" },
		{ 99999, UNIT_COUNT, "99999" },
		{ 999600, UNIT_COUNT, "1.00M" },
		{ 4194304, UNIT_ID, "4194304" },
		{ 0.5, UNIT_PER_SECOND, "0.5" },
		{ 99.96, UNIT_PERCENT, "100.0" },
		{ 25600, UNIT_PERCENT, "25600" },
		{ 1.5, UNIT_NONE, "1.50" },
		{ 0.00042, UNIT_NONE, "0.00042" },
		{ 4030, UNIT_NANOSECONDS, "4.03us" },
		{ 2.27, UNIT_SECONDS, "2.27s" },
		{ 723, UNIT_SECONDS, "12m03s" },
		{ 183600, UNIT_SECONDS, "2d03h" },
	};

	array_for_each(each, cases)
		assert_string_equal(cell_format(value_of(each->number), each->unit).text,
				    each->text);
}

TEST(caveats_are_shown)
{
	struct value value = { { 12 }, KNOWN, MARK_ESTIMATE | MARK_PARTIAL, WHOLE_SHARE / 4 };

	assert_string_equal(cell_format(value, UNIT_COUNT).text, "~12+(75%)");
	assert_string_equal(cell_format(value_unknown(UNKNOWN_DENIED), UNIT_COUNT).text, "-");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_get_three_digits_and_a_unit),
		cmocka_unit_test(caveats_are_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
