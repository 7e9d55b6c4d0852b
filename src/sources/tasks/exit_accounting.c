#include "sources/tasks/exit_accounting.h"

/* The kernel rounds a parent's user and system accounts down to whole ticks. */
#define ROUNDING_NS ((int64_t)(2 * NS_PER_TICK))

/*
 * A process's clock, less its live threads' runtimes, is the time of those that
 * have ended. The clock before and after they were read gives bounds on it.
 */
static void account_for_threads(const struct task_rows *rows, const struct task *process,
				const struct thread_totals *totals, struct exit_account *account,
				bool is_new)
{
	uint64_t clock_after = totals->proven_clock_ns ?: process->sample.runtime_ns;

	if (!task_rows_are_live(rows) || !totals->runtime_ns) {
		account->ended_threads_at_most = UINT64_MAX;
		return;
	}
	if (is_new)
		account->ended_threads_at_most = process->row->newborn ? 0 : UINT64_MAX;
	process->row->lost_threads =
		process->sample.runtime_ns > totals->runtime_ns &&
		process->sample.runtime_ns - totals->runtime_ns > account->ended_threads_at_most;
	if (!totals->proven_clock_ns && (totals->runtime_ns != process->sample.runtime_ns ||
					 task_stat_field(process, STAT_THREADS) > 1))
		task_read_cpu_clock(process->row->id, &clock_after);
	account->ended_threads_at_most = clock_after - MIN(totals->runtime_ns, clock_after);
}

void exit_accounting_update(struct exit_accounting *accounting, const struct task *process,
			    const struct thread_totals *totals, bool is_new)
{
	const uint64_t *numbers = process->stat->record.numbers;
	uint64_t reaped =
		(numbers[STAT_REAPED_USER_TICKS] + numbers[STAT_REAPED_SYSTEM_TICKS]) * NS_PER_TICK;
	uint32_t slot = row_slot(&process->set->rows, process->row);
	struct exit_account *account;

	vec_grow(&accounting->accounts, slot + 1);
	account = &accounting->accounts.at[slot];
	if (is_new)
		*account = (struct exit_account){ .reaped = process->row->newborn ? 0 : reaped };
	account->unexplained += (int64_t)(reaped - account->reaped);
	account->reaped = reaped;
	account->parent = (pid_t)numbers[STAT_PPID];
	account_for_threads(accounting->rows, process, totals, account, is_new);
}

/* What a child that has gone was seen to use explains that much of what its parent has reaped. */
static void credit_parent(struct exit_accounting *accounting, const struct row *child)
{
	const struct rows *processes = &task_set(accounting->rows, ROWS_PROCESS)->rows;
	const struct exit_account *account = &accounting->accounts.at[row_slot(processes, child)];
	const struct row *parent = rows_find(processes, account->parent);
	uint64_t seen_ns = task_history(accounting->rows, ROWS_PROCESS, child)->runtime_ns;

	if (parent && seen_ns != UNKNOWN_RUNTIME)
		accounting->accounts.at[row_slot(processes, parent)].unexplained -=
			(int64_t)(account->reaped + seen_ns);
}

void exit_accounting_settle(struct exit_accounting *accounting)
{
	const struct snapshot *snapshot = accounting->rows->snapshot;
	const struct rows *processes = &snapshot->sets[ROWS_PROCESS].rows;

	vec_grow(&accounting->accounts, processes->slots.len);
	rows_for_each(row, processes) {
		if (!row->ended && !snapshot_has_visited(snapshot, row))
			credit_parent(accounting, row);
	}
	vec_for_each(slot, &processes->changed) {
		struct exit_account *account = &accounting->accounts.at[*slot];
		struct row *row = &processes->slots.at[*slot];

		if (row->ran && !row->ended && account->unexplained > ROUNDING_NS) {
			row->lost_children = true;
			account->unexplained = 0;
		}
	}
}

void exit_accounting_free(struct exit_accounting *accounting)
{
	vec_free(&accounting->accounts);
}
