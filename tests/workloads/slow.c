/*
 * Programs whose profiles are known. usage: slow MODE [SECONDS]
 * Each prints "ready" once it is set up, and runs until it is killed or the time is over.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* It keeps its name, and its caller keeps its frame. */
#define NAMED __attribute__((noinline, used))
#define NOT_A_TAIL_CALL() __asm__ volatile("")

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void ready(void)
{
	puts("ready");
	fflush(stdout);
}

static void start(void *(*body)(void *), const char *name)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, NULL) != 0)
		abort();
	pthread_setname_np(thread, name);
}

NAMED void spin(long steps);
NAMED void spin(long steps)
{
	while (steps--)
		__asm__ volatile("");
}

/* The lengths vary, so that no rate of sampling keeps in step with them. */
static long some_steps(void)
{
	static unsigned int seed;

	return 50000 + rand_r(&seed) % 50000;
}

static NAMED void three_quarters(void)
{
	spin(3 * some_steps());
	NOT_A_TAIL_CALL();
}

static NAMED void one_quarter(void)
{
	spin(some_steps());
	NOT_A_TAIL_CALL();
}

static NAMED void split(void)
{
	three_quarters();
	one_quarter();
	NOT_A_TAIL_CALL();
}

static NAMED void *other_thread(void *unused)
{
	for (;;)
		spin(1000000);
	return NULL;
}

static NAMED void read_zeros(void)
{
	static char zeros[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	if (read(fd, zeros, sizeof(zeros)) < 0)
		abort();
	close(fd);
}

static NAMED void ask_the_time(void)
{
	for (int i = 0; i < 1000; i++)
		now();
}

static NAMED void nap(long microseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = microseconds * 1000 }, NULL);
	NOT_A_TAIL_CALL();
}

static NAMED void long_naps(void)
{
	nap(3000);
	NOT_A_TAIL_CALL();
}

static NAMED void short_naps(void)
{
	for (int i = 0; i < 10; i++)
		nap(100);
}

/* A clock that stands still while this thread runs or waits for a CPU. */
static double time_asleep(void)
{
	static int fd = -1;
	char text[80] = "", *wait;
	struct timespec ran;

	if (fd < 0)
		fd = open("/proc/thread-self/schedstat", O_RDONLY);
	if (pread(fd, text, sizeof(text) - 1, 0) < 0 || !(wait = strchr(text, ' ')))
		abort();
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &ran);
	return now() - (double)ran.tv_sec - ((double)ran.tv_nsec + strtod(wait, NULL)) / 1e9;
}

/* It prints how long it has really slept in each kind of nap, and the time that has passed. */
static NAMED void nap_both_ways(void)
{
	static double in_long, in_short, passed;
	double time = now(), began = time_asleep(), between;

	long_naps();
	between = time_asleep();
	short_naps();
	in_long += between - began;
	in_short += time_asleep() - between;
	passed += now() - time;
	if ((int)time != (int)now())
		dprintf(STDOUT_FILENO, "%f %f %f\n", in_long, in_short, passed);
}

static NAMED void rest(void)
{
	nap(100000);
	NOT_A_TAIL_CALL();
}

static NAMED void *take_the_lock(void *unused)
{
	pthread_mutex_lock(&first);
	return NULL;
}

static NAMED void *first_then_second(void *unused)
{
	pthread_mutex_lock(&first);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(&second);
	return NULL;
}

static NAMED void *second_then_first(void *unused)
{
	pthread_mutex_lock(&second);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(&first);
	return NULL;
}

static NAMED void *on_pipe(void *unused)
{
	int ends[2];

	return pipe(ends) == 0 && read(ends[0], ends, 1) < 0 ? NULL : unused;
}

/* Returns a socket that is connected to a listener, which never answers. */
static int connect_to_self(int *listener)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int client = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	*listener = socket(AF_INET, SOCK_STREAM, 0);
	if (bind(*listener, &address, size) != 0 || listen(*listener, 1) != 0 ||
	    getsockname(*listener, &address, &size) != 0 || connect(client, &address, size) != 0)
		abort();
	return client;
}

static NAMED void *on_socket(void *unused)
{
	int listener;

	return read(connect_to_self(&listener), &listener, 1) < 0 ? NULL : unused;
}

static NAMED void *on_one_polled(void *unused)
{
	int listener;

	poll(&(struct pollfd){ connect_to_self(&listener), POLLIN }, 1, -1);
	return NULL;
}

static NAMED void *on_listener(void *unused)
{
	int listener;

	connect_to_self(&listener);
	while (accept(listener, NULL, NULL) >= 0)
		continue;
	return NULL;
}

static NAMED void *on_timer(void *unused)
{
	sleep(1000);
	return NULL;
}

static NAMED void *on_child(void *unused)
{
	pid_t child = fork();

	if (!child && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
		pause();
	waitpid(child, NULL, 0);
	return NULL;
}

static NAMED void *on_condition(void *unused)
{
	static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&second);
	pthread_cond_wait(&never, &second);
	return NULL;
}

static void wait_in_every_way(void)
{
	start(on_pipe, "pipe");
	start(on_socket, "socket");
	start(on_one_polled, "polled");
	start(on_listener, "listener");
	start(on_timer, "timer");
	start(on_child, "child");
	start(on_condition, "condition");
	pthread_mutex_lock(&first);
	start(take_the_lock, "lock");
}

static void queue_on_one_mutex(void)
{
	pthread_mutex_lock(&first);
	for (int i = 0; i < 5; i++)
		start(take_the_lock, "queued");
}

static void deadlock(void)
{
	pthread_barrier_init(&both_hold, NULL, 2);
	start(first_then_second, "one");
	start(second_then_first, "other");
}

static NAMED void *nap_once(void *unused)
{
	nap(20000);
	return NULL;
}

static void start_brief_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, nap_once, NULL);
	pthread_join(thread, NULL);
}

static void start_other_thread(void)
{
	start(other_thread, "other");
}

/* A parent is in state D until the child of its vfork execs or ends. */
static NAMED void get_stuck(void)
{
	/* NOLINTBEGIN: this misuse is the point. */
	if (vfork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pause();
		_exit(0);
	}
	/* NOLINTEND */
}

/* For benchmarks. It prints how long it took over a fixed amount of work. */
static void time_work(int rounds, long steps, long nap_us)
{
	double began = now();

	for (int i = 0; i < rounds; i++) {
		spin(steps);
		if (nap_us)
			nap(nap_us);
	}
	dprintf(STDOUT_FILENO, "%f\n", now() - began);
}

static void compute_on_request(void)
{
	if (getchar() == EOF)
		exit(0);
	time_work(3000, 300000, 0);
}

static void block_on_request(void)
{
	if (getchar() == EOF)
		exit(0);
	prctl(PR_SET_TIMERSLACK, 1);
	time_work(2000, 150000, 30);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*set_up)(void), (*repeat)(void);
	} modes[] = {
		{ "split", NULL, split },
		{ "two-threads", start_other_thread, split },
		{ "kernel", NULL, read_zeros },
		{ "vdso", NULL, ask_the_time },
		{ "naps", NULL, nap_both_ways },
		{ "mutex", queue_on_one_mutex, rest },
		{ "deadlock", deadlock, rest },
		{ "waits", wait_in_every_way, rest },
		{ "brief-threads", NULL, start_brief_thread },
		{ "stuck", NULL, get_stuck },
		{ "compute", NULL, compute_on_request },
		{ "block", NULL, block_on_request },
	};
	double end = now() + (argc > 2 ? strtod(argv[2], NULL) : 1e9);

	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		if (modes[i].set_up)
			modes[i].set_up();
		ready();
		while (now() < end)
			modes[i].repeat();
		return 0;
	}
	return 2;
}
