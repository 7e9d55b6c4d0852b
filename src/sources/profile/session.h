/* One running profile. It fills in a row for each call path. */
#pragma once

#include "model/snapshot.h"
#include "sources/perf/access.h"
#include "sources/profile/profile_kind.h"

struct session;

/* NULL if it cannot be done; the reason and the cure are then in `reason`. */
struct session *session_open(const struct profile_kind *kind, const struct access *access,
			     const struct target *target, struct subject subject,
			     enum value_state *failure, struct error *reason);
void session_close(struct session *session);

/*
 * The first visits the rows of its paths. Once every session has done that, the second writes its
 * readings, which are 0 in the others' rows. A row's id is its path's id xor `generation`.
 */
void session_begin_read(struct session *session, struct snapshot *snapshot, uint64_t generation);
void session_end_read(struct session *session, struct snapshot *snapshot, uint64_t generation,
		      const struct source *source);
