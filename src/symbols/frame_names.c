#include "symbols/frame_names.h"

/* libiberty's header also declares functions that have the names of those in alloc.h. */
char *rust_demangle(const char *symbol, int options);
char *cplus_demangle_v3(const char *symbol, int options);

/* A compiler that runs in the target can make new names without end. */
#define MAX_NAMES 250000
#define MAX_LENGTH 1000

const struct frame_name *frame_names_get(struct frame_names *names, const char *text)
{
	uint64_t id = id_of_text(text);
	uint32_t index = idmap_get(&names->index_by_id, id);
	size_t length = strnlen(text, MAX_LENGTH);
	struct frame_name *name;

	if (index != NO_INDEX)
		return names->all.at[index];
	if (names->all.len >= MAX_NAMES && strcmp(text, UNKNOWN_FRAME) != 0)
		return frame_names_get(names, UNKNOWN_FRAME);
	name = xcalloc(1, sizeof(*name) + length + 1);
	name->id = id;
	for (size_t i = 0; i < length; i++)
		name->text[i] = (char)(text[i] == ';' ? ':' : text[i]);
	idmap_put(&names->index_by_id, id, names->all.len);
	vec_push(&names->all, name);
	return name;
}

const struct frame_name *frame_names_of_symbol(struct frame_names *names, const char *symbol)
{
	AUTO_FREE char *plain = xstrndup(symbol, strcspn(symbol, "@"));
	/* Rust's older names are valid in C++ too, where their hash would show. */
	AUTO_FREE char *readable = rust_demangle(plain, 0) ?: cplus_demangle_v3(plain, 0);

	return frame_names_get(names, readable ?: plain);
}

void frame_names_free(struct frame_names *names)
{
	vec_for_each(name, &names->all)
		free(*name);
	vec_free(&names->all);
	idmap_free(&names->index_by_id);
}
