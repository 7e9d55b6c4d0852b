#include "sources/tasks/exited.h"

/* An idle exited group stays so long, to be the same row when it has counts again. */
#define DORMANT_TICKS (60 * TICKS_PER_SECOND)

/* The processes of one name that no sample saw. */
struct exited_group {
	uint32_t slot;
	struct exit_record record; /* the parent is 0 unless they have the same */
	char *cgroup; /* may be NULL */
};

struct exit_pass {
	struct task_rows *rows;
	struct row_set *processes;
	const struct exit_cgroups *cgroups;
	bool missed_some;
	/* With these, each user or cgroup has exited groups of its own. */
	bool by_user;
	struct raw_column *by_cgroup;
	VEC(struct exited_group) groups;
	struct idmap group_by_slot;
	size_t seen;
	VEC(struct exit_key) done;
};

static void fill(struct task_rows *rows, struct row *row, const struct exit_record *record,
		 const char *cgroup)
{
	struct task_stat stat;

	task_stat_begin(&stat, record->comm, COMM_SIZE - 1, 'X');
	usage_to_stat(record->usage, (struct split){ 0 }, &stat);
	task_keep_times_rising(task_history(rows, ROWS_PROCESS, row), &stat);
	if (record->parent)
		record_set(&stat.record, STAT_PPID, record->parent);
	row->ended = true;
	task_events_fill(&rows->events,
			 &(struct task){ .set = &rows->snapshot->sets[ROWS_PROCESS],
					 .row = row,
					 .stat = &stat,
					 .sample.runtime_ns = record->usage.runtime_ns,
					 .uid = record->uid,
					 .last_cgroup = cgroup },
			 FILL_ALL);
}

static void finish_row(struct task_rows *rows, struct row *row, struct exit_record record,
		       const char *cgroup)
{
	const struct task_history *history = task_history(rows, ROWS_PROCESS, row);

	if (history->runtime_ns != UNKNOWN_RUNTIME)
		record.usage.runtime_ns = MAX(record.usage.runtime_ns, history->runtime_ns);
	task_rows_visit(rows, ROWS_PROCESS, row, now_ns());
	row->exits = 1;
	row->ran = !history->was_zombie;
	fill(rows, row, &record, cgroup);
}

static bool is_selected(const struct target *target, const struct exit_record *record,
			const char *cgroup)
{
	if (target->command)
		return record->ancestor &&
		       !child_is_inherited(target->children, (pid_t)record->ancestor);
	return !target->pids.len && (!target->by_user || record->uid == target->user) &&
	       target_has_cgroup(target, cgroup);
}

static void add_to_group(struct exit_pass *pass, const struct exit_key *key,
			 const struct exit_record *record, const char *cgroup, bool selected)
{
	struct task_rows *rows = pass->rows;
	AUTO_FREE char *identity =
		xasprintf("%d %u %s\n%.*s", selected, pass->by_user ? record->uid : 0,
			  pass->by_cgroup && cgroup ? cgroup : "", COMM_SIZE - 1, record->comm);
	struct row *row = task_rows_visit_exited_group(rows, identity);
	uint32_t slot = row_slot(&pass->processes->rows, row);
	struct exited_group *group;

	idmap_put(&rows->snapshot->exited_group_by_pid, key->pid, slot);
	if (!row->exits++) {
		row->selected = selected;
		idmap_put(&pass->group_by_slot, slot, pass->groups.len);
		vec_push(&pass->groups, (struct exited_group){ slot, *record, xstrdup(cgroup) });
		return;
	}
	group = &pass->groups.at[idmap_get(&pass->group_by_slot, slot)];
	usage_add(&group->record.usage, record->usage);
	group->record.parent = group->record.parent == record->parent ? record->parent : 0;
}

/* A process that is still exiting, or is a zombie, is left for a later sample. */
static void take_exit(void *context, const void *key_bytes, const void *value)
{
	const struct exit_key *key = key_bytes;
	const struct exit_record *record = value;
	struct exit_pass *pass = context;
	struct task_rows *rows = pass->rows;
	struct row *row = rows_find(&pass->processes->rows, key->pid);
	uint64_t birth = key->start_ns / NS_PER_TICK, clock_ns;
	AUTO_FREE char *cgroup = exit_cgroups_find(pass->cgroups, key);
	bool selected = is_selected(rows->snapshot->target, record, cgroup);
	/* What hidepid keeps from evtop in /proc, it does not take by other means. */
	bool is_hidden = pass->processes->rows.incomplete && record->uid != geteuid();
	bool is_wanted = (selected || pass->processes->everyone) && !is_hidden;
	bool is_listed = row && snapshot_has_visited(rows->snapshot, row);

	pass->seen++;
	if (row && row->birth == birth) {
		/* It may have been seen only as a zombie, which version 1 shows in the root. */
		pass->missed_some |=
			selected && !row->selected && rows->snapshot->target->cgroups.len;
		if (is_listed && cgroup && pass->by_cgroup &&
		    raw_column_wants(pass->by_cgroup, row))
			raw_column_set_text(pass->by_cgroup, row_slot(&pass->processes->rows, row),
					    cgroup);
		if (is_listed)
			return;
		finish_row(rows, row, *record, cgroup);
	} else if (is_wanted && task_is_newborn(rows, birth)) {
		if (!is_listed && task_read_cpu_clock(key->pid, &clock_ns))
			return;
		add_to_group(pass, key, record, cgroup, selected);
	} else {
		/* Another process has taken its pid, and with it the row. */
		pass->missed_some |= is_wanted && is_listed;
		pass->missed_some |= !cgroup && rows->snapshot->target->cgroups.len &&
				     task_is_newborn(rows, birth);
	}
	vec_push(&pass->done, *key);
}

/* Returns whether the map held them all. */
static bool take_exits(struct task_rows *rows, struct hook *hook, struct exit_pass *pass)
{
	struct map map = { -1, sizeof(struct exit_key), sizeof(struct exit_record) };
	bool is_whole;

	/* The kernel would go through every bucket, even of an empty map. */
	if (!__atomic_exchange_n(&hook->state->has_exits, 0, __ATOMIC_SEQ_CST))
		return !hook_overflowed(hook);
	map.fd = hook_map(hook, "by_process");
	is_whole = (map_for_each(map, take_exit, pass) == 0) & !hook_overflowed(hook);
	if (!is_whole || pass->seen > pass->done.len)
		hook->state->has_exits = 1;
	map_delete(map, pass->done.at, pass->done.len);
	exit_cgroups_forget(pass->cgroups, pass->done.at, pass->done.len);
	vec_for_each(group, &pass->groups) {
		fill(rows, &pass->processes->rows.slots.at[group->slot], &group->record,
		     group->cgroup);
		free(group->cgroup);
	}
	return is_whole;
}

static void read_exits(struct exited *exited, struct row_set *processes)
{
	struct task_rows *rows = exited->rows;
	struct exit_pass pass = { rows, processes, &exited->cgroups,
				  .by_cgroup = row_set_find_property(processes, "cgroup") };
	bool is_whole;

	raw_columns_for_each(column, processes, rows->events.source)
		pass.by_user |= column->spec->part == PART_UID || column->spec->part == PART_USER;
	is_whole = take_exits(rows, &exited->hook, &pass);
	/* It would keep the cgroups of the processes that were left out. */
	if (!is_whole)
		exit_cgroups_keep(&exited->cgroups, false);
	processes->rows.lists_ended = is_whole && !pass.missed_some;
	raw_columns_for_each(column, processes, rows->events.source) {
		if (is_whole || column->spec->type != EVENT_COUNTER)
			continue;
		raw_column_set_note(column, OVERFLOW_NOTE);
		vec_for_each(group, &pass.groups)
			raw_column_mark(column, group->slot, MARK_PARTIAL);
	}
	vec_free(&pass.groups);
	idmap_free(&pass.group_by_slot);
	vec_free(&pass.done);
}

static void keep_dormant_groups(const struct task_rows *rows, struct row_set *processes)
{
	rows_for_each(row, &processes->rows) {
		if (!row_is_exited_group(row) || snapshot_has_visited(rows->snapshot, row) ||
		    rows->uptime_ticks - row->birth > DORMANT_TICKS)
			continue;
		snapshot_set_time(rows->snapshot, row, rows->snapshot->time_ns);
		raw_columns_for_each(column, processes, rows->events.source)
			raw_column_set_unknown(column, row_slot(&processes->rows, row),
					       UNKNOWN_INAPPLICABLE);
	}
}

void exited_read(struct exited *exited)
{
	struct row_set *processes = task_set(exited->rows, ROWS_PROCESS);

	processes->rows.lists_ended = false;
	if (exited->hook.state)
		read_exits(exited, processes);
	else
		unaccounted_read(&exited->unaccounted, exited->rows);
	keep_dormant_groups(exited->rows, processes);
}

void exited_begin(struct exited *exited)
{
	struct snapshot *snapshot = exited->rows->snapshot;
	struct row_set *processes = &snapshot->sets[ROWS_PROCESS];
	bool counts = false;

	vec_for_each(column, &processes->columns)
		counts |= event_is_of_interval((*column)->event);
	if (hook_keep(&exited->hook, counts) && snapshot->target->command)
		exited->hook.state->reaper = getpid();
	exit_cgroups_keep(&exited->cgroups,
			  exited->hook.state && (snapshot->target->cgroups.len ||
						 row_set_find_property(processes, "cgroup")));

	idmap_free(&snapshot->exited_group_by_pid);
	/* One that ended in the last interval is still listed as changed. */
	vec_for_each(slot, &processes->rows.changed) {
		struct row *row = &processes->rows.slots.at[*slot];

		if (row->ended && !row_is_exited_group(row))
			row_set_remove(processes, row);
	}
	unaccounted_begin(&exited->unaccounted, exited->rows, !exited->hook.state);
}
