#include "engine/timeline.h"

#include "base/clock.h"

#include <ctype.h>
#include <math.h>

#define LATEST_SECONDS 1.8e10

static bool parse_offset(const char *text, double *seconds)
{
	static const char units[] = "smhd";
	static const double lengths[] = { 1, 60, 3600, 86400 };
	char *end;
	const char *unit;

	*seconds = strtod(text, &end);
	unit = strchr(units, tolower((unsigned char)*end));
	if (end == text || !unit || (*end && end[1]))
		return false;
	*seconds *= *end ? lengths[unit - units] : 1;
	return true;
}

static const char *parse_clock(const char *text, struct tm *fields, double *fraction)
{
	const char *rest = strptime(text, "%H:%M", fields);
	char *end;

	rest = rest && *rest == ':' ? strptime(rest, ":%S", fields) : rest;
	if (!rest || *rest != '.' || !isdigit((unsigned char)rest[1]))
		return rest;
	*fraction = strtod(rest, &end);
	return end;
}

static bool parse_date(const char *text, time_t first, time_t *seconds, double *fraction)
{
	struct tm fields = { 0 }, zone = { 0 }, start;
	const char *clock = strptime(text, "%Y-%m-%d", &fields), *rest;
	bool has_zone;

	if (!clock)
		rest = parse_clock(text, memset(&fields, 0, sizeof(fields)), fraction);
	else
		rest = *clock ? parse_clock(clock + (toupper((unsigned char)*clock) == 'T'),
					    &fields, fraction) :
				clock;
	has_zone = rest && *rest;
	if (has_zone)
		rest = strcmp(rest, "z") == 0 ? "" : strptime(rest, " %z", &zone);
	if (!rest || *rest)
		return false;

	if (!clock) {
		time_t there = first + zone.tm_gmtoff;

		(has_zone ? gmtime_r : localtime_r)(&there, &start);
		fields.tm_year = start.tm_year;
		fields.tm_mon = start.tm_mon;
		/* The minute in which a recording began is still that day's. */
		fields.tm_mday = start.tm_mday + (fields.tm_hour * 60 + fields.tm_min <
						  start.tm_hour * 60 + start.tm_min);
	}
	fields.tm_isdst = -1;
	*seconds = has_zone ? timegm(&fields) - zone.tm_gmtoff : mktime(&fields);
	return true;
}

bool timeline_parse_time(const struct timeline *timeline, const char *text, uint64_t after_ns,
			 uint64_t before_ns, uint64_t *wall_ns, struct error *error)
{
	AUTO_FREE char *copy = xstrdup(text);
	const char *plain = text_trim(copy);
	uint64_t base_ns = *plain == '+' ? after_ns : *plain == '-' ? before_ns : 0;
	time_t whole = 0;
	double seconds = 0;
	bool parsed =
		*plain == '+' || *plain == '-' ? parse_offset(plain, &seconds) :
		*plain == '@'		       ? text_to_double(plain + 1, &seconds) :
				parse_date(plain, (time_t)(timeline->first_ns / NS_PER_SECOND),
					   &whole, &seconds);
	long double ns = base_ns + ((long double)whole + seconds) * NS_PER_SECOND;

	if (!parsed || isnan(seconds))
		return fail(error,
			    "'%s' is not a time; write 03:15, '2026-12-25 03:15:20', a log's "
			    "2026-12-25T03:15:20.000Z, or +5m or -90s",
			    text);
	/* Logs have milliseconds. */
	*wall_ns =
		(uint64_t)roundl(fminl(fmaxl(ns, 0), LATEST_SECONDS * NS_PER_SECOND) / NS_PER_MS) *
		NS_PER_MS;
	return true;
}

char *timeline_format_time(uint64_t wall_ns)
{
	time_t seconds = (time_t)(wall_ns / NS_PER_SECOND);
	struct tm local;
	char text[32];

	strftime(text, sizeof(text), "%F %T", localtime_r(&seconds, &local));
	return xstrdup(text);
}
