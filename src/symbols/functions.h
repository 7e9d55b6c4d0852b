/* A table of functions by address: an ELF file's, the kernel's, or those of a perf map. */
#pragma once

#include "base/vec.h"

struct function {
	uint64_t start, size;
	const char *name; /* NULL if it has none */
	uint64_t rank; /* of two that begin at one address, the higher names it */
};

typedef VEC(struct function) functions;

/* By address, and then by rank. */
void functions_sort(functions *table);
/* The table must be sorted. NULL if none covers the address. */
const struct function *functions_find(const functions *table, uint64_t address);
