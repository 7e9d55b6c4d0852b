/* The names of frames. Each is stored once, so that a call path is an array of pointers. */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"

#define UNKNOWN_FRAME "[unknown]"

struct frame_name {
	uint64_t id; /* a hash of the text */
	char text[];
};

typedef VEC(const struct frame_name *) frame_list;

/* A zeroed one is empty. */
struct frame_names {
	VEC(struct frame_name *) all;
	struct idmap index_by_id;
};

/* It lasts as long as the set. A semicolon, which parts frames, becomes a colon. */
const struct frame_name *frame_names_get(struct frame_names *names, const char *text);
/* The same for a symbol: demangled, and with neither its version nor its parameters. */
const struct frame_name *frame_names_of_symbol(struct frame_names *names, const char *symbol);
void frame_names_free(struct frame_names *names);
