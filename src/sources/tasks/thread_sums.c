#include "sources/tasks/thread_sums.h"

struct term {
	uint32_t tid;
	struct usage usage;
	struct io_bytes io;
};

struct thread_sum {
	uint32_t pid;
	uint64_t start_ns, ended_threads_ns;
	struct term *terms; /* in the order of their tids */
	size_t count;
	struct term total;
};

static struct term term_of(const struct thread_record *thread)
{
	return (struct term){ thread->tid, thread->usage, thread->io };
}

/* The differences can wrap, but the total cannot. */
static void replace_term(struct thread_sum *sum, struct term *term, struct term now)
{
	usage_add(&sum->total.usage, (struct usage){
					     now.usage.runtime_ns - term->usage.runtime_ns,
					     now.usage.user_ns - term->usage.user_ns,
					     now.usage.system_ns - term->usage.system_ns,
					     now.usage.minor_faults - term->usage.minor_faults,
					     now.usage.major_faults - term->usage.major_faults,
				     });
	io_add(&sum->total.io,
	       (struct io_bytes){ now.io.read - term->io.read, now.io.written - term->io.written });
	*term = now;
}

static int compare_terms(const void *first, const void *second)
{
	return COMPARE(((const struct term *)first)->tid, ((const struct term *)second)->tid);
}

void thread_sums_keep(struct thread_sums *sums, const struct task_sample *sample)
{
	struct thread_sum sum = { sample->task->pid, sample->task->start_ns,
				  sample->task->ended_threads_ns, .count = sample->thread_count };

	thread_sums_forget(sums, sample->path.pid);
	if (sum.count == 1)
		return;
	sum.terms = xcalloc(sum.count, sizeof(*sum.terms));
	for (size_t i = 0; i < sum.count; i++)
		replace_term(&sum, &sum.terms[i], term_of(&sample->threads[i]));
	qsort(sum.terms, sum.count, sizeof(*sum.terms), compare_terms);
	idmap_put(&sums->index_by_pid, sum.pid, sums->processes.len);
	vec_push(&sums->processes, sum);
}

bool thread_sums_add_up(struct thread_sums *sums, struct task_sample *sample)
{
	uint32_t index = idmap_get(&sums->index_by_pid, sample->path.pid);
	struct thread_sum *sum = index == NO_INDEX ? NULL : &sums->processes.at[index];

	if (!sum || sum->start_ns != sample->task->start_ns ||
	    sum->count != sample->task->threads ||
	    sum->ended_threads_ns != sample->task->ended_threads_ns)
		return false;
	for (size_t i = 0; i < sample->thread_count; i++) {
		struct term now = term_of(&sample->threads[i]);
		struct term *term =
			bsearch(&now, sum->terms, sum->count, sizeof(now), compare_terms);

		if (!term)
			return false;
		replace_term(sum, term, now);
	}
	sample->usage = sample->process->ended_threads;
	sample->io = sample->process->ended_io;
	usage_add(&sample->usage, sum->total.usage);
	io_add(&sample->io, sum->total.io);
	return true;
}

void thread_sums_forget(struct thread_sums *sums, pid_t pid)
{
	uint32_t index = idmap_get(&sums->index_by_pid, pid);

	if (index == NO_INDEX)
		return;
	free(sums->processes.at[index].terms);
	idmap_remove(&sums->index_by_pid, pid);
	vec_swap_remove(&sums->processes, index);
	if (index < sums->processes.len)
		idmap_put(&sums->index_by_pid, sums->processes.at[index].pid, index);
}

void thread_sums_free(struct thread_sums *sums)
{
	vec_for_each(sum, &sums->processes)
		free(sum->terms);
	vec_free(&sums->processes);
	idmap_free(&sums->index_by_pid);
}
