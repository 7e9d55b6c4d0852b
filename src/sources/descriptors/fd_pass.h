/* Counts the descriptors of all processes with one BPF iterator, where many have to be read. */
#pragma once

#include "sources/bpf/hook.h"

/* The first two of the hook's members are set, and the rest zeroed. */
struct fd_pass {
	struct hook hook;
	VEC(struct fd_record) by_slot; /* the pid is 0 where the pass gave nothing */
};

/* Does nothing if so many reads of /proc cost less, or if BPF cannot be used. */
void fd_pass_run(struct fd_pass *pass, const struct rows *processes, size_t reads);
/* NULL if the process is left to /proc. */
const struct fd_record *fd_pass_find(const struct fd_pass *pass, uint32_t slot);
/* Forgets the records. */
void fd_pass_end(struct fd_pass *pass);
