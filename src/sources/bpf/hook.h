/*
 * One of evtop's own BPF programs, attached for as long as it is needed. Only
 * descriptors hold it, so it goes with evtop however that ends.
 */
#pragma once

#include "model/diagnosis.h"
#include "sources/bpf/calls.h"
#include "sources/bpf/programs/shared.h"
#include "sources/bpf/skeleton.h"

#define OVERFLOW_NOTE "a BPF map filled up, so some tasks are left out; shorten the interval"

/* The first two are set, and the rest zeroed. */
struct hook {
	const struct host *host;
	enum program_kind kind;

	struct hook_state *state; /* NULL unless it is attached */
	struct skeleton skeleton;
	uint64_t dropped;
	/* Once it has failed, it is not tried again. */
	enum value_state failure;
	char *reason;

	/* The compiler's, unlike the rest. */
	bool tried, loads;
};

/* Attaches or detaches it. Returns whether it is attached. */
bool hook_keep(struct hook *hook, bool wanted);
void hook_free(struct hook *hook);

/* Whether the kernel accepts it, found out once and without attaching it. */
bool hook_loads(struct hook *hook);

/* Why a program cannot be attached, or NULL if it can. The caller frees it. */
char *hook_problem(const struct host *host, enum program_kind kind);

/*
 * Adds a program to --doctor's lines, unless no program at all can run, which is said once.
 * Returns whether it has a problem of its own.
 */
bool hook_diagnose(struct diagnosis *diagnosis, const struct host *host, enum program_kind kind,
		   const char *subject);

/* The descriptor of a map. */
int hook_map(const struct hook *hook, const char *name);
/* Maps a VARIABLE into memory, until munmap. NULL on failure, with errno set. */
void *hook_share(const struct hook *hook, const char *name, size_t size);
/* Whether a map has been full since the last call. */
bool hook_overflowed(struct hook *hook);

/* Keeps it attached while the source has raw columns; if that fails, they say why. */
bool hook_serve(struct hook *hook, struct snapshot *snapshot, const struct source *source);
