/*
 * Starts and ends processes and threads in every way that a monitor finds awkward, until its
 * input ends. Most new children take the pid of the one that they replace, which needs root.
 *
 * usage: storm SEED PAUSE_US [new-pids]
 */
#include <errno.h>
#include <linux/sched.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SLOTS 12
#define MAX_THREADS 6
#define MAX_PAGES 64

static void check(int succeeded, const char *what)
{
	if (!succeeded) {
		perror(what);
		_exit(1);
	}
}

static long below(long limit)
{
	return random() % limit;
}

static void nap(void)
{
	usleep(below(30000));
}

static void *work(void *unused)
{
	size_t size = (1 + below(MAX_PAGES)) * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(memory != MAP_FAILED, "mmap");
	for (size_t at = 0; at < size; at += getpagesize())
		memory[at] = 1;
	nap();
	munmap(memory, size);
	return NULL;
}

static void *work_forever(void *unused)
{
	for (;;)
		work(NULL);
	return NULL;
}

static pthread_t start_thread(void *(*body)(void *))
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, body, NULL);
	check(!errno, "pthread_create");
	return thread;
}

/* The new program is this one, with a seed alone. */
static void *become_another(void *unused)
{
	char seed[24];

	snprintf(seed, sizeof(seed), "%ld", random());
	execl("/proc/self/exe", "storm", seed, NULL);
	/* A mount can hide /proc/self. */
	_exit(0);
}

static void *work_and_become_another(void *unused)
{
	return become_another(work(NULL));
}

static void be_zombie(void)
{
}

static void be_sleeper(void)
{
	pause();
}

static void be_worker(void)
{
	work_forever(NULL);
}

static void be_stopped(void)
{
	kill(getpid(), SIGSTOP);
}

static void churn_threads(void)
{
	for (;;) {
		pthread_t threads[MAX_THREADS];
		long count = 1 + below(MAX_THREADS);

		for (long i = 0; i < count; i++)
			threads[i] = start_thread(work);
		while (count--)
			pthread_join(threads[count], NULL);
	}
}

static void end_leader(void)
{
	start_thread(work_forever);
	nap();
	syscall(SYS_exit, 0);
}

static void exec_in_leader(void)
{
	start_thread(work_forever);
	work_and_become_another(NULL);
}

/* The thread takes over the leader's id. */
static void exec_in_thread(void)
{
	start_thread(work_and_become_another);
	pause();
}

static void fork_children(void)
{
	for (;; nap()) {
		pid_t child = fork();

		if (!child)
			_exit(0);
		waitpid(child, NULL, 0);
	}
}

static void talk_to_self(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	char block[1000] = { 0 };

	check(!bind(fd, (void *)&address, sizeof(address)) &&
		      !getsockname(fd, (void *)&address, &(socklen_t){ sizeof(address) }) &&
		      !connect(fd, (void *)&address, sizeof(address)),
	      "bind");
	while (write(fd, block, sizeof(block)) > 0 && read(fd, block, sizeof(block)) > 0)
		nap();
}

static const struct role {
	const char *name;
	void (*run)(void);
} roles[] = {
	{ "zombie", be_zombie },    { "sleeper", be_sleeper },	       { "worker", be_worker },
	{ "stopped", be_stopped },  { "threads", churn_threads },      { "leaderless", end_leader },
	{ "exec", exec_in_leader }, { "thread-exec", exec_in_thread }, { "forker", fork_children },
	{ "talker", talk_to_self },
};

static void run_any_role(void)
{
	const struct role *role = &roles[below(sizeof(roles) / sizeof(roles[0]))];
	char name[16];

	snprintf(name, sizeof(name), "s:%s", role->name);
	prctl(PR_SET_NAME, name);
	role->run();
}

static void end_child(pid_t pid)
{
	int status;

	if (!pid)
		return;
	kill(pid, SIGKILL);
	check(waitpid(pid, &status, 0) == pid, "waitpid");
	check(WIFEXITED(status) ? !WEXITSTATUS(status) : WTERMSIG(status) == SIGKILL, "a child");
}

/* With a pid of 0, or one that is taken, the kernel chooses. */
static pid_t start_child(pid_t pid)
{
	struct clone_args arguments = { .exit_signal = SIGCHLD,
					.set_tid = pid ? (size_t)&pid : 0,
					.set_tid_size = !!pid };
	long seed = random(), child = syscall(SYS_clone3, &arguments, sizeof(arguments));

	if (child < 0 && errno == EEXIST) {
		arguments.set_tid = arguments.set_tid_size = 0;
		child = syscall(SYS_clone3, &arguments, sizeof(arguments));
	}
	check(child >= 0, "clone3");
	if (child)
		return (pid_t)child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	srandom(seed);
	/* libc knows nothing of this clone, so threads must wait for the exec. */
	if (below(4))
		become_another(NULL);
	_exit(0);
}

static void replace_children(long pause_us, bool reuses_pids)
{
	const struct timespec pause = { pause_us / 1000000, pause_us % 1000000 * 1000 };
	pid_t slots[SLOTS] = { 0 };

	while (ppoll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, &pause, NULL) == 0) {
		/* The first slots are replaced many times in an interval, and the last seldom. */
		pid_t *slot = &slots[below(1 + below(1 + below(SLOTS)))];

		end_child(*slot);
		*slot = start_child(below(8) && reuses_pids ? *slot : 0);
	}
	for (int i = 0; i < SLOTS; i++)
		end_child(slots[i]);
}

int main(int argc, char **argv)
{
	errno = EINVAL;
	check(argc >= 2 && argc <= 4, "usage: storm SEED PAUSE_US [new-pids]");
	srandom(strtoul(argv[1], NULL, 10));
	if (argc > 2)
		replace_children(strtol(argv[2], NULL, 10), argc == 3);
	else
		run_any_role();
	return 0;
}
