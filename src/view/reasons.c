#include "view/reasons.h"

#include "base/buffer.h"

/* A glob can name thousands of columns, which would bury the reason. */
#define MAX_LOGGED_NAMES 32

static bool are_same(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "") == 0;
}

struct reason *reasons_add(reasons *all, const char *text, const char *table, const char *name)
{
	struct reason *reason;
	size_t index = 0;

	while (index < all->len && strcmp(all->at[index].text, text) != 0)
		index++;
	if (index == all->len)
		vec_push(all, (struct reason){ xstrdup(text) });
	reason = &all->at[index];
	/* Repeats are neighbours, or else are among the few that the screen names. */
	for (size_t i = 0; i < reason->affected.len; i++) {
		i = i < MAX_LOGGED_NAMES ? i : reason->affected.len - 1;
		if (are_same(reason->affected.at[i].table, table) &&
		    are_same(reason->affected.at[i].name, name))
			return reason;
	}
	vec_push(&reason->affected, (struct affected){ table, xstrdup(name) });
	return reason;
}

void reasons_add_all(reasons *all, const reasons *more)
{
	vec_for_each(reason, more) {
		vec_for_each(affected, &reason->affected)
			reasons_add(all, reason->text, affected->table, affected->name)
				->must_stay |= reason->must_stay;
	}
}

void reasons_free(reasons *all)
{
	vec_for_each(reason, all) {
		free(reason->text);
		vec_for_each(affected, &reason->affected)
			free(affected->name);
		vec_free(&reason->affected);
	}
	vec_free(all);
}

/* Lists those of one table, or of all if that is NULL. Past `most`, only `kept` are named. */
static char *list_names(const struct reason *reason, const char *table, size_t most, size_t kept)
{
	AUTO_STRINGS strings names = { 0 };
	AUTO_FREE char *first = NULL;

	vec_for_each(affected, &reason->affected) {
		if (affected->name && (!table || are_same(affected->table, table)))
			strings_add(&names, affected->name);
	}
	if (names.len <= most)
		return strings_join(&names, ", ");
	first = strings_join(&(strings){ names.at, kept }, ", ");
	return xasprintf("%s and %zu more", first, names.len - kept);
}

void reasons_write(const reasons *all, const char *prefix, strings *notes)
{
	vec_for_each(reason, all) {
		AUTO_FREE char *names = list_names(reason, NULL, MAX_LOGGED_NAMES, 1);
		AUTO_FREE char *note =
			xasprintf("%s%s%s%s", prefix, names, *names ? ": " : "", reason->text);

		strings_add_once(notes, note);
	}
}

char *reason_describe(const struct reason *reason, size_t most_names)
{
	AUTO_STRINGS strings told = { 0 };
	struct buffer text = { 0 };

	buffer_puts(&text, reason->text);
	vec_for_each(affected, &reason->affected) {
		AUTO_FREE char *names = NULL;

		if (!affected->table || strings_contain(&told, affected->table))
			continue;
		names = list_names(reason, affected->table, most_names, most_names - 1);
		buffer_printf(&text, "%s%s%s%s", told.len ? "; " : " (", affected->table,
			      *names ? ": " : "", names);
		strings_add(&told, affected->table);
	}
	buffer_puts(&text, told.len ? ")" : "");
	return buffer_take(&text);
}
