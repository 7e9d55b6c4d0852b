/* Open addressing with linear probing, at most three quarters full. */
#include "base/idmap.h"

#include <ctype.h>

struct idmap_entry {
	uint64_t id;
	uint32_t index;
	bool used;
} PACKED;

static size_t first_slot(const struct idmap *map, uint64_t id)
{
	return (id * 0x9e3779b97f4a7c15U >> 32) & (map->capacity - 1);
}

/* Returns the id's entry, or the free one where it belongs. */
static struct idmap_entry *probe(const struct idmap *map, uint64_t id)
{
	size_t at = first_slot(map, id);

	while (map->entries[at].used && map->entries[at].id != id)
		at = (at + 1) & (map->capacity - 1);
	return &map->entries[at];
}

static void enlarge(struct idmap *map)
{
	AUTO_FREE struct idmap_entry *old = map->entries;
	size_t old_capacity = map->capacity;

	map->capacity = MAX(16, old_capacity * 2);
	map->entries = xcalloc(map->capacity, sizeof(*map->entries));
	for (size_t i = 0; i < old_capacity; i++) {
		if (old[i].used)
			*probe(map, old[i].id) = old[i];
	}
}

uint32_t idmap_get(const struct idmap *map, uint64_t id)
{
	const struct idmap_entry *entry = map->count ? probe(map, id) : NULL;

	return entry && entry->used ? entry->index : NO_INDEX;
}

void idmap_put(struct idmap *map, uint64_t id, uint32_t index)
{
	struct idmap_entry *entry;

	if (map->count >= map->capacity / 4 * 3)
		enlarge(map);
	entry = probe(map, id);
	map->count += !entry->used;
	*entry = (struct idmap_entry){ .id = id, .index = index, .used = true };
}

void idmap_remove(struct idmap *map, uint64_t id)
{
	struct idmap_entry *entry = map->count ? probe(map, id) : NULL;

	if (!entry || !entry->used)
		return;
	entry->used = false;
	map->count--;

	/* Reinsert the entries after the gap, or a lookup would stop short of them. */
	for (size_t at = entry - map->entries;;) {
		struct idmap_entry moved;

		at = (at + 1) & (map->capacity - 1);
		moved = map->entries[at];
		if (!moved.used)
			return;
		map->entries[at].used = false;
		*probe(map, moved.id) = moved;
	}
}

void idmap_free(struct idmap *map)
{
	free(map->entries);
	*map = (struct idmap){ 0 };
}

/* FNV-1a. */
uint64_t id_of_text(const char *text)
{
	uint64_t hash = 0xcbf29ce484222325U;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
	return hash;
}

uint64_t id_of_text_any_case(const char *text)
{
	AUTO_FREE char *lower = xstrdup(text);

	for (char *letter = lower; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return id_of_text(lower);
}
