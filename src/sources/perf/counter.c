#include "sources/perf/counter.h"

#include <ctype.h>

struct counter *counter_new(const char *name)
{
	struct counter *counter = NEW(struct counter);

	counter->spec = (struct event_spec){
		.name = counter_keep_text(counter, name),
		.type = EVENT_COUNTER,
		.unit = UNIT_COUNT,
		.rows = ON_CPU | ON_TASKS,
		.flags = EVENT_MULTIPLEXED | EVENT_PERF_NAME,
		.marks = MARK_PARTIAL,
	};
	counter->failure = KNOWN;
	return counter;
}

void counter_free(struct counter *counter)
{
	vec_for_each(encoding, &counter->encodings)
		perf_cpu_map__put(encoding->cpus);
	vec_free(&counter->encodings);
	strings_free(&counter->texts);
	free(counter->reason);
	free(counter);
}

const char *counter_keep_text(struct counter *counter, const char *text)
{
	strings_add(&counter->texts, text);
	return *vec_last(&counter->texts);
}

struct encoding *counter_add_encoding(struct counter *counter, uint32_t type, uint64_t config)
{
	vec_grow(&counter->encodings, counter->encodings.len + 1);
	vec_last(&counter->encodings)->attr = (struct perf_event_attr){
		.type = type,
		.size = sizeof(struct perf_event_attr),
		.config = config,
	};
	return vec_last(&counter->encodings);
}

/* Without tracefs, a tracepoint has no encoding and may not exist. */
struct availability counter_availability(const struct counter *counter)
{
	return (struct availability){
		.exists = counter->failure != UNKNOWN_UNSUPPORTED && counter->encodings.len,
		.is_unchecked = counter->failure == UNKNOWN_DENIED && !counter->encodings.len,
		.problem = counter->reason,
	};
}

const char *counter_note(const struct counter *counter)
{
	if (counter->cores_note || !counter->user_only)
		return counter->cores_note;
	return "counted for your own processes in user mode only; evtop --doctor has the commands "
	       "for more";
}

const struct encoding *counter_encoding_on(const struct counter *counter, uint32_t domain)
{
	vec_for_each(encoding, &counter->encodings) {
		if (encoding->domain == domain)
			return encoding;
	}
	return NULL;
}

void counter_set_failure(struct counter *counter, enum value_state failure, const char *format, ...)
{
	va_list arguments;

	free(counter->reason);
	va_start(arguments, format);
	counter->reason = xvasprintf(format, arguments);
	va_end(arguments);
	counter->failure = failure;
}

static int fold(char letter, bool ignore_case)
{
	if (letter == '_')
		return '-';
	return ignore_case ? tolower((unsigned char)letter) : letter;
}

uint32_t event_name_hash(const char *name)
{
	uint32_t hash = 0;

	for (; *name; name++)
		hash = hash * 31 + (uint32_t)fold(*name, true);
	return hash;
}

bool event_names_match(const char *a, const char *b, bool ignore_case)
{
	while (*a && fold(*a, ignore_case) == fold(*b, ignore_case)) {
		a++;
		b++;
	}
	return !*a && !*b;
}
