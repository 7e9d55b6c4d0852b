#include "symbols/functions.h"

static int compare(const void *first, const void *second)
{
	const struct function *a = first, *b = second;

	return COMPARE(a->start, b->start) ?: COMPARE(a->rank, b->rank);
}

void functions_sort(functions *table)
{
	if (table->len)
		qsort(table->at, table->len, sizeof(*table->at), compare);
}

const struct function *functions_find(const functions *table, uint64_t address)
{
	size_t low = 0, high = table->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address - table->at[low - 1].start < table->at[low - 1].size ?
		       &table->at[low - 1] :
		       NULL;
}
