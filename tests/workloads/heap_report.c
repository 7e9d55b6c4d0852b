/*
 * For LD_PRELOAD: tells whoever opens the FIFO that HEAP_REPORT names how many
 * KiB of malloc's heap are in use. From outside, free blocks look the same.
 */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *report(void *path)
{
	int fd;

	while ((fd = open(path, O_WRONLY | O_CLOEXEC)) >= 0) {
		dprintf(fd, "%zu\n", mallinfo2().uordblks >> 10);
		close(fd);
	}
	return NULL;
}

/* The thread blocks all signals, so that they go where the program expects them. */
static __attribute__((constructor)) void start(void)
{
	sigset_t all, old;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (pthread_create(&thread, NULL, report, getenv("HEAP_REPORT")) != 0)
		abort();
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}
