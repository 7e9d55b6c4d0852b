#include "base/vec.h"

#include "base/buffer.h"
#include "base/text.h"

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
	AUTO_FREE char *copy = xstrdup(text);

	for (char *rest = copy; rest;) {
		const char *piece = text_trim(strsep(&rest, separators));

		if (*piece)
			strings_add(list, piece);
	}
}

char *strings_join(const strings *list, const char *separator)
{
	struct buffer joined = { 0 };

	for (size_t i = 0; i < list->len; i++)
		buffer_printf(&joined, "%s%s", i ? separator : "", list->at[i]);
	return buffer_take(&joined);
}

void strings_free(strings *list)
{
	vec_for_each(item, list)
		free(*item);
	vec_free(list);
}
