/*
 * Finds processes with BPF, which gives at once what /proc has in a file for each task. It visits
 * all tasks, or only those that a hook has seen run, or leaves them to the finders after it:
 * whichever costs least on this machine at this time.
 */
#include "sources/tasks/scan_costs.h"
#include "sources/tasks/task_runs.h"

struct task_iter {
	struct task_finder finder;
	struct hook hook;
	struct run_follower follower;
	struct scan_costs costs;
};

/* With `clocks_suffice`, a process that has not run may get only its clock. */
static bool run(struct task_iter *iter, struct task_pass *pass, bool clocks_suffice)
{
	bool is_whole;

	iter->hook.state->skip_idle = clocks_suffice;
	is_whole = task_pass_read(pass, iter->hook.skeleton.link);
	iter->hook.state->skip_idle = false;
	task_pass_end(pass);
	return is_whole;
}

bool iterator_finder_rerun(struct task_finder *finder, task_visitor *visit, void *context)
{
	struct task_iter *iter = (struct task_iter *)finder;

	return iter->hook.state &&
	       run(iter, &(struct task_pass){ iter->hook.host, visit, context }, false);
}

static enum scan_method choose_method(struct task_iter *iter, const struct task_search *search)
{
	const struct snapshot *snapshot = search->snapshot;
	enum scan_method method;

	/* What hidepid keeps from evtop in /proc, it does not take by other means. */
	if (follows_only_command(snapshot) || snapshot->sets[ROWS_PROCESS].rows.incomplete ||
	    !hook_keep(&iter->hook, true))
		return SCAN_BY_CLOCKS;
	if (search->reads_all_levels)
		return SCAN_BY_ITERATOR;
	scan_costs_update(&iter->costs, search);
	method =
		search->forced_method ?: scan_costs_cheapest(&iter->costs, search, &iter->follower);
	return method == SCAN_BY_CLOCKS && search->reads_everything ? SCAN_BY_ITERATOR : method;
}

static bool find(struct task_finder *finder, struct task_search *search)
{
	struct task_iter *iter = (struct task_iter *)finder;
	struct task_pass pass = { iter->hook.host, search->visit, search->context,
				  .runnable = &search->runnable };
	enum scan_method method = choose_method(iter, search);
	bool was_following = iter->follower.shared;
	bool follows = run_follower_keep(&iter->follower, method == SCAN_BY_HOOK);
	bool needs_all = search->reads_everything || search->reads_all_levels;

	if (method == SCAN_BY_CLOCKS)
		return false;
	if (follows && was_following && !needs_all &&
	    run_follower_find(&iter->follower, search, iter->hook.skeleton.program)) {
		search->method = SCAN_BY_HOOK;
		return false;
	}
	if (follows)
		run_follower_begin(&iter->follower, &pass);
	if (run(iter, &pass, !needs_all && !follows))
		search->method = SCAN_BY_ITERATOR;
	else
		run_follower_keep(&iter->follower, false);
	return false;
}

static void rest(struct task_finder *finder)
{
	run_follower_keep(&((struct task_iter *)finder)->follower, false);
}

static void release(struct task_finder *finder)
{
	struct task_iter *iter = (struct task_iter *)finder;

	run_follower_free(&iter->follower);
	hook_free(&iter->hook);
}

struct task_finder *iterator_finder_new(const struct host *host)
{
	struct task_iter *iter = NEW(struct task_iter);

	iter->finder = (struct task_finder){ find, release, rest };
	iter->hook = (struct hook){ host, PROGRAM_TASK_ITER };
	iter->follower.hook = (struct hook){ host, PROGRAM_TASK_RUNS };
	return &iter->finder;
}
