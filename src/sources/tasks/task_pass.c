#include "sources/tasks/task_pass.h"

#include "sources/bpf/calls.h"

#include <errno.h>

/* The tasks in a chunk share a time, so it must not take long to fill. */
#define CHUNK_SIZE (8 << 10)

struct waiting_leader {
	struct thread_record leader;
	struct process_record process;
	uint64_t time_ns;
};

/* If a thread came or went during the pass, their sum could miss one or have it twice. */
static bool is_consistent(const struct task_sample *sample)
{
	for (size_t i = 0; i < sample->thread_count; i++) {
		const struct thread_record *thread = &sample->threads[i];

		if (thread->threads != sample->task->threads ||
		    thread->ended_threads_ns != sample->process->ended_threads.runtime_ns)
			return false;
	}
	return sample->thread_count;
}

static bool add_up(const struct task_pass *pass, struct task_sample *sample)
{
	if (!is_consistent(sample))
		return false;
	if (!task_sample_has_all_threads(sample))
		return pass->is_partial && thread_sums_add_up(pass->sums, sample);
	task_sample_add_up(sample);
	if (pass->sums)
		thread_sums_keep(pass->sums, sample);
	return true;
}

/* Where only /proc can give the right answer, the sample has none of the iterator's numbers. */
static void visit_process(const struct task_pass *pass, const struct waiting_leader *waiting,
			  const struct thread_record *threads, size_t count)
{
	struct task_sample sample = {
		{ (pid_t)waiting->leader.pid }, waiting->time_ns,   .task = &waiting->leader,
		.process = &waiting->process,	.threads = threads, .thread_count = count
	};
	char state = task_state_letter(sample.task->state);
	bool lacks_leader = state == 'X' || (state == 'Z' && sample.task->threads > 1);
	bool adds_up = add_up(pass, &sample);

	if (!adds_up && pass->is_partial)
		return;
	if (adds_up && !lacks_leader)
		sample.runtime_ns = sample.usage.runtime_ns;
	else if (!task_sample_by_clock(&sample, pass->host, sample.path.pid))
		return;
	sample.is_followed = adds_up && pass->unsettled;
	pass->visit(pass->context, &sample);
}

/* One that is running can go on doing so, and a zombie can be reaped. */
static bool is_unsettled(const struct thread_record *thread)
{
	return thread->is_on_cpu || strchr("RZX", task_state_letter(thread->state));
}

/* Usually a process's threads come one after another, and it need not wait. */
static void take_thread(struct task_pass *pass, const struct thread_record *thread,
			const struct process_record *process, uint64_t time_ns)
{
	if (pass->unsettled && is_unsettled(thread))
		vec_push(pass->unsettled, TASK_ID(thread->pid, thread->tid));
	if (pass->runnable && !thread->state)
		vec_push(pass->runnable, TASK_ID(thread->pid, thread->tid));
	if (!pass->together || vec_last(&pass->threads)->pid != thread->pid)
		pass->together = 0;
	pass->together++;
	vec_push(&pass->threads, *thread);
	if (process)
		vec_push(&pass->leaders, (struct waiting_leader){ *thread, *process, time_ns });
	if (pass->together != thread->threads || !pass->leaders.len ||
	    vec_last(&pass->leaders)->leader.pid != thread->pid)
		return;
	pass->threads.len -= pass->together;
	pass->leaders.len--;
	visit_process(pass, &pass->leaders.at[pass->leaders.len],
		      &pass->threads.at[pass->threads.len], pass->together);
	pass->together = 0;
}

/* Returns how many bytes were whole records. */
static size_t take_records(struct task_pass *pass, const char *bytes, size_t length)
{
	uint64_t time_ns = now_ns();
	size_t at = 0;

	while (length - at >= sizeof(struct idle_record)) {
		const struct idle_record *head = (const void *)&bytes[at];
		const struct thread_record *thread = (const void *)head;
		bool is_leader = head->pid == head->tid;
		size_t size = sizeof(*thread) + (is_leader ? sizeof(struct process_record) : 0);

		if (!head->tid) {
			pass->visit(pass->context, &(struct task_sample){ { (pid_t)head->pid },
									  time_ns,
									  head->runtime_ns });
			at += sizeof(*head);
			continue;
		}
		if (length - at < size)
			break;
		take_thread(pass, thread, is_leader ? (const void *)(thread + 1) : NULL, time_ns);
		at += size;
	}
	return at;
}

bool task_pass_read(struct task_pass *pass, int link)
{
	AUTO_CLOSE int iterator = link < 0 ? -1 : iterator_open(link);
	_Alignas(struct thread_record) char chunk[CHUNK_SIZE];
	size_t held = 0;
	ssize_t got;

	if (iterator < 0)
		return false;
	while ((got = TEMP_FAILURE_RETRY(read(iterator, chunk + held, CHUNK_SIZE - held))) > 0) {
		size_t taken = take_records(pass, chunk, held + got);

		held = held + got - taken;
		memmove(chunk, chunk + taken, held);
	}
	return got == 0;
}

static int compare_threads(const void *first, const void *second)
{
	const struct thread_record *a = first, *b = second;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

/* The leaders have come in the order of their ids. */
void task_pass_end(struct task_pass *pass)
{
	const struct thread_record *threads = pass->threads.at;
	size_t next = 0;

	if (pass->threads.len)
		qsort(pass->threads.at, pass->threads.len, sizeof(*threads), compare_threads);
	vec_for_each(waiting, &pass->leaders) {
		size_t first;

		while (next < pass->threads.len && threads[next].pid < waiting->leader.pid)
			next++;
		for (first = next;
		     next < pass->threads.len && threads[next].pid == waiting->leader.pid;)
			next++;
		visit_process(pass, waiting, &threads[first], next - first);
	}
	vec_free(&pass->threads);
	vec_free(&pass->leaders);
}
