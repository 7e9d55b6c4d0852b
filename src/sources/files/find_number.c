#include "sources/files/find_number.h"

#include "sources/procfs/record.h"

#include <ctype.h>
#include <math.h>

#define BLANKS " \t\r"
#define SPACES BLANKS "\n"

typedef int compare_fn(const char *a, const char *b, size_t length);

static bool is_word(const char *word, size_t length, const char *wanted)
{
	return length == strlen(wanted) && strncmp(word, wanted, length) == 0;
}

/* UNKNOWN_UNREADABLE unless it is a number, which may have "NAME=" before it and "%" after it. */
static struct value parse_word(const char *word, size_t length)
{
	const char *sign = memrchr(word, '=', length), *end = word + length;
	const char *start = sign ? sign + 1 : word, *digit = start + strspn(start, "+-.");
	char *rest;
	double number;

	if (is_word(start, end - start, "unlimited") ||
	    (sign && is_word(start, end - start, "max")))
		return value_unknown(UNKNOWN_NO_LIMIT);
	if (digit >= end || !isdigit((unsigned char)*digit))
		return value_unknown(UNKNOWN_UNREADABLE);
	number = strtod(start, &rest);
	return rest > start && isfinite(number) && rest + strspn(rest, "%,;") >= end ?
		       value_of(number) :
		       value_unknown(UNKNOWN_UNREADABLE);
}

/* The second word of /proc/PID/stat is a name, which may hold brackets and lines of its own. */
static const char *closing_bracket(const char *word, const char *first, const char *end)
{
	bool is_name = word > first && word == first + strspn(first, "0123456789") + 1;
	const char *last = is_name ? memrchr(word, ')', end - word) : NULL;

	if (last && last + 3 < end && last[1] == ' ' && isalpha((unsigned char)last[2]) &&
	    last[3] == ' ')
		return last;
	return word + strcspn(word, ")\n");
}

static size_t word_length(const char *word, const char *first, const char *end)
{
	const char *closing = *word == '(' ? closing_bracket(word, first, end) : NULL;

	if (closing)
		return closing - word + (*closing == ')');
	return strcspn(word, isdigit((unsigned char)*word) ? SPACES "/" : SPACES);
}

static struct value nth_number(const char *text, const char *end, size_t field)
{
	const char *first = text + strspn(text, SPACES ":=");

	for (const char *word = first; word < end;) {
		size_t length = word_length(word, first, end);
		/* A cgroup's limit begins with "max" if there is none. Later on, that is a label.
		 */
		struct value value = word == first && is_word(word, length, "max") ?
					     value_unknown(UNKNOWN_NO_LIMIT) :
					     parse_word(word, length);

		if (value.state != UNKNOWN_UNREADABLE && --field == 0)
			return value;
		word += length + (word[length] == '/');
		word += strspn(word, SPACES);
	}
	return value_unknown(UNKNOWN_UNREADABLE);
}

/* Returns what follows the key's words if the line begins with them, and else NULL. */
static const char *after_words(const char *line, const char *key, const char *key_end,
			       compare_fn *compare)
{
	while (key < key_end) {
		size_t length = strcspn(key, BLANKS);
		size_t bare = length - (length > 1 && key[length - 1] == ':');

		line += strspn(line, BLANKS);
		if (compare(line, key, bare) != 0 || !strchr(SPACES ":=", line[bare]))
			return NULL;
		line += bare + (line[bare] == ':');
		key += length + strspn(key + length, BLANKS);
	}
	return line;
}

static const char *find_line(const char *text, const char *key, const char *key_end,
			     compare_fn *compare)
{
	for (const char *line = text; line; line = next_line(line)) {
		bool may_match = isblank((unsigned char)*line) ||
				 tolower((unsigned char)*line) == tolower((unsigned char)*key);
		const char *rest = may_match ? after_words(line, key, key_end, compare) : NULL;

		if (rest)
			return rest;
	}
	return NULL;
}

/* For "Tcp: InSegs", where one line that begins with Tcp has headings and the next has numbers. */
static struct value find_in_table(const char *text, const char *key, compare_fn *compare)
{
	const char *name = strrchr(key, ' ');
	const char *heading = name ? find_line(text, key, name++, compare) : NULL;
	const char *numbers = heading ? next_line(heading) : NULL;

	numbers = numbers ? after_words(numbers, key, name - 1, compare) : NULL;
	for (size_t field = 1; numbers && !strchr("\n", *(heading += strspn(heading, BLANKS)));
	     field++) {
		size_t length = strcspn(heading, SPACES);

		if (length == strlen(name) && compare(heading, name, length) == 0)
			return nth_number(numbers, strchrnul(numbers, '\n'), field);
		heading += length;
	}
	return value_unknown(UNKNOWN_UNSUPPORTED);
}

static struct value find_by_key(const char *text, const char *key, size_t field,
				compare_fn *compare)
{
	struct value in_table = find_in_table(text, key, compare);
	const char *rest;

	if (in_table.state == KNOWN)
		return in_table;
	rest = find_line(text, key, key + strlen(key), compare);
	return rest ? nth_number(rest, strchrnul(rest, '\n'), field) : in_table;
}

struct value find_number(const char *text, const char *key, size_t field)
{
	struct value found;

	text = text_after(text, BYTE_ORDER_MARK) ?: text;
	if (!key)
		return nth_number(text, text + strlen(text), field);
	found = find_by_key(text, key, field, strncmp);
	return found.state == UNKNOWN_UNSUPPORTED ? find_by_key(text, key, field, strncasecmp) :
						    found;
}
