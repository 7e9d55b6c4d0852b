#include "base/worker.h"

#include "base/thread.h"

#include <errno.h>
#include <semaphore.h>
#include <sys/eventfd.h>

struct worker {
	void (*job)(void *argument);
	void *argument;
	pthread_t thread;
	sem_t started, ended;
	int fd;
	bool busy, quitting;
};

static void *work(void *argument)
{
	struct worker *worker = argument;

	for (;;) {
		TEMP_FAILURE_RETRY(sem_wait(&worker->started));
		if (worker->quitting)
			return NULL;
		worker->job(worker->argument);
		sem_post(&worker->ended);
		eventfd_write(worker->fd, 1);
	}
}

struct worker *worker_new(void (*job)(void *argument), void *argument, struct error *error)
{
	struct worker *worker = NEW(struct worker);
	int failure;

	worker->job = job;
	worker->argument = argument;
	sem_init(&worker->started, 0, 0);
	sem_init(&worker->ended, 0, 0);
	worker->fd = eventfd(0, EFD_CLOEXEC);
	failure = worker->fd < 0 ? errno : thread_start(&worker->thread, work, worker);
	if (!failure)
		return worker;

	error_set(error, "cannot start a thread: %s", strerror(failure));
	close_indirect(&worker->fd);
	free(worker);
	return NULL;
}

void worker_free(struct worker *worker)
{
	worker->quitting = true;
	sem_post(&worker->started);
	pthread_join(worker->thread, NULL);
	close(worker->fd);
	free(worker);
}

void worker_start(struct worker *worker)
{
	worker->busy = true;
	sem_post(&worker->started);
}

bool worker_is_busy(const struct worker *worker)
{
	return worker->busy;
}

int worker_fd(const struct worker *worker)
{
	return worker->fd;
}

void worker_finish(struct worker *worker)
{
	eventfd_t ignored;

	TEMP_FAILURE_RETRY(eventfd_read(worker->fd, &ignored));
	TEMP_FAILURE_RETRY(sem_wait(&worker->ended));
	worker->busy = false;
}
