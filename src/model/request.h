/* What the engine wants of one sample, beyond the snapshot's columns. Sources only read it. */
#pragma once

#include "model/events.h"
#include "model/subject.h"

#include <sys/types.h>

/* Perf events that one formula combines. They should be counted at the same moments. */
struct group_hint {
	event_list events;
	enum row_kind kind;
	bool explicit; /* written as {a,b} */
};

typedef VEC(struct group_hint) group_hints;

#define NO_LIMIT UINT64_MAX

struct request {
	/* How old the levels of a row that is not visible may be. They are then marked as old. */
	uint64_t max_age_ns;
	/* How long a source may wait for slow files. With a limit, it may spread them out too. */
	uint64_t max_wait_ns;
	VEC(bool) visible[ROW_KINDS]; /* by slot */
	bool is_baseline; /* its levels will not be shown, so a costly one may be left as it is */
	bool continues_interval; /* the sample before this one did not end an interval */
	struct subject subject;
	const group_hints *group_hints;
	/* How many want nested rows, and by a row's id, how many of those have folded it. */
	uint32_t tree_watchers;
	struct idmap folds;
};

static inline void request_fold(struct request *request, uint64_t id)
{
	uint32_t before = idmap_get(&request->folds, id);

	idmap_put(&request->folds, id, before == NO_INDEX ? 1 : before + 1);
}

/* Whether nobody wants the rows below this one. */
static inline bool request_is_folded(const struct request *request, uint64_t id)
{
	return idmap_get(&request->folds, id) == request->tree_watchers;
}

static inline bool request_shows(const struct request *request, enum row_kind kind, uint32_t slot)
{
	return slot < request->visible[kind].len && request->visible[kind].at[slot];
}

/* Whether a row's levels must be read now, rather than marked as old. */
static inline bool request_needs(const struct request *request, enum row_kind kind, uint32_t slot)
{
	return request->max_age_ns != NO_LIMIT || request_shows(request, kind, slot);
}

static inline void request_show(struct request *request, enum row_kind kind, uint32_t slot)
{
	vec_grow(&request->visible[kind], slot + 1);
	request->visible[kind].at[slot] = true;
}

static inline void request_free(struct request *request)
{
	array_for_each(visible, request->visible)
		vec_free(visible);
	idmap_free(&request->folds);
	subject_share(&request->subject, (struct subject){ 0 });
}
