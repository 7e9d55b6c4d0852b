/*
 * Finds new processes. The kernel gives pids out in order, so where it says which was the last,
 * trying the few since the last scan is cheaper than listing /proc.
 */
#include "sources/tasks/find.h"

/* Past this, listing is cheaper than trying each pid. */
#define MAX_PROBES 4096
/* A pid chosen by hand, as in a restored checkpoint, does not move the last pid. */
#define LIST_EVERY_NS (30 * NS_PER_SECOND)

struct new_pids {
	struct task_finder finder;
	bool has_last_pid; /* loadavg is the kernel's own, and of evtop's pid namespace */
	pid_list pids; /* they can include known processes, threads' ids and unused ones */
	uint64_t last_pids[2]; /* the kernel's last pid at the two scans before, latest first */
	uint64_t listed_ns;
};

static uint64_t read_last_pid(struct new_pids *new, struct task_search *search)
{
	struct record record;

	if (!new->has_last_pid)
		return 0;
	task_reader_loadavg(search->reader, &record);
	search->machine_threads =
		record.valid & FIELD(LOADAVG_THREADS) ? record.numbers[LOADAVG_THREADS] : 0;
	return record.valid & FIELD(LOADAVG_LAST_PID) ? record.numbers[LOADAVG_LAST_PID] : 0;
}

/* A log must miss no process, even for the while that LIST_EVERY_NS allows. */
static bool must_list(const struct task_search *search)
{
	return search->reads_everything ||
	       (search->reads_all_levels && search->method == SCAN_BY_CLOCKS &&
		!follows_only_command(search->snapshot));
}

static void choose_pids(struct new_pids *new, struct task_search *search)
{
	/* A fork takes its pid before the process appears, so each pid is tried twice. */
	uint64_t from = new->last_pids[1], previous = new->last_pids[0];
	uint64_t to = read_last_pid(new, search), now = now_ns();

	new->last_pids[1] = previous ?: to;
	new->last_pids[0] = to;
	/* The hook sees each process that runs, whatever its pid. */
	if (search->method == SCAN_BY_HOOK)
		new->listed_ns = now;
	if (must_list(search) || !from || previous < from || to < previous ||
	    to - from > MAX_PROBES || now - new->listed_ns > LIST_EVERY_NS) {
		new->listed_ns = now;
		search->error = task_list(&new->pids, search->reader->kept.proc, ".");
		return;
	}
	new->pids.len = 0;
	for (uint64_t pid = from + 1; pid <= to; pid++)
		vec_push(&new->pids, (pid_t)pid);
}

static bool find_new(struct task_finder *finder, struct task_search *search)
{
	const struct snapshot *snapshot = search->snapshot;
	struct new_pids *new = (struct new_pids *)finder;
	uint32_t guess = 0;

	choose_pids(new, search);
	/* The command has not begun, so it has no descendants to look for. */
	if (snapshot->number == 1 && follows_only_command(snapshot))
		return true;
	vec_for_each(pid, &new->pids) {
		if (!rows_find_in_turn(&snapshot->sets[ROWS_PROCESS].rows, *pid, &guess))
			task_search_try_pid(search, *pid);
	}
	return true;
}

static void release(struct task_finder *finder)
{
	struct new_pids *new = (struct new_pids *)finder;

	vec_free(&new->pids);
}

struct task_finder *new_pids_finder_new(const struct host *host)
{
	struct new_pids *new = NEW(struct new_pids);

	new->finder = (struct task_finder){ find_new, release };
	new->has_last_pid = host->is_live && !host_is_overmounted(host, "/proc/loadavg");
	return &new->finder;
}
