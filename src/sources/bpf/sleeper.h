/* What BPF can tell of a sleeping thread that /proc cannot. It takes Linux 6.1. */
#pragma once

#include "model/host.h"
#include "sources/bpf/programs/shared.h"
#include "sources/bpf/skeleton.h"

/* A zeroed one has yet to be loaded. */
struct sleepers {
	bool was_tried;
	struct skeleton skeleton;
};

/* The program's descriptor, or -1 where it cannot be used. The first call loads it. */
int sleepers_program(struct sleepers *sleepers, const struct host *host);
void sleepers_free(struct sleepers *sleepers);

/* The program may be -1. */
bool sleeper_read(int program, pid_t tid, struct sleeper_record *record);
