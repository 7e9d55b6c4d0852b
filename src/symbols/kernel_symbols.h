/* The names of the kernel's functions, from /proc/kallsyms. */
#pragma once

#include "model/host.h"
#include "symbols/functions.h"

/* Flame-graph tools know the kernel's frames by this. */
#define KERNEL_SUFFIX "_[k]"

/* A zeroed one has yet to be read. */
struct kernel_symbols {
	bool is_read;
	struct buffer texts;
	functions table;
};

/* NULL if it has no name. The first call reads the table. */
const char *kernel_symbols_find(struct kernel_symbols *symbols, const struct host *host,
				uint64_t address);
void kernel_symbols_free(struct kernel_symbols *symbols);

static inline bool kernel_symbols_are_hidden(const struct kernel_symbols *symbols)
{
	return symbols->is_read && !symbols->table.len;
}
