#include "base/blocking_thread.h"

#include "base/clock.h"
#include "base/thread.h"

struct blocking_thread {
	blocking_thread_fn *body;
	void *argument;
	pthread_t thread;

	pthread_mutex_t lock;
	uint64_t entered_ns; /* 0 outside a call */
	bool is_left_behind, has_ended, is_unowned;
};

static void *run(void *argument)
{
	struct blocking_thread *thread = argument;
	bool is_unowned;

	thread->body(thread, thread->argument);
	pthread_mutex_lock(&thread->lock);
	thread->has_ended = true;
	is_unowned = thread->is_unowned;
	pthread_mutex_unlock(&thread->lock);
	if (is_unowned)
		free(thread);
	return NULL;
}

struct blocking_thread *blocking_thread_start(blocking_thread_fn *body, void *argument)
{
	struct blocking_thread *thread = NEW(struct blocking_thread);

	*thread = (struct blocking_thread){ body, argument, .lock = PTHREAD_MUTEX_INITIALIZER };
	if (thread_start(&thread->thread, run, thread) == 0)
		return thread;
	free(thread);
	return NULL;
}

void blocking_thread_free(struct blocking_thread *thread)
{
	bool is_unowned;

	if (!thread)
		return;
	pthread_mutex_lock(&thread->lock);
	is_unowned = thread->is_unowned = thread->is_left_behind && !thread->has_ended;
	if (is_unowned)
		pthread_detach(thread->thread);
	pthread_mutex_unlock(&thread->lock);
	if (is_unowned)
		return;
	pthread_join(thread->thread, NULL);
	free(thread);
}

void blocking_thread_enter(struct blocking_thread *thread)
{
	pthread_mutex_lock(&thread->lock);
	thread->entered_ns = now_ns();
	pthread_mutex_unlock(&thread->lock);
}

bool blocking_thread_leave(struct blocking_thread *thread)
{
	bool goes_on;

	pthread_mutex_lock(&thread->lock);
	thread->entered_ns = 0;
	goes_on = !thread->is_left_behind;
	pthread_mutex_unlock(&thread->lock);
	return goes_on;
}

bool blocking_thread_give_up(struct blocking_thread *thread, uint64_t patience_ns)
{
	bool is_stuck;

	pthread_mutex_lock(&thread->lock);
	is_stuck = thread->entered_ns && now_ns() - thread->entered_ns >= patience_ns;
	thread->is_left_behind |= is_stuck;
	pthread_mutex_unlock(&thread->lock);
	return is_stuck;
}

bool blocking_thread_has_ended(struct blocking_thread *thread)
{
	bool has_ended;

	pthread_mutex_lock(&thread->lock);
	has_ended = thread->has_ended;
	pthread_mutex_unlock(&thread->lock);
	return has_ended;
}
