#include "sources/heap/slowdown.h"

#include "sources/heap/allocator.h"
#include "sources/procfs/record.h"

#include <errno.h>
#include <fcntl.h>

#define BATCHES 5
#define BATCH_SIZE 40
/* Near the whole of a thread's time, a small error in the cost would be a huge one in the result.
 */
#define LARGEST_SHARE 0.95

/* Each function's first instruction is the one that is probed. */
#ifdef __x86_64__
#define EMULATED "push %rbx; pop %rbx; ret"
#define STEPPED "ret"
#else
#define EMULATED "ret"
#define STEPPED "mov x0, x0; ret"
#endif
#define DEFINE(name, code)                                                                    \
	__asm__(".pushsection .text; .balign 16; .globl " #name "; .hidden " #name "; " #name \
		": " code "; .popsection");                                                   \
	void name(void)

DEFINE(probed_emulated, EMULATED);
DEFINE(probed_stepped, STEPPED);
DEFINE(probed_with_stack, EMULATED);

struct probed_thread {
	pid_t tid;
	uint64_t probe_ns; /* in this window */
	uint64_t waited_ns; /* for a CPU, up to the window's start; 0 if unknown */
};

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t time_calls(void (*function)(void))
{
	uint64_t times[BATCHES];

	array_for_each(time, times) {
		uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		for (int i = 0; i < BATCH_SIZE; i++)
			function();
		*time = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) / BATCH_SIZE;
	}
	qsort(times, BATCHES, sizeof(*times), compare_times);
	return times[BATCHES / 2];
}

static bool add_own_probe(probe_list *probes, const struct address_space *own,
			  void (*function)(void), uint32_t cookie)
{
	vec_for_each(region, &own->regions) {
		uint64_t within = (uintptr_t)function - region->mapping.start;

		if (within >= region->mapping.end - region->mapping.start)
			continue;
		vec_push(probes, (struct probe){ region->mapping.offset + within, cookie });
		return true;
	}
	return false;
}

int slowdown_calibrate(struct slowdown *slowdown, struct uprobes *uprobes,
		       struct unwinder *unwinder)
{
	const struct address_space *own =
		address_spaces_find(&unwinder->spaces, getpid(), getpid());
	AUTO_CLOSE int program = open("/proc/self/exe", O_PATH | O_CLOEXEC);
	probe_list probes = { 0 };
	int error =
		add_own_probe(&probes, own, probed_emulated, 0) &&
				add_own_probe(&probes, own, probed_stepped, 0) &&
				add_own_probe(&probes, own, probed_with_stack, PROBE_COPIES_STACK) ?
			uprobes_plant(uprobes, getpid(), program, &probes) :
			ENOENT;

	if (!error) {
		slowdown->emulated_ns = time_calls(probed_emulated);
		slowdown->stepped_ns = time_calls(probed_stepped);
		slowdown->stack_ns = time_calls(probed_with_stack);
		slowdown->stack_ns -= MIN(slowdown->stack_ns, slowdown->emulated_ns);
	}
	uprobes_remove(uprobes);
	uprobes_drain(uprobes);
	vec_free(&probes);
	return error;
}

void slowdown_count(struct slowdown *slowdown, const struct probe_record *record)
{
	uint32_t index = idmap_get(&slowdown->thread_by_tid, record->tid);

	if (index == NO_INDEX) {
		index = slowdown->threads.len;
		idmap_put(&slowdown->thread_by_tid, record->tid, index);
		vec_push(&slowdown->threads, (struct probed_thread){ (pid_t)record->tid });
	}
	slowdown->threads.at[index].probe_ns +=
		(record->cookie & PROBE_IS_STEPPED ? slowdown->stepped_ns : slowdown->emulated_ns) +
		(record->stack_size ? slowdown->stack_ns : 0);
}

/* Waiting for a CPU is left out, or a crowd of threads would each seem to be slowed only a little.
 */
static double share_of(const struct slowdown *slowdown, struct probed_thread *thread,
		       uint64_t elapsed_ns)
{
	AUTO_BUFFER struct buffer text = { 0 };
	uint64_t before_ns = thread->waited_ns;

	if (host_read(slowdown->host, &text, "/proc/%d/task/%d/schedstat", slowdown->pid,
		      thread->tid) == 0 &&
	    record_find(text.data, NULL, FIELD(1), &thread->waited_ns) && before_ns)
		elapsed_ns -= MIN(thread->waited_ns - before_ns, elapsed_ns);
	return (double)thread->probe_ns / (double)MAX(elapsed_ns, 1);
}

double slowdown_end_window(struct slowdown *slowdown)
{
	uint64_t elapsed_ns = now_ns() - slowdown->began_ns;
	double largest = 0;
	size_t kept = 0;

	slowdown->began_ns += elapsed_ns;
	idmap_free(&slowdown->thread_by_tid);
	vec_for_each(thread, &slowdown->threads) {
		double share = thread->probe_ns ? share_of(slowdown, thread, elapsed_ns) : 0;

		if (!thread->probe_ns)
			continue;
		largest = MIN(MAX(largest, share), LARGEST_SHARE);
		thread->probe_ns = 0;
		idmap_put(&slowdown->thread_by_tid, thread->tid, kept);
		slowdown->threads.at[kept++] = *thread;
	}
	slowdown->threads.len = kept;
	return 100 * largest / (1 - largest);
}

void slowdown_free(struct slowdown *slowdown)
{
	vec_free(&slowdown->threads);
	idmap_free(&slowdown->thread_by_tid);
}
