/*
 * A process whose behaviour is known exactly. It runs each argument, and then
 * each line of its input, as a command, and answers each with "ok". A command
 * is a word and up to two numbers, such as "hold 16".
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB (1L << 20)
#define BLOCK_SIZE 16384

static void check(int succeeded, const char *what)
{
	if (!succeeded) {
		perror(what);
		exit(1);
	}
}

static void nap(long ms)
{
	nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

/* One fault for each page. */
static char *touch_pages(long pages)
{
	size_t size = pages * getpagesize();
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(memory != MAP_FAILED, "mmap");
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += getpagesize())
		memory[at] = 1;
	return memory;
}

static void hold(long mib, long unused)
{
	touch_pages(mib * MIB / getpagesize());
}

static void allocate(long kib, long unused)
{
	static void *volatile block;

	while (kib--)
		block = memset(malloc(1024), 1, 1024);
	check(block != NULL, "malloc");
}

static void fault(long pages, long unused)
{
	munmap(touch_pages(pages), pages * getpagesize());
}

static pthread_t start_thread(void *(*body)(void *), long *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, body, argument);
	check(!errno, "pthread_create");
	return thread;
}

static void *sleep_forever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static void *spin_forever(void *unused)
{
	for (;;)
		__asm__ volatile("");
	return NULL;
}

static void *fault_and_end(void *pages)
{
	fault(*(long *)pages, 0);
	return NULL;
}

static void *start_threads_forever(void *unused)
{
	for (long pages = 1;;)
		pthread_join(start_thread(fault_and_end, &pages), NULL);
	return NULL;
}

static void sleeping_threads(long count, long unused)
{
	while (count--)
		start_thread(sleep_forever, NULL);
}

static void spinning_threads(long count, long unused)
{
	while (count--)
		start_thread(spin_forever, NULL);
}

static void churning_threads(long count, long unused)
{
	while (count--)
		start_thread(start_threads_forever, NULL);
}

static void fault_in_thread(long pages, long unused)
{
	pthread_join(start_thread(fault_and_end, &pages), NULL);
}

static pid_t start_child(void)
{
	pid_t child = fork();

	check(child >= 0, "fork");
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

static void fault_in_child(long pages, long unused)
{
	pid_t child = start_child();

	if (!child) {
		fault(pages, 0);
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

/* The first `waking` of them wake twice a second. */
static void children(long count, long waking)
{
	for (long i = 0; i < count; i++) {
		if (start_child())
			continue;
		if (i >= waking)
			sleep_forever(NULL);
		for (nap(i * 5 % 500);;)
			nap(500);
	}
}

/* Ten times a second, one leaks 1 MiB, one dirties 2 MiB that is shared, and one churns. */
static void work(long role, char *shared, long shared_mib)
{
	static const char *const names[] = { "idler", "churner", "dirtier", "leaker" };
	char *held = NULL;
	long held_pages = 0;

	prctl(PR_SET_NAME, names[role]);
	for (long round = 0;; round++, nap(100)) {
		if (role == 3)
			hold(1, 0);
		if (role == 2)
			memset(shared + round * 2 % shared_mib * MIB, 2, 2 * MIB);
		if (role != 1)
			continue;
		if (held)
			munmap(held, held_pages * getpagesize());
		held_pages = (1 + round * 7 % 5 * 8) * MIB / getpagesize();
		held = touch_pages(held_pages);
	}
}

/* Four children that share so many MiB. */
static void workers(long mib, long unused)
{
	char *shared = touch_pages(mib * MIB / getpagesize());

	for (long role = 0; role < 4; role++) {
		if (!start_child())
			work(role, shared, mib);
	}
}

static void zombie(long unused, long unused_too)
{
	pid_t child = start_child();

	if (!child)
		_exit(0);
	waitid(P_PID, child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
}

static void pin(long cpu, long unused)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	check(sched_setaffinity(0, sizeof(set), &set) == 0, "sched_setaffinity");
}

static void call_getppid(long count, long unused)
{
	while (count--)
		syscall(SYS_getppid);
}

static void yield(long count, long unused)
{
	while (count--)
		sched_yield();
}

static void naps(long count, long ms)
{
	while (count--)
		nap(ms);
}

static void burn(long ms, long unused)
{
	clock_t until = clock() + ms * (CLOCKS_PER_SEC / 1000);

	while (clock() < until)
		;
}

/* One after another, each using so many ms of CPU time. */
static void short_children(long count, long ms)
{
	while (count--) {
		pid_t child = start_child();

		if (!child) {
			prctl(PR_SET_NAME, "brief");
			burn(ms, 0);
			_exit(0);
		}
		waitpid(child, NULL, 0);
	}
}

/* It looks at each block before it takes it, and confirms it on a socket that is not IP's. */
static void receive_blocks(int listener, int type, int confirmations)
{
	int peer = type == SOCK_STREAM ? accept(listener, NULL, NULL) : listener;
	char block[BLOCK_SIZE];

	prctl(PR_SET_NAME, "receiver");
	while (recv(peer, block, sizeof(block), MSG_PEEK) > 0) {
		check(recv(peer, block, sizeof(block), MSG_WAITALL) == sizeof(block), "recv");
		check(write(confirmations, block, sizeof(block)) == sizeof(block), "write");
	}
	sleep_forever(NULL);
}

/* Sends over loopback, to a child that stays. */
static void transfer(long mib, int type)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, type, 0), sender = socket(AF_INET, type, 0), pair[2];
	char block[BLOCK_SIZE] = { 0 };

	check(bind(listener, (void *)&address, sizeof(address)) == 0 &&
		      getsockname(listener, (void *)&address, &(socklen_t){ sizeof(address) }) ==
			      0 &&
		      (type != SOCK_STREAM || listen(listener, 1) == 0) &&
		      socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0,
	      "bind");
	if (!start_child())
		receive_blocks(listener, type, pair[1]);
	check(connect(sender, (void *)&address, sizeof(address)) == 0, "connect");
	for (long sent = 0; sent < mib * MIB; sent += BLOCK_SIZE) {
		check(write(sender, block, sizeof(block)) == sizeof(block), "send");
		check(read(pair[0], block, sizeof(block)) == sizeof(block), "read");
	}
}

static void send_tcp(long mib, long unused)
{
	transfer(mib, SOCK_STREAM);
}

static void send_udp(long mib, long unused)
{
	transfer(mib, SOCK_DGRAM);
}

/* Executes exactly so many millions of instructions. */
static void loop(long millions, long unused)
{
	uint64_t rounds = millions * 1000000 / 2;

#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
	check(!rounds, "no loop for this architecture");
#endif
}

static void answer(void)
{
	check(write(STDOUT_FILENO, "ok\n", 3) == 3, "write");
}

static void exec_self(long unused, long unused_too)
{
	execl("/proc/self/exe", "puppet", "naps 0", NULL);
	check(0, "exec");
}

/* To a file with no name, in the working directory. */
static void *write_and_end(void *mib)
{
	static const char block[BLOCK_SIZE];
	int file = open(".", O_TMPFILE | O_WRONLY, 0600);

	for (long written = 0; written < *(long *)mib * MIB; written += BLOCK_SIZE)
		check(write(file, block, sizeof(block)) == sizeof(block), "write");
	close(file);
	return NULL;
}

static void write_in_threads(long count, long mib)
{
	while (count--)
		pthread_join(start_thread(write_and_end, &mib), NULL);
}

static void *work_and_exec(void *mib)
{
	write_and_end(mib);
	naps(50, 1);
	answer();
	getchar();
	exec_self(0, 0);
	return NULL;
}

/* A thread writes, naps 50 times and answers. It execs at the next line of input. */
static void exec_in_thread(long mib, long unused)
{
	pthread_join(start_thread(work_and_exec, &mib), NULL);
}

static int sleep_until_orphaned(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	sleep_forever(NULL);
	return 0;
}

/* It is a process of its own in the same address space, as after vfork. */
static void child_in_same_memory(long unused, long unused_too)
{
	static _Alignas(16) char stack[65536];

	check(clone(sleep_until_orphaned, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL) > 0,
	      "clone");
}

static void become_user(long uid, long unused)
{
	check(setuid(uid) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0, "setuid");
}

/* The file of that name in the working directory. */
static void map_data(long unused, long unused_too)
{
	int file = open("data", O_RDONLY);

	check(mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0) !=
		      MAP_FAILED,
	      "data");
}

static void leak(long pages, long ms)
{
	for (;; nap(ms))
		touch_pages(pages);
}

static void end_leader(long unused, long unused_too)
{
	answer();
	syscall(SYS_exit, 0);
}

static void stop(long unused, long unused_too)
{
	raise(SIGSTOP);
}

static void end(long status, long unused)
{
	_exit((int)status);
}

static const struct {
	const char *name;
	void (*run)(long first, long second);
} commands[] = {
	{ "hold", hold },
	{ "allocate", allocate },
	{ "fault", fault },
	{ "fault-in-thread", fault_in_thread },
	{ "fault-in-child", fault_in_child },
	{ "sleeping-threads", sleeping_threads },
	{ "spinning-threads", spinning_threads },
	{ "churning-threads", churning_threads },
	{ "children", children },
	{ "short-children", short_children },
	{ "workers", workers },
	{ "zombie", zombie },
	{ "tcp", send_tcp },
	{ "udp", send_udp },
	{ "pin", pin },
	{ "getppid", call_getppid },
	{ "yield", yield },
	{ "naps", naps },
	{ "burn", burn },
	{ "loop", loop },
	{ "exec", exec_self },
	{ "exec-in-thread", exec_in_thread },
	{ "write-in-threads", write_in_threads },
	{ "child-in-same-memory", child_in_same_memory },
	{ "map-data", map_data },
	{ "leak", leak },
	{ "setuid", become_user },
	{ "end-leader", end_leader },
	{ "stop", stop },
	{ "exit", end },
};

/* "name HEX" takes bytes that no line could carry. */
static void set_name(const char *hex)
{
	char name[16] = "";

	for (size_t i = 0; i < sizeof(name) - 1 && hex[2 * i] && hex[2 * i + 1]; i++)
		name[i] = (char)strtol((char[]){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
	prctl(PR_SET_NAME, name);
}

static void run_command(const char *line)
{
	size_t length = strcspn(line, " ");
	char *rest;
	long first = strtol(line + length, &rest, 10), second = strtol(rest, NULL, 10);
	int known = strncmp(line, "name ", 5) == 0;

	if (known)
		set_name(line + 5);
	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++) {
		if (strlen(commands[i].name) == length &&
		    strncmp(line, commands[i].name, length) == 0) {
			commands[i].run(first, second);
			known = 1;
		}
	}
	errno = EINVAL;
	check(known, line);
	answer();
}

int main(int argc, char **argv)
{
	char line[128];

	for (int i = 1; i < argc; i++)
		run_command(argv[i]);
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		run_command(line);
	}
	return 0;
}
