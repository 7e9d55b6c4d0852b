#include "sources/tasks/task_runs.h"

#include <sys/mman.h>

static void detach(struct run_follower *follower)
{
	if (follower->shared) {
		munmap(follower->shared, sizeof(*follower->shared));
		close_indirect(&follower->link);
	}
	follower->shared = NULL;
	thread_sums_free(&follower->sums);
	vec_free(&follower->suspects);
	hook_keep(&follower->hook, false);
}

bool run_follower_keep(struct run_follower *follower, bool wanted)
{
	if (wanted && !follower->shared && hook_keep(&follower->hook, true)) {
		follower->shared = hook_share(&follower->hook, "runs", sizeof(*follower->shared));
		if (follower->shared)
			follower->link =
				iterator_link_to_thread(follower->hook.skeleton.program, getpid());
	}
	if (!wanted || !follower->shared || follower->link < 0)
		detach(follower);
	return follower->shared;
}

void run_follower_free(struct run_follower *follower)
{
	detach(follower);
	hook_free(&follower->hook);
}

/* Empties the hook's table. Returns whether it had room for all. */
static bool take_runs(struct run_follower *follower)
{
	array_for_each(slot, follower->shared->ran) {
		if (__atomic_load_n(slot, __ATOMIC_RELAXED))
			vec_push(&follower->suspects,
				 __atomic_exchange_n(slot, 0, __ATOMIC_SEQ_CST));
	}
	return !__atomic_exchange_n(&follower->shared->has_overflowed, 0, __ATOMIC_SEQ_CST);
}

static void join(struct run_follower *follower, struct task_pass *pass)
{
	pass->sums = &follower->sums;
	pass->unsettled = &follower->suspects;
}

void run_follower_begin(struct run_follower *follower, struct task_pass *pass)
{
	take_runs(follower);
	follower->suspects.len = 0;
	thread_sums_free(&follower->sums);
	join(follower, pass);
}

static int compare_ids(const void *first, const void *second)
{
	return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

static struct row *row_of(const struct task_search *search, pid_t pid)
{
	return rows_find(&search->snapshot->sets[ROWS_PROCESS].rows, pid);
}

/*
 * Lists the processes of these tasks, and the threads to ask for: they and their leaders, if the
 * process was followed. None of those is followed any longer, until it has been read again.
 */
static void list_suspects(const struct task_search *search, const task_ids *ids, pid_list *pids,
			  pid_list *tids)
{
	bool was_followed = false;

	vec_for_each(id, ids) {
		pid_t pid = task_path_of(*id).pid, tid = task_path_of(*id).tid;

		if (id == ids->at || pid != task_path_of(id[-1]).pid) {
			struct row *row = row_of(search, pid);

			vec_push(pids, pid);
			was_followed = row && row->is_followed;
			if (was_followed) {
				row->is_followed = false;
				vec_push(tids, pid);
			}
		}
		if (was_followed && tid != pid && (id == ids->at || *id != id[-1]))
			vec_push(tids, tid);
	}
}

static void read_threads(struct run_follower *follower, const struct task_search *search,
			 const pid_list *tids)
{
	struct task_pass pass = { search->reader->host, search->visit, search->context,
				  .is_partial = true };
	bool is_whole = true;

	join(follower, &pass);
	for (size_t first = 0; is_whole && first < tids->len; first += MAX_ASKED) {
		for (size_t i = 0; i < MAX_ASKED; i++)
			follower->shared->asked[i] =
				first + i < tids->len ? tids->at[first + i] : 0;
		is_whole = task_pass_read(&pass, follower->link);
	}
	/* A process that lacks a thread that ran must not be added up. */
	if (!is_whole)
		pass.leaders.len = 0;
	task_pass_end(&pass);
}

/* It is new, or has ended, or its threads have come or gone. */
static void read_whole_process(struct run_follower *follower, const struct task_search *search,
			       int iterator, pid_t pid)
{
	struct task_pass pass = { search->reader->host, search->visit, search->context };
	AUTO_CLOSE int link = -1;
	uint64_t clock_ns;

	thread_sums_forget(&follower->sums, pid);
	if (!task_read_cpu_clock(pid, &clock_ns))
		return;
	link = iterator_link_to_process(iterator, pid);
	join(follower, &pass);
	task_pass_read(&pass, link);
	task_pass_end(&pass);
	if (!row_of(search, pid))
		task_search_try_pid(search, pid);
}

bool run_follower_find(struct run_follower *follower, struct task_search *search, int iterator)
{
	uint64_t time_ns = task_sample_now();
	pid_list pids = { 0 }, tids = { 0 };

	if (!take_runs(follower))
		return false;
	if (follower->suspects.len)
		qsort(follower->suspects.at, follower->suspects.len, sizeof(uint64_t), compare_ids);
	list_suspects(search, &follower->suspects, &pids, &tids);
	follower->suspects.len = 0;

	read_threads(follower, search, &tids);
	vec_for_each(pid, &pids) {
		const struct row *row = row_of(search, *pid);

		if (!row || !snapshot_has_visited(search->snapshot, row))
			read_whole_process(follower, search, iterator, *pid);
	}
	search->keep_followed(search->context, time_ns);
	vec_free(&pids);
	vec_free(&tids);
	return true;
}
