/* The files that sampled code comes from. Each is read once, however many processes map it. */
#pragma once

#include "model/host.h"
#include "symbols/module.h"

/* Of a file's code, into a process. */
struct mapping {
	uint64_t start, end, offset;
	uint64_t device, inode;
};

/* The first two are set, and the rest zeroed. */
struct modules {
	const struct host *host;
	struct frame_names *names;
	VEC(struct module *) all;
	struct idmap index_by_file;
};

/* `path` is as the task sees it. A file that cannot be read still has a name. */
struct module *modules_find(struct modules *modules, pid_t tid, const struct mapping *mapping,
			    const char *path);
void modules_free(struct modules *modules);

/* Returns a descriptor of the very file that is mapped, or -1. */
int mapping_open(const struct host *host, pid_t tid, const struct mapping *mapping,
		 const char *path);
/* NULL unless it is an ELF file for this processor. The descriptor may be closed afterwards. */
Elf *elf_of_descriptor(int fd);
