#include "view/cell.h"

#include "base/alloc.h"

#include <math.h>
#include <stdio.h>

#define NUMBER_SIZE 32

static int decimals_for_three_digits(double number)
{
	return (fabs(number) < 9.995) + (fabs(number) < 99.95);
}

/* Most cells are whole, and printf takes several times as long over a double. */
static void print_fixed(char *out, double number, int decimals, const char *suffix)
{
	static const char *const zeros[] = { "", ".0", ".00" };

	if (number == trunc(number))
		snprintf(out, NUMBER_SIZE, "%lld%s%s", (long long)number, zeros[decimals], suffix);
	else
		snprintf(out, NUMBER_SIZE, "%.*f%s", decimals, number, suffix);
}

/* The first suffix is for the number as it is, which is then whole. */
static void abbreviate(char *out, double number, double step, const char *const *suffixes)
{
	size_t level = 0;
	double scaled = number;

	for (; fabs(scaled) >= 999.5 && suffixes[level + 1]; level++)
		scaled /= step;
	if (fabs(scaled) >= 999.5)
		snprintf(out, NUMBER_SIZE, "%.2e", number);
	else
		print_fixed(out, level ? scaled : round(scaled),
			    level ? decimals_for_three_digits(scaled) : 0, suffixes[level]);
}

static void format_plain(char *out, double number, enum unit unit)
{
	static const char *const suffixes[] = { "", "k", "M", "G", "T", "P", "E", NULL };
	double size = fabs(number);

	if (size >= 99999.5)
		abbreviate(out, number, 1000, suffixes);
	else if (number == trunc(number) && unit != UNIT_NONE)
		print_fixed(out, number, 0, "");
	else if (unit != UNIT_NONE)
		snprintf(out, NUMBER_SIZE, "%.*f", size < 9.95, number);
	else if (size < 0.01)
		snprintf(out, NUMBER_SIZE, "%.2g", number);
	else
		snprintf(out, NUMBER_SIZE, "%.*f", decimals_for_three_digits(number), number);
}

static void format_duration(char *out, double seconds)
{
	static const char *const suffixes[] = { "ns", "us", "ms", "s", NULL };
	long whole = fabs(seconds) < 1e12 ? (long)seconds : 0;

	if (whole < 60)
		abbreviate(out, seconds * 1e9, 1000, suffixes);
	else if (whole < 3600)
		snprintf(out, NUMBER_SIZE, "%ldm%02lds", whole / 60, whole % 60);
	else if (whole < 86400)
		snprintf(out, NUMBER_SIZE, "%ldh%02ldm", whole / 3600, whole / 60 % 60);
	else
		snprintf(out, NUMBER_SIZE, "%ldd%02ldh", whole / 86400, whole / 3600 % 24);
}

static void format_number(char *out, double number, enum unit unit)
{
	static const char *const binary[] = { "B", "K", "M", "G", "T", "P", "E", NULL };

	if (unit == UNIT_PERCENT && fabs(number) < 1e6)
		print_fixed(out, number, fabs(number) < 999.95, "");
	else if (number == 0)
		stpcpy(out, "0");
	else if (unit == UNIT_ID && fabs(number) < 1e15)
		print_fixed(out, number, 0, "");
	else if (unit == UNIT_BYTES || unit == UNIT_BYTES_PER_SECOND)
		abbreviate(out, number, 1024, binary);
	else if (unit == UNIT_SECONDS || unit == UNIT_NANOSECONDS)
		format_duration(out, unit == UNIT_SECONDS ? number : number / 1e9);
	else
		format_plain(out, number, unit);
}

struct cell cell_format(struct value value, enum unit unit)
{
	struct cell cell = { "-" };
	char *end = cell.text;

	if (value.state != KNOWN)
		return cell;
	end = stpcpy(end, value.marks & MARK_ESTIMATE ? "~" : "");
	format_number(end, value.number, unit);
	end = stpcpy(end + strlen(end), value.marks & MARK_PARTIAL ? "+" : "");
	if (value.missed)
		snprintf(end, cell.text + sizeof(cell.text) - end, "(%d%%)",
			 100 * (WHOLE_SHARE - value.missed) / WHOLE_SHARE);
	return cell;
}

struct cell cell_format_in_words(struct value value, enum unit unit)
{
	const char *suffix = unit == UNIT_PERCENT				      ? "%" :
			     unit == UNIT_PER_SECOND || unit == UNIT_BYTES_PER_SECOND ? "/s" :
											"";
	char number[NUMBER_SIZE];
	struct cell cell;

	if (unit == UNIT_PERCENT && fabs(value.number) >= 10 && fabs(value.number) < 1e6)
		snprintf(number, sizeof(number), "%.0f", value.number);
	else
		format_number(number, value.number, unit);
	snprintf(cell.text, sizeof(cell.text), "%s%s%s%s",
		 (value.marks & MARK_ESTIMATE) || value.missed ? "~" : "", number, suffix,
		 value.marks & MARK_PARTIAL ? "+" : "");
	return cell;
}

int cell_usual_width(enum unit unit)
{
	switch (unit) {
	case UNIT_TEXT:
	case UNIT_ID:
		return 1;
	case UNIT_COUNT:
		return 3;
	case UNIT_SECONDS:
	case UNIT_NANOSECONDS:
		return 6;
	default:
		return 5;
	}
}
