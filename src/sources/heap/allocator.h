/*
 * Where an allocator is probed: at the start of each of its functions, and at each instruction by
 * which one returns. A probe that is not at an instruction's start would corrupt it, so all of the
 * code is decoded and checked first.
 */
#pragma once

#include "sources/heap/uprobes.h"
#include "symbols/module.h"

/* More flags for a cookie. */
#define PROBE_IS_STEPPED 16 /* which costs more than one that is emulated */
#define PROBE_RETURNS_ARGUMENT 32 /* it leaves for memset, which returns its first argument */
#define PROBE_FUNCTION_SHIFT 8

struct allocator_function {
	const char *pattern;
	/* Its arguments: p for a block that it frees, n for a factor of the size, * for the result.
	 */
	const char *arguments;
};

const struct allocator_function *allocator_function_of(uint32_t cookie);

/* Takes a frame's name. */
bool allocator_has_function(const char *name);

struct allocator_probe {
	uint64_t address;
	uint32_t cookie;
};

typedef VEC(struct allocator_probe) allocator_probes;

/*
 * Lists them in an order in which no allocation is seen without its free. There are none if the
 * module has no malloc. It fails if the code is not understood.
 */
bool allocator_find_probes(struct module *module, allocator_probes *probes, struct error *error);
