/*
 * The table that Go's runtime keeps of its own functions, from Go 1.18 on. It has their names and
 * the sizes of their frames, and stays when a program is stripped.
 */
#pragma once

#include "symbols/frame_rule.h"
#include "symbols/functions.h"

/* A zeroed one is empty. */
struct go_table {
	const uint8_t *data;
	size_t size;
	uint64_t names, values, functions; /* the offsets of its parts */
	unsigned int step; /* the size of the shortest instruction */
	functions index; /* a rank is the offset of the function's record */
};

/* `text` is the address of the program's code. A table that is not understood stays empty. */
void go_table_read(struct go_table *table, const void *data, size_t size, uint64_t text);
void go_table_free(struct go_table *table);

/* The function is one of its index. */
struct frame_rule go_table_rule(const struct go_table *table, const struct function *function,
				uint64_t address);
