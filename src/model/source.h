/*
 * The three things that the engine asks of the world. A source fills in readings. A resolver
 * understands names that are too many to declare beforehand. The constants describe the machine.
 *
 * None of them knows of expressions, panes or terminals. Each is embedded in a larger struct.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "metrics/lookup.h"
#include "model/event_spec.h"

struct diagnosis;
struct events;
struct request;
struct snapshot;

/* The steps of a sample. The quick ones come first, to be read at the same moment. */
enum phase {
	PHASE_SYSTEM_ROWS, /* listing CPUs, interfaces and the like */
	PHASE_SYSTEM, /* readings on those rows, and of the whole machine */
	PHASE_TASK_ROWS, /* listing processes and threads */
	PHASE_TASKS, /* readings on those rows */
	PHASE_SLOW, /* whatever can take long */
	PHASES,
};

struct availability {
	bool exists; /* on this machine, even if it is not permitted */
	bool is_unchecked; /* its name is well formed, but there is no telling if it is real */
	const char *problem; /* why it cannot be measured, if that is known without trying */
};

struct source {
	const struct source_ops *ops;
};

typedef void source_fn(struct source *source, struct snapshot *snapshot,
		       const struct request *request);

/* Only `free` is required. */
struct source_ops {
	void (*free)(struct source *source);

	/* These may run on the reader's thread, but never two at once. */
	source_fn *replan; /* the snapshot has other columns now */
	source_fn *read[PHASES];
	bool can_rest; /* it lists its own rows, and may be left out while none of them is needed */
	source_fn *refresh_visible; /* reads the old levels of rows that have come into view */

	/* This may run during a read, so it must share no mutable state with one. */
	struct availability (*availability)(struct source *source, const struct event_spec *spec);
	/* Adds its lines to --doctor's. */
	void (*diagnose)(struct source *source, struct diagnosis *diagnosis);
	/* Appends members, each after a comma, to an event's object in --list's JSON. */
	void (*describe)(struct source *source, const struct event_spec *spec, struct buffer *json);
};

/* Its functions may run during a read. Only `resolve` is required. */
struct resolver {
	/* Declares an event under exactly this name, if it understands the name. */
	enum lookup (*resolve)(struct resolver *resolver, struct events *events, const char *name,
			       struct error *error);
	/* Appends the names that match a pattern with wildcards. */
	void (*expand)(struct resolver *resolver, const char *pattern, strings *names);
	/* Appends names that `resolve` would understand. */
	void (*enumerate)(struct resolver *resolver, strings *names);
};

/* The #literals of expressions, and strcmp_cpuid_str(). */
struct constants {
	void (*list)(struct constants *constants, strings *names);
	/* The name is one of those. */
	struct value (*value)(struct constants *constants, const char *name);
	bool (*cpuid_matches)(struct constants *constants, const char *id);
	/* The id that chooses the processor's own events, or NULL. The caller frees it. */
	char *(*processor)(struct constants *constants);
};
