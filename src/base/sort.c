#include "base/sort.h"

#include "base/buffer.h"

void sort_mostly_sorted(void *items, size_t count, size_t size,
			int (*compare)(const void *, const void *, void *), void *context)
{
	AUTO_BUFFER struct buffer strays = { 0 };
	char *first = items, *kept = items;

	/* Either of two that are out of order may be the one at fault, so both are set aside. */
	for (size_t i = 0; i < count; i++) {
		const char *item = first + i * size;

		if (kept == first || compare(kept - size, item, context) <= 0) {
			kept = (char *)memmove(kept, item, size) + size;
			continue;
		}
		kept -= size;
		buffer_add(&strays, kept, size);
		buffer_add(&strays, item, size);
	}
	if (strays.len)
		qsort_r(strays.data, strays.len / size, size, compare, context);

	/* A merge from the back, into the room that they left. */
	while (strays.len) {
		const char *stray = strays.data + strays.len - size;
		char *place = kept + strays.len - size;

		if (kept > first && compare(kept - size, stray, context) > 0) {
			kept -= size;
			memcpy(place, kept, size);
		} else {
			memcpy(place, stray, size);
			strays.len -= size;
		}
	}
}
