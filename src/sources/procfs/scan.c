#include "sources/procfs/scan.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

struct task_memo *scan_memo(struct scan *scan, enum row_kind kind, const struct row *row)
{
	return &scan->memos[kind].at[row_slot(&scan->snapshot->sheets[kind].rows, row)];
}

bool scan_is_newborn(const struct scan *scan, uint64_t birth)
{
	/* One tick of slack, for a fork that was under way during the last scan. */
	return scan->previous_uptime_ticks && birth + 1 >= scan->previous_uptime_ticks;
}

static void forget(struct scan *scan, enum row_kind kind, const struct row *row)
{
	vec_grow(&scan->memos[kind], scan->snapshot->sheets[kind].rows.slots.len);
	*scan_memo(scan, kind, row) = (struct task_memo){ 0 };
}

struct row *scan_visit_stand_in(struct scan *scan, const char *identity)
{
	struct row *row =
		snapshot_visit(scan->snapshot, ROWS_PROCESS, id_of_text(identity) | STAND_IN);

	forget(scan, ROWS_PROCESS, row);
	row->ended = row->newborn = true;
	row->birth = scan->uptime_ticks;
	return row;
}

/* The kernel does this too, but only for the times that it has shown in /proc. */
void scan_keep_rising(struct task_memo *memo, struct task_stat *stat)
{
	uint64_t *user = &stat->record.numbers[STAT_USER_TICKS],
		 *system = &stat->record.numbers[STAT_SYSTEM_TICKS];
	uint64_t total = MAX(*user + *system, memo->user_ticks + memo->system_ticks);

	*system = memo->system_ticks =
		MIN(MAX(*system, memo->system_ticks), total - memo->user_ticks);
	*user = memo->user_ticks = total - *system;
}

struct row *scan_add_row(struct scan *scan, enum row_kind kind, pid_t id,
			 const struct task_stat *stat, uint64_t time_ns)
{
	struct sheet *sheet = &scan->snapshot->sheets[kind];
	struct row *row = rows_find(&sheet->rows, id);
	uint64_t birth = stat->record.numbers[STAT_START_TICKS];
	bool seen_before = row && row->birth == birth;

	if (row)
		sheet_remove_row(sheet, row);
	row = sheet_add_row(sheet, id);
	forget(scan, kind, row);
	snapshot_touch(scan->snapshot, row, time_ns);
	row->birth = birth;
	row->newborn = !seen_before && scan_is_newborn(scan, birth);
	row->ran = row->newborn || stat->state[0] == 'R';
	return row;
}

int scan_open_process(const struct scan *scan, uint64_t pid)
{
	char name[sizeof("18446744073709551615")];

	snprintf(name, sizeof(name), "%" PRIu64, pid);
	return openat(scan->proc, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

enum value_state scan_read_stat(struct scan *scan, uint64_t pid, const char *prefix,
				const struct sighting *seen, int *directory, struct task_stat *stat)
{
	if (!seen || scan->needs_files) {
		*directory = scan_open_process(scan, pid);
		if (*directory < 0)
			return state_from_errno(errno == ENOENT ? ESRCH : errno);
	}
	if (!seen)
		return task_read_stat(stat, &scan->files.contents, *directory, prefix);
	sighting_stat(seen, stat);
	return KNOWN;
}

uint64_t scan_time_ns(const struct sighting *seen)
{
	return seen ? seen->time_ns : roundup(now_ns(), 1000);
}

static void age(struct scan *scan, enum row_kind kind, struct row *row)
{
	struct sheet *sheet = &scan->snapshot->sheets[kind];
	struct task_memo *memo = scan_memo(scan, kind, row);

	row->stale = true;
	if (memo->aged)
		return;
	memo->aged = true;
	tracks_for_each(track, sheet, &scan->source) {
		if (task_event_drifts(track->spec))
			track->readings.at[row_slot(&sheet->rows, row)].marks |= MARK_OLD;
	}
}

void scan_read_levels(struct scan *scan, enum row_kind kind, struct row *row,
		      const struct sighting *seen)
{
	const struct rows *processes = &scan->snapshot->sheets[ROWS_PROCESS].rows;
	uint64_t pid = kind == ROWS_THREAD ? processes->slots.at[row->parent].id : row->id;
	AUTO_CLOSE int directory = -1;
	char prefix[TASK_PREFIX_SIZE] = "";
	struct task_stat stat = { 0 };

	if (kind == ROWS_THREAD)
		task_thread_prefix(prefix, (pid_t)row->id);
	if (scan_read_stat(scan, pid, prefix, seen, &directory, &stat) != KNOWN ||
	    stat.record.numbers[STAT_START_TICKS] != row->birth) {
		age(scan, kind, row);
		return;
	}
	task_files_fill(&scan->files,
			&(struct task){ .sheet = &scan->snapshot->sheets[kind],
					.row = row,
					.directory = directory,
					.prefix = prefix,
					.stat = &stat },
			true);
	scan_memo(scan, kind, row)->aged = false;
}

void scan_sleeper(struct scan *scan, enum row_kind kind, struct row *row,
		  const struct sighting *seen)
{
	const struct snapshot *snapshot = scan->snapshot;
	const struct sheet *sheet = &snapshot->sheets[kind];
	const struct rota *rota = &scan->rotas[kind];

	if (!scan->drifts[kind] || !(row->selected || sheet->everyone))
		return;
	if (!snapshot->for_screen || snapshot->plan->needs_every_level || row->shown ||
	    row_slot(&sheet->rows, row) - rota->from < rota->count)
		scan_read_levels(scan, kind, row, seen);
	else
		age(scan, kind, row);
}
