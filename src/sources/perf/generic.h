/* The events that the kernel names for every processor: hardware, software and cache. */
#pragma once

#include "sources/perf/counter.h"

struct generic_event {
	uint32_t type;
	uint64_t config;
	const char *description;
};

bool generic_find(const char *name, struct generic_event *event);
/* Appends one name for each event. */
void generic_enumerate(strings *names);
