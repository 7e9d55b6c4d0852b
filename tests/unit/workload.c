#include "tests/unit/workload.h"

#include "base/clock.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define GROWTH (64 << 10)

enum act {
	WAKE,
	BURN,
	GROW,
	TOUCH_SHARED,
	RENAME,
	WRITE,
	PASSING_CHILD,
	MOVE,
	PASSING_THREAD,
	START_THREAD,
	END_THREAD,
	/* These are done to it. */
	REPLACE,
	RENICE,
	TAKE_SHARED_AWAY,
	ACTS,
};

static void *map(size_t size, int flags)
{
	return mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);
}

static void *burn(void *unused)
{
	for (uint64_t end = now_ns() + NS_PER_MS / 10; now_ns() < end;)
		;
	return NULL;
}

/* Dirtying it counts as I/O, unless the directory is in memory. */
static void write_a_page(void)
{
	AUTO_CLOSE int file = open(".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

	if (write(file, "", 1) != 1)
		abort();
}

static void reap_a_writer(void)
{
	pid_t child = fork();

	if (!child) {
		write_a_page();
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

/* A sleeper that may use several CPUs can be moved without running, which shows in its stat. */
static void keep_to_a_cpu(const struct workload *workload)
{
	unsigned int skipped = workload->acts_so_far % CPU_COUNT(&workload->cpus);
	cpu_set_t one = { 0 };
	int cpu = 0;

	while (!CPU_ISSET(cpu, &workload->cpus) || skipped--)
		cpu++;
	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
}

/* The kernel can book a very short run with no CPU time, and it then shows only later. */
static void run_until_charged(void)
{
	for (uint64_t from = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	     clock_ns(CLOCK_THREAD_CPUTIME_ID) == from;)
		;
}

static void *perform(void *argument)
{
	struct actor *actor = argument;
	struct workload *workload = actor->workload;
	pthread_t thread;
	char name[16];

	actor->tid = gettid();
	keep_to_a_cpu(workload);
	sem_post(&workload->done);
	while (sem_wait(&actor->cue) == 0 && workload->act != END_THREAD) {
		run_until_charged();
		switch (workload->act) {
		case BURN:
			burn(NULL);
			break;
		case GROW:
			map(GROWTH, MAP_PRIVATE | MAP_POPULATE);
			break;
		case TOUCH_SHARED:
			memset(workload->shared, 1, WORKLOAD_SHARED_SIZE);
			break;
		case RENAME:
			snprintf(name, sizeof(name), "actor %u", workload->acts_so_far);
			prctl(PR_SET_NAME, name);
			break;
		case WRITE:
			write_a_page();
			break;
		case PASSING_CHILD:
			reap_a_writer();
			break;
		case MOVE:
			keep_to_a_cpu(workload);
			break;
		case PASSING_THREAD:
			pthread_create(&thread, NULL, burn, NULL);
			pthread_join(thread, NULL);
			break;
		case START_THREAD:
			pthread_create(&thread, NULL, perform, workload->newcomer);
			pthread_detach(thread);
			continue;
		}
		sem_post(&workload->done);
	}
	run_until_charged();
	actor->tid = 0;
	sem_post(&workload->done);
	return NULL;
}

static void start_process(struct workload *workload, struct actor *threads)
{
	for (int i = 0; i < WORKLOAD_THREADS; i++) {
		threads[i] = (struct actor){ workload };
		sem_init(&threads[i].cue, true, 0);
	}
	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		perform(threads);
		_exit(1);
	}
	sem_wait(&workload->done);
}

static void end_process(const struct actor *leader)
{
	kill(leader->tid, SIGKILL);
	waitpid(leader->tid, NULL, 0);
}

struct workload *workload_new(void)
{
	struct workload *workload = map(sizeof(*workload), MAP_SHARED);

	workload->shared = map(WORKLOAD_SHARED_SIZE, MAP_SHARED);
	sched_getaffinity(0, sizeof(workload->cpus), &workload->cpus);
	sem_init(&workload->done, true, 0);
	array_for_each(threads, workload->actors)
		start_process(workload, *threads);
	return workload;
}

void workload_free(struct workload *workload)
{
	array_for_each(threads, workload->actors)
		end_process(*threads);
	munmap(workload->shared, WORKLOAD_SHARED_SIZE);
	munmap(workload, sizeof(*workload));
}

/* The last steps of a thread's exit add nothing to its process's CPU clock. */
static void wait_for_exits(const struct actor *threads)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", threads->tid);
	nlink_t links = 2;
	struct stat status;

	for (int i = 0; i < WORKLOAD_THREADS; i++)
		links += threads[i].tid != 0;
	while (stat(path, &status) == 0 && status.st_nlink > links)
		usleep(100);
}

void workload_stir(struct workload *workload, uint64_t *seed)
{
	size_t process = random_below(seed, WORKLOAD_PROCESSES);
	struct actor *leader = workload->actors[process];
	/* The first process keeps to one thread, and the last has the most. */
	struct actor *actor = &leader[random_below(seed, MIN(process + 1, WORKLOAD_THREADS))];

	workload->acts_so_far++;
	workload->act = actor->tid ? random_below(seed, ACTS) : START_THREAD;
	if (!actor->tid) {
		workload->newcomer = actor;
		actor = leader;
	} else if (workload->act == START_THREAD ||
		   (workload->act == END_THREAD && actor == leader) ||
		   (workload->act == REPLACE && actor != leader)) {
		workload->act = WAKE;
	}

	if (workload->act == REPLACE) {
		end_process(leader);
		start_process(workload, leader);
	} else if (workload->act == RENICE) {
		setpriority(PRIO_PROCESS, actor->tid, getpriority(PRIO_PROCESS, actor->tid) + 1);
	} else if (workload->act == TAKE_SHARED_AWAY) {
		madvise(workload->shared, WORKLOAD_SHARED_SIZE, MADV_REMOVE);
	} else {
		sem_post(&actor->cue);
		sem_wait(&workload->done);
		wait_for_exits(leader);
	}
}
