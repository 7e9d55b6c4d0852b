#include "sources/bpf/skeleton.h"

#include <errno.h>

#if HAVE_LIBBPF

#include "src/sources/bpf/programs/counters.skel.inc"
#include "src/sources/bpf/programs/culprits.skel.inc"
#include "src/sources/bpf/programs/exit_cgroups.skel.inc"
#include "src/sources/bpf/programs/exits.skel.inc"
#include "src/sources/bpf/programs/fd_counts.skel.inc"
#include "src/sources/bpf/programs/inet.skel.inc"
#include "src/sources/bpf/programs/latency.skel.inc"
#include "src/sources/bpf/programs/plain_counters.skel.inc"
#include "src/sources/bpf/programs/sleeper.skel.inc"
#include "src/sources/bpf/programs/sockets.skel.inc"
#include "src/sources/bpf/programs/task_iter.skel.inc"
#include "src/sources/bpf/programs/task_runs.skel.inc"

/* Each generated struct has a member for each of its maps, programs and links. */
static void save_descriptors(struct skeleton *skeleton, const struct bpf_map_desc *maps,
			     size_t size, const struct bpf_prog_desc *programs, const int *links)
{
	for (size_t i = 0; i < size / sizeof(*maps); i++)
		vec_push(&skeleton->maps, maps[i].map_fd);
	skeleton->program = programs->prog_fd;
	skeleton->link = *links;
}

#define LOADER(name)                                                                \
	static void destroy_##name(void *generated)                                 \
	{                                                                           \
		name##_bpf__destroy(generated);                                     \
	}                                                                           \
	static int load_##name(struct skeleton *skeleton, bool attach)              \
	{                                                                           \
		struct name##_bpf *made = allocated(name##_bpf__open());            \
		int error = -name##_bpf__load(made);                                \
                                                                                    \
		if (!error && attach && name##_bpf__attach(made) != 0)              \
			error = errno;                                              \
		*skeleton = (struct skeleton){ made, destroy_##name };              \
		save_descriptors(skeleton, (void *)&made->maps, sizeof(made->maps), \
				 (void *)&made->progs, (void *)&made->links);       \
		return error;                                                       \
	}

LOADER(task_iter)
LOADER(task_runs)
LOADER(fd_counts)
LOADER(exits)
LOADER(exit_cgroups)
LOADER(sockets)
LOADER(inet)
LOADER(latency)
LOADER(culprits)
LOADER(sleeper)
LOADER(counters)
LOADER(plain_counters)

int skeleton_load(struct skeleton *skeleton, enum program_kind kind, bool attach)
{
	static int (*const loaders[])(struct skeleton *, bool) = {
		[PROGRAM_TASK_ITER] = load_task_iter,
		[PROGRAM_TASK_RUNS] = load_task_runs,
		[PROGRAM_FD_COUNTS] = load_fd_counts,
		[PROGRAM_EXITS] = load_exits,
		[PROGRAM_EXIT_CGROUPS] = load_exit_cgroups,
		[PROGRAM_SOCKETS] = load_sockets,
		[PROGRAM_INET] = load_inet,
		[PROGRAM_LATENCY] = load_latency,
		[PROGRAM_CULPRITS] = load_culprits,
		[PROGRAM_SLEEPER] = load_sleeper,
		[PROGRAM_COUNTERS] = load_counters,
		[PROGRAM_PLAIN_COUNTERS] = load_plain_counters,
	};
	int error = loaders[kind](skeleton, attach);

	if (error)
		skeleton_unload(skeleton);
	return error;
}

#else

int skeleton_load(struct skeleton *skeleton, enum program_kind kind, bool attach)
{
	return ENOSYS;
}

#endif

void skeleton_unload(struct skeleton *skeleton)
{
	if (skeleton->generated)
		skeleton->destroy(skeleton->generated);
	vec_free(&skeleton->maps);
	skeleton->generated = NULL;
}
