/*
 * Makes one kind of trouble, and says "ready" once it has begun. It takes the name of its mode as
 * its own, and goes on until it is killed. Its children end with it.
 *
 * usage: incident MODE [NUMBER [PATH OR ADDRESS]]
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB (1L << 20)
#define PAGE 4096
#define MOST_SECONDS_OF_GROWTH 30

static long number;
static const char *place;

static long must(long result, const char *what)
{
	if (result < 0) {
		perror(what);
		exit(EXIT_FAILURE);
	}
	return result;
}

static void ready(void)
{
	puts("ready");
	fflush(stdout);
}

static _Noreturn void *sleep_forever(void *unused)
{
	for (;;)
		pause();
}

static void start_threads(long count, void *(*body)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 32L * PAGE);
	for (long i = 0; i < count; i++) {
		errno = pthread_create(&thread, &small, body, NULL);
		must(-errno, "pthread_create");
	}
}

static int fork_helper(void)
{
	pid_t pid = (pid_t)must(fork(), "fork");

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_NAME, "helper");
	}
	return !pid;
}

static char *map(long bytes, int flags, int fd)
{
	char *memory = mmap(NULL, bytes, PROT_READ | (fd < 0 ? PROT_WRITE : 0), flags, fd, 0);

	must(-(memory == MAP_FAILED), "mmap");
	return memory;
}

static _Noreturn void *spin_forever(void *unused)
{
	for (volatile unsigned long turns = 0;;)
		turns++;
}

static void spin(void)
{
	start_threads(number, spin_forever);
}

static void threads(void)
{
	start_threads(number, sleep_forever);
}

/* By so many MiB a second. */
static void grow(void)
{
	ready();
	for (int i = 0; i < 10 * MOST_SECONDS_OF_GROWTH; i++) {
		map(number * MIB / 10, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1);
		usleep(100000);
	}
}

/* Keeps using so many MiB: of a file or a device, or else of its own. */
static void thrash(void)
{
	int fd = place ? (int)must(open(place, O_RDONLY), place) : -1;
	volatile char *memory =
		map(number * MIB, place ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS, fd);

	for (long round = 0;; round++) {
		for (long at = 0; at < number * MIB; at += PAGE) {
			if (place)
				(void)memory[at];
			else
				memory[at] = 1;
		}
		if (!round)
			ready();
	}
}

static _Noreturn void *write_forever(void *unused)
{
	int fd = (int)must(open(place, O_WRONLY | O_DIRECT), place);
	char *block = map(PAGE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	for (;;)
		must(pwrite(fd, block, PAGE, random() % 4096 * 2 * PAGE), "write");
}

static void scribble(void)
{
	start_threads(number, write_forever);
}

/* A parent sleeps in state D until the child of its vfork has ended. */
static void stuck(void)
{
	ready();
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	if (vfork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sleep_forever(NULL);
	}
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
}

static void open_files(long limit)
{
	must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, limit }), "setrlimit");
	while (must(open("/dev/null", O_RDONLY), "open") < number - 1)
		;
}

static void near_limit(void)
{
	open_files(number + 2);
}

static void many_files(void)
{
	open_files(2 * number);
}

static void zombies(void)
{
	for (long i = 0; i < number; i++) {
		if (must(fork(), "fork") == 0)
			_exit(0);
	}
}

static void fork_loop(void)
{
	for (ready();; wait(NULL)) {
		if (must(fork(), "fork") == 0)
			_exit(-execlp("true", "true", NULL));
	}
}

/* So many MiB of messages, which the kernel keeps in its slab until the queue is removed. */
static void messages(void)
{
	static struct {
		long type;
		char text[4000];
	} message = { 1 };
	int queue = (int)must(msgget(IPC_PRIVATE, 0600), "msgget");

	for (long i = 0; i < number * MIB / PAGE; i++)
		must(msgsnd(queue, &message, sizeof(message.text), IPC_NOWAIT), "msgsnd");
}

/* `number` is the port. */
static int open_socket(int type, int (*attach)(int, __CONST_SOCKADDR_ARG, socklen_t))
{
	struct sockaddr_in address = { AF_INET,
				       htons(number),
				       { inet_addr(place ?: "127.0.0.1") } };
	int fd = (int)must(socket(AF_INET, type, 0), "socket");

	if (attach(fd, (struct sockaddr *)&address, sizeof(address)) != 0 && errno != EINPROGRESS)
		must(-1, "bind or connect");
	return fd;
}

static void never_accept(void)
{
	int listener = open_socket(SOCK_STREAM, bind);

	must(listen(listener, 4), "listen");
	if (!fork_helper())
		return;
	close(listener);
	for (int i = 0;; i++) {
		int fd = open_socket(SOCK_STREAM | SOCK_NONBLOCK, connect);

		usleep(20000);
		if (i > 10)
			close(fd);
	}
}

static _Noreturn void send_forever(int fd, size_t size, useconds_t pause_us)
{
	static char bytes[65536];

	for (;;) {
		send(fd, bytes, size, MSG_NOSIGNAL);
		if (pause_us)
			usleep(pause_us);
	}
}

static void never_read(void)
{
	int fd = open_socket(SOCK_DGRAM, bind);

	if (fork_helper() && close(fd) == 0)
		send_forever(open_socket(SOCK_DGRAM, connect), 1400, 2000);
}

static void trickle(void)
{
	ready();
	send_forever(open_socket(SOCK_DGRAM, connect), 1400, 2000);
}

static void flood(void)
{
	ready();
	send_forever(open_socket(SOCK_DGRAM, connect), 1, 0);
}

static _Noreturn void *send_stream(void *unused)
{
	send_forever(open_socket(SOCK_STREAM, connect), 65536, 0);
}

static int stream_listener;

static void *receive_stream(void *unused)
{
	int fd = (int)must(accept(stream_listener, NULL, NULL), "accept");
	static char bytes[65536];

	while (read(fd, bytes, sizeof(bytes)) > 0)
		;
	return NULL;
}

static void streams(void)
{
	stream_listener = open_socket(SOCK_STREAM, bind);
	must(listen(stream_listener, 64), "listen");
	start_threads(16, receive_stream);
	start_threads(16, send_stream);
}

static const struct {
	const char *name;
	void (*begin)(void);
} modes[] = {
	{ "spin", spin },
	{ "threads", threads },
	{ "grow", grow },
	{ "thrash", thrash },
	{ "scribble", scribble },
	{ "stuck", stuck },
	{ "near-limit", near_limit },
	{ "many-files", many_files },
	{ "zombies", zombies },
	{ "fork-loop", fork_loop },
	{ "messages", messages },
	{ "never-accept", never_accept },
	{ "never-read", never_read },
	{ "trickle", trickle },
	{ "flood", flood },
	{ "streams", streams },
};

int main(int argc, char **argv)
{
	number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	place = argc > 3 ? argv[3] : NULL;
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		prctl(PR_SET_NAME, modes[i].name);
		modes[i].begin();
		ready();
		sleep_forever(NULL);
	}
	fputs("usage: incident MODE [NUMBER [PATH OR ADDRESS]]\n", stderr);
	return EXIT_FAILURE;
}
