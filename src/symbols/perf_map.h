/*
 * The names of code that a runtime has compiled, from the /tmp/perf-PID.map that it writes for
 * perf. Each line is START SIZE NAME. node and Python append to it, and Java writes it anew.
 */
#pragma once

#include "model/host.h"
#include "symbols/functions.h"

struct perf_map;

struct perf_map *perf_map_new(const struct host *host, pid_t pid);
void perf_map_free(struct perf_map *map);

/* These two look at the file again, if they have not done so lately. */
bool perf_map_exists(struct perf_map *map);
/* NULL if it has no name. The name lasts until the next call. */
const char *perf_map_find(struct perf_map *map, uint64_t address);

/*
 * Adds whole lines to a sorted table, which owns their names. Code that a later line overlaps is
 * gone. Returns how many bytes it has used.
 */
size_t perf_map_parse(functions *table, const char *text, size_t length);
void perf_map_clear(functions *table);
