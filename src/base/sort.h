/* Sorting of arrays whose order changes little between refreshes. */
#pragma once

#include <stddef.h>

typedef int compare_items(const void *first, const void *second, void *context);

/*
 * As qsort_r, but in a single pass over the items that are in order already. The first
 * `known_sorted` are known to be, and are not even compared.
 */
void sort_mostly_sorted(void *items, size_t count, size_t known_sorted, size_t size,
			compare_items *compare, void *context);
