#include "config/arguments.h"

#include "base/clock.h"
#include "base/text.h"
#include "view/column.h"

#include <ctype.h>
#include <math.h>

#define MIN_INTERVAL_NS (10 * NS_PER_MS)
#define MAX_INTERVAL_NS (NS_PER_SECOND * 366 * 86400)

bool parse_interval(const char *text, uint64_t unit_ns, uint64_t *interval_ns, struct error *error)
{
	const char *unit = unit_ns == NS_PER_MS ? "milliseconds" : "seconds";
	double ns;

	if (!text_to_double(text, &ns))
		return fail(error, "'%s' is not a number of %s, such as 2 or 0.5", text, unit);
	ns = round(ns * (double)unit_ns);
	if (ns < MIN_INTERVAL_NS || ns > MAX_INTERVAL_NS)
		return fail(error, "the interval must be from 10 ms to a year, not %s %s", text,
			    unit);
	*interval_ns = (uint64_t)ns;
	return true;
}

bool parse_duration(const char *text, uint64_t *duration_ns, struct error *error)
{
	double seconds;

	if (!text_to_double(text, &seconds) || seconds < 0 ||
	    seconds * NS_PER_SECOND > MAX_INTERVAL_NS)
		return fail(error, "'%s' is not a number of seconds from 0 to a year, such as 30",
			    text);
	*duration_ns = (uint64_t)round(seconds * NS_PER_SECOND);
	return true;
}

bool parse_count(const char *text, size_t *count, struct error *error)
{
	uint64_t number;

	if (!text_to_unsigned(text, 10, SIZE_MAX, &number) || !number)
		return fail(error, "'%s' is not a whole number above 0", text);
	*count = number;
	return true;
}

bool parse_factor(const char *text, double *factor, struct error *error)
{
	return (text_to_double(text, factor) && fabs(*factor) > 1e-24 && fabs(*factor) < 1e24) ||
	       fail(error, "'%s' is not a factor, such as 1024 or 0.001", text);
}

bool parse_yes_or_no(const char *text, bool *answer, struct error *error)
{
	static const char *const answers[] = {
		"no", "yes", "false", "true", "off", "on", "0", "1"
	};

	array_for_each(known, answers) {
		*answer = (known - answers) % 2;
		if (strcasecmp(text, *known) == 0)
			return true;
	}
	return fail(error, "expected yes or no");
}

bool parse_choice(const char *text, const char *const *choices, unsigned int *index,
		  struct error *error)
{
	AUTO_BUFFER struct buffer list = { 0 };

	for (*index = 0; choices[*index]; ++*index) {
		if (strcasecmp(text, choices[*index]) == 0)
			return true;
		if (list.len)
			buffer_puts(&list, choices[*index + 1] ? ", " : " or ");
		buffer_puts(&list, choices[*index]);
	}
	return fail(error, "expected %s", buffer_text(&list));
}

char *row_kind_choices(void)
{
	AUTO_STRINGS strings names = { 0 };

	row_kinds_list(ON_EVERY_KIND, &names);
	return strings_join(&names, ", ");
}

bool parse_row_kind(const char *text, enum row_kind *kind, struct error *error)
{
	AUTO_FREE char *choices = row_kind_choices();

	*kind = row_kind_from_name(text);
	return (*kind && !row_kind_is(*kind, KIND_INTERNAL)) ||
	       fail(error, "unknown kind of row '%s'; use one of %s", text, choices);
}

bool check_name(const char *name, const char *of, struct error *error)
{
	bool is_word = isalpha((unsigned char)*name) || *name == '_';

	for (const char *letter = name; *letter; letter++)
		is_word &= isascii(*letter) && (isalnum(*letter) || strchr("_.-", *letter));
	if (!is_word)
		return fail(error, "'%s' cannot name %s: use a letter, then letters, digits and _",
			    name, of);
	if (column_name_is_reserved(name) || strcmp(name, "if") == 0 || strcmp(name, "else") == 0 ||
	    strcmp(name, "NaN") == 0)
		return fail(error, "'%s' cannot name %s, since logs or expressions use it", name,
			    of);
	return true;
}
