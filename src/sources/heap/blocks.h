/* Pairs an allocator's calls with their returns, and keeps each live block with its call path. */
#pragma once

#include "sources/heap/allocator.h"
#include "sources/profile/profile.h"

#define MAX_BLOCKS 4000000

struct block {
	uint64_t address, size;
	uint64_t hit; /* the number of the probe's hit at which it was allocated */
	uint32_t path;
};

/* The first two are set, and the rest zeroed. */
struct blocks {
	struct profile *profile;
	pid_t pid;

	VEC(struct block) live;
	struct idmap live_by_address;
	VEC(struct pending_call) calls; /* that have yet to return */
	struct idmap call_by_frame;
	uint64_t hits;
	uint64_t execs; /* as in the latest record; 0 if there was none since an exec */
	uint64_t stack_start; /* likewise */
	bool has_missed_returns, has_lost_stacks;
};

void blocks_take(struct blocks *blocks, const struct probe_record *record);
/* For an exec. */
void blocks_release_all(struct blocks *blocks);
void blocks_free(struct blocks *blocks);
