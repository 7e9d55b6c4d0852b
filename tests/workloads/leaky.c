/*
 * Programs whose use of the heap is known. usage: leaky MODE
 * Each prints "ready". For each line that it reads it does one round of work and prints "done" with
 * the seconds that this took. It ends with its input.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define NAMED __attribute__((noinline, used))
/* So that the compiler neither drops an allocation nor makes it a tail call. */
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#define ALLOW(call)                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static ucontext_t own_stack, other_stacks[2];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the leaks are the point. */

static NAMED void leak(void)
{
	char *block = malloc(1000);

	memset(block, 1, 1000);
	USE(block);
}

static NAMED void churn(void)
{
	char *blocks[20];

	for (int i = 0; i < 20; i++) {
		blocks[i] = memset(malloc(200000), 1, 200000);
		USE(blocks[i]);
	}
	for (int i = 0; i < 20; i++)
		free(blocks[i]);
}

/* In a second it leaks 100 KB, and churns through 400 MB. */
static void leak_beside_churn(void)
{
	struct timespec next;

	clock_gettime(CLOCK_MONOTONIC, &next);
	for (int i = 0; i < 100; i++) {
		churn();
		leak();
		next.tv_nsec += 10000000;
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

#define LEAK_BY(name, ...)                \
	static NAMED void by_##name(void) \
	{                                 \
		void *block = NULL;       \
		__VA_ARGS__;              \
		USE(block);               \
	}

LEAK_BY(malloc, block = malloc(100))
LEAK_BY(large_malloc, block = malloc(5 << 20))
LEAK_BY(empty_malloc, block = malloc(0)) /* NOLINT */
LEAK_BY(calloc, block = calloc(3, 100); USE(block); block = calloc(30, 1000))
LEAK_BY(realloc, block = malloc(10); USE(block); block = realloc(block, 400000))
LEAK_BY(null_realloc, __asm__("" : "+r"(block)); block = realloc(block, 500))
LEAK_BY(failed_realloc, block = malloc(600); USE(block);
	block = realloc(block, PTRDIFF_MAX) ?: block)
LEAK_BY(posix_memalign, USE(posix_memalign(&block, 64, 700)))
LEAK_BY(aligned_alloc, block = aligned_alloc(32, 800))
LEAK_BY(memalign, block = memalign(4096, 900))
LEAK_BY(sparse_frame, char untouched[10000]; USE(untouched); block = malloc(11))
LEAK_BY(strdup, block = strdup("ten bytes"))
LEAK_BY(nothing, block = calloc(1, 50); USE(block); block = realloc(block, 5000); USE(block);
	free(block); block = NULL)

static void leak_in_every_way(void)
{
	by_malloc();
	by_large_malloc();
	by_empty_malloc();
	by_calloc();
	by_realloc();
	by_null_realloc();
	by_failed_realloc();
	by_posix_memalign();
	by_aligned_alloc();
	by_memalign();
	by_sparse_frame();
	by_strdup();
	by_nothing();
}

static NAMED void *produce(void *ends)
{
	for (int i = 0; i < 500; i++) {
		void *block = malloc(64);

		if (write(((int *)ends)[1], &block, sizeof(block)) < 0)
			abort();
		if (i % 50 == 0)
			leak();
	}
	return NULL;
}

/* Four new threads allocate, and this one frees. Each leaks 10,000 bytes. */
static void hand_over(void)
{
	pthread_t threads[4];
	int ends[2];
	void *block;

	if (pipe(ends) != 0)
		abort();
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, produce, ends);
	for (int i = 0; i < 4 * 500 && read(ends[0], &block, sizeof(block)) > 0; i++)
		free(block);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	close(ends[0]);
	close(ends[1]);
}

static void leak_a_hundred(void)
{
	for (int i = 0; i < 100; i++)
		leak();
}

static NAMED void on_other_stack(int which)
{
	for (;;) {
		leak();
		swapcontext(&other_stacks[which], &own_stack);
	}
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

static void make_stack(int which)
{
	static char stacks[2][1 << 16];

	getcontext(&other_stacks[which]);
	other_stacks[which].uc_stack = (stack_t){ stacks[which], .ss_size = sizeof(stacks[which]) };
	makecontext(&other_stacks[which], (void (*)(void))on_other_stack, 1, which);
}

static void make_stacks(void)
{
	make_stack(0);
	make_stack(1);
}

static void switch_stacks(void)
{
	for (int i = 0; i < 100; i++)
		swapcontext(&own_stack, &other_stacks[i % 2]);
}

/* Any other system call kills it, such as the one that a return probe makes. */
static void forbid_most_calls(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(read),
		ALLOW(write),
		ALLOW(brk),
		ALLOW(clock_gettime),
		ALLOW(exit_group),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};

	leak();
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ sizeof(rules) / sizeof(*rules), rules }) != 0)
		abort();
}

static void churn_times(int count, long steps_between)
{
	for (int i = 0; i < count; i++) {
		void *block = malloc(64);

		USE(block);
		free(block);
		for (long step = 0; step < steps_between; step++)
			__asm__ volatile("");
	}
}

static void only_churn(void)
{
	churn_times(20000, 0);
}

static void churn_and_compute(void)
{
	churn_times(5000, 100000);
}

/* While the kernel frees these pages, the new program has no libraries yet. */
static void exec_again(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	USE(mmap(NULL, 1 << 30, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
	leak_a_hundred();
	execl("/proc/self/exe", "leaky", "stacks", NULL);
}

static void fork_a_sleeper(void)
{
	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pause();
	}
}

static void say(const char *line)
{
	if (write(STDOUT_FILENO, line, strlen(line)) < 0)
		abort();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*set_up)(void), (*round)(void);
	} modes[] = {
		{ "churn", NULL, leak_beside_churn },
		{ "every-way", NULL, leak_in_every_way },
		{ "threads", NULL, hand_over },
		{ "stacks", make_stacks, switch_stacks },
		{ "seccomp", forbid_most_calls, leak_a_hundred },
		{ "tight", NULL, only_churn },
		{ "mixed", NULL, churn_and_compute },
		{ "exec", NULL, exec_again },
		{ "fork", NULL, fork_a_sleeper },
		{ "at-once", leak_a_hundred, leak_a_hundred },
	};
	char line[32];

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		if (modes[i].set_up)
			modes[i].set_up();
		for (say("ready\n"); read(STDIN_FILENO, line, 1) == 1; say(line)) {
			double began = now();

			modes[i].round();
			snprintf(line, sizeof(line), "done %f\n", now() - began);
		}
		_exit(0);
	}
	return 2;
}
