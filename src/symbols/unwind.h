/* Turns a thread's kernel and user stacks into the names of their frames. */
#pragma once

#include "symbols/address_space.h"
#include "symbols/kernel_symbols.h"
#include "symbols/user_stack.h"

struct unwinder {
	struct frame_names names;
	struct modules modules;
	struct address_spaces spaces;
	struct kernel_symbols kernel;
	/* With no symbol, a frame is named by its own offset rather than by its function's. */
	bool names_sites;
	/* Why some names are missing, and the process that this was last true of. */
	const char *advice;
	pid_t advised;

	/* Of the path that is being put together, from the leaf up. */
	frame_list frames;
	bool met_unmapped_code; /* which a library that was loaded since could explain */
};

void unwinder_init(struct unwinder *unwinder, const struct host *host, bool names_sites);
void unwinder_free(struct unwinder *unwinder);

/* Reads the kernel's names now. That takes long enough to show in a profile, or to leave a gap. */
void unwinder_prepare_kernel(struct unwinder *unwinder);

void unwinder_begin(struct unwinder *unwinder);
/* Each adds frames above those that are there. */
void unwinder_add_name(struct unwinder *unwinder, const char *name);
void unwinder_add_kernel_function(struct unwinder *unwinder, const char *name);
void unwinder_add_kernel_stack(struct unwinder *unwinder, const uint64_t *addresses, size_t count);
/* Returns whether it has reached the root. */
bool unwinder_add_user_stack(struct unwinder *unwinder, struct address_space *space,
			     const struct user_stack *stack);
/* The same, and if the stack has code that is not known, asks /proc again now and then. */
const struct address_space *unwinder_add_process(struct unwinder *unwinder, pid_t pid,
						 const struct user_stack *stack);

/* How to get the names that are missing, or NULL. */
const char *unwinder_advice(const struct unwinder *unwinder);
