/*
 * Probes in one process, and the ring that their hits come through. None is a return probe, which
 * changes the stack and can make a system call. Only descriptors hold them, so they go with evtop.
 */
#pragma once

#include "model/host.h"
#include "sources/bpf/programs/shared.h"

struct probe {
	uint64_t offset; /* in the file */
	uint32_t cookie;
};

typedef VEC(struct probe) probe_list;
typedef void probe_fn(void *context, const struct probe_record *record);

struct uprobes;

/* Those that return an int return 0 or an errno. */
int uprobes_open(struct uprobes **out, const struct host *host, pid_t target, probe_fn *take,
		 void *context);
void uprobes_close(struct uprobes *uprobes);

/* They are planted in order, in the code of the file that `fd` is open on. */
int uprobes_plant(struct uprobes *uprobes, pid_t pid, int fd, const probe_list *probes);
void uprobes_remove(struct uprobes *uprobes);
/* Takes the probes out of the processes that the target has forked, which they would only slow. */
void uprobes_spare_children(struct uprobes *uprobes);

/* Returns early if the ring has much in it. */
void uprobes_wait(const struct uprobes *uprobes, int milliseconds);
/* Takes what the ring has, or at least as much as it can hold. */
void uprobes_drain(struct uprobes *uprobes);
bool uprobes_have_dropped(const struct uprobes *uprobes);
