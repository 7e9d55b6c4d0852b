/* Weights, by call path. */
#pragma once

#include "symbols/unwind.h"

/* Further ones share a path. */
#define MAX_PATHS 20000
#define LOST_PATH "[lost samples]"
#define UNSAMPLED_PATH "[not sampled]"

struct path {
	uint64_t id; /* a hash of its names, so it is the same in every profile */
	char *comm; /* NULL for the paths that stand for what could not be told apart */
	frame_list frames; /* from the root down */
	uint64_t added, taken; /* the sums of its positive and of its negative weights */
	uint64_t blocks; /* of the heap, that are live */
	uint64_t samples;
	/* Some of its events were not sampled one by one: ever, and in this interval. */
	bool has_estimate, has_new_estimate;
	/* For a path that ends in a wait. */
	const char *wait_kind;
	bool is_idle;
};

/* It is zeroed, and then its unwinder is initialised. */
struct profile {
	struct unwinder unwinder;
	VEC(struct path) paths;
	struct idmap path_by_id;
};

void profile_free(struct profile *profile);

/* These return an index in `paths`. The first takes the frames that the unwinder has. */
uint32_t profile_add_path(struct profile *profile, const char *comm);
uint32_t profile_shared_path(struct profile *profile, const char *name);
/* NULL if it has not been sampled. */
const struct path *profile_find_path(const struct profile *profile, uint64_t id);

/* Adds a sample that stands for so many events of one weight. */
void profile_charge(struct profile *profile, uint32_t index, uint64_t events, int64_t weight,
		    bool is_estimate);
/* After the paths are read. */
void profile_end_interval(struct profile *profile);
