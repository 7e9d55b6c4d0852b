/* A collector keeps one profile up to date, on threads of its own. */
#pragma once

#include "model/raw_column.h"
#include "sources/perf/access.h"
#include "sources/profile/profile.h"
#include "sources/profile/profile_kind.h"
#include "sources/profile/scope.h"

#define NO_THREAD_NOTE "cannot start a thread; raise the limit with ulimit -u"
#define ENDED_NOTE "the process has ended"

/* Each kind begins with this. */
struct collector {
	const struct profile_kind *kind;
	const struct access *access;
	struct scope scope;
	struct profile profile;
};

/* What to bear in mind about all of a profile's values. */
struct collector_status {
	uint8_t marks;
	const char *note; /* it lasts until the profile is released */
	bool has_stopped; /* so its levels are only estimates, and nothing more is counted */
	bool is_waiting; /* for what its note says, so that is given even with no paths */
	struct reading slowdown; /* of the target, in percent */
};

struct collector_ops {
	size_t size;
	/* Returns KNOWN; or why it cannot be done, with the reason and the cure in `reason`. */
	enum value_state (*start)(struct collector *collector, struct error *reason);
	/* Between these two, the profile has all that has happened so far, and may be read. */
	struct collector_status (*hold)(struct collector *collector);
	void (*release)(struct collector *collector);
	/* It is called even if `start` has failed. */
	void (*stop)(struct collector *collector);
};
