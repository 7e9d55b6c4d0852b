#include "base/vec.h"

#include <ctype.h>

void *vec_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (wanted <= *capacity)
		return items;
	*capacity = MAX(wanted, *capacity + *capacity / 2 + 4);
	return xreallocarray(items, *capacity, item_size);
}

void *vec_extend(void *items, size_t *length, size_t *capacity, size_t wanted, size_t item_size)
{
	char *bytes = vec_reserve(items, capacity, wanted, item_size);

	memset(bytes + *length * item_size, 0, (wanted - *length) * item_size);
	*length = wanted;
	return bytes;
}

void strings_add(strings *list, const char *text)
{
	vec_push(list, xstrdup(text));
}

void strings_add_once(strings *list, const char *text)
{
	if (!strings_contain(list, text))
		strings_add(list, text);
}

void strings_remove(strings *list, const char *text)
{
	size_t kept = 0;

	vec_for_each(item, list) {
		if (strcmp(*item, text) == 0)
			free(*item);
		else
			list->at[kept++] = *item;
	}
	list->len = kept;
}

bool strings_contain(const strings *list, const char *text)
{
	vec_for_each(item, list) {
		if (strcmp(*item, text) == 0)
			return true;
	}
	return false;
}

void strings_split(strings *list, const char *text, const char *separators)
{
	while (*text) {
		const char *start = text, *end = text + strcspn(text, separators);

		text = *end ? end + 1 : end;
		while (start < end && isspace((unsigned char)*start))
			start++;
		while (start < end && isspace((unsigned char)end[-1]))
			end--;
		if (start < end)
			vec_push(list, xstrndup(start, end - start));
	}
}

char *strings_join(const strings *list, const char *separator)
{
	size_t size = 1;
	char *joined, *end;

	vec_for_each(item, list)
		size += strlen(separator) + strlen(*item);
	joined = end = xcalloc(size, 1);
	vec_for_each(item, list)
		end = stpcpy(stpcpy(end, item == list->at ? "" : separator), *item);
	return joined;
}

void strings_free(strings *list)
{
	vec_for_each(item, list)
		free(*item);
	vec_free(list);
}
