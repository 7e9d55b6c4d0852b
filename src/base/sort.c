#include "base/sort.h"

#include "base/buffer.h"

/* Returns how many of the sorted items do not belong after this one. */
static size_t place_of(const char *item, const char *sorted, size_t count, size_t size,
		       compare_items *compare, void *context)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (compare(sorted + middle * size, item, context) > 0)
			count = middle;
		else
			low = middle + 1;
	}
	return low;
}

void sort_mostly_sorted(void *items, size_t count, size_t known_sorted, size_t size,
			compare_items *compare, void *context)
{
	AUTO_BUFFER struct buffer unsorted = { 0 };
	char *first = items;
	size_t kept = known_sorted;

	/* Either of two that are out of order may be the one at fault, so both are set aside. */
	for (size_t i = known_sorted; i < count; i++) {
		const char *item = first + i * size;

		if (!kept || compare(first + (kept - 1) * size, item, context) <= 0) {
			memmove(first + kept++ * size, item, size);
			continue;
		}
		buffer_add(&unsorted, first + --kept * size, size);
		buffer_add(&unsorted, item, size);
	}
	if (unsorted.len)
		qsort_r(unsorted.data, unsorted.len / size, size, compare, context);

	/* Merge from the back, into the space that the unsorted items left. */
	for (size_t left = unsorted.len / size; left > 0; left--) {
		const char *last = unsorted.data + (left - 1) * size;
		size_t place = place_of(last, first, kept, size, compare, context);

		memmove(first + (place + left) * size, first + place * size, (kept - place) * size);
		memcpy(first + (place + left - 1) * size, last, size);
		kept = place;
	}
}
