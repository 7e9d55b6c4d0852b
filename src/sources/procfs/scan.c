#include "sources/procfs/scan.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

struct task_memo *scan_memo(struct scan *scan, enum row_kind kind, const struct row *row)
{
	return &scan->memos[kind].at[row_slot(&scan->snapshot->sheets[kind].rows, row)];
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
	vec_grow(&scan->memos[kind], sheet->rows.slots.len);
	*scan_memo(scan, kind, row) = (struct task_memo){ 0 };
	snapshot_touch(scan->snapshot, row, time_ns);
	row->birth = birth;
	/* One tick of slack, for a fork that was under way during the last scan. */
	row->newborn = !seen_before && scan->previous_uptime_ticks &&
		       birth + 1 >= scan->previous_uptime_ticks;
	row->ran = row->newborn || stat->state[0] == 'R';
	return row;
}

int scan_open_process(const struct scan *scan, uint64_t pid)
{
	char name[sizeof("18446744073709551615")];

	snprintf(name, sizeof(name), "%" PRIu64, pid);
	return openat(scan->proc, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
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

void scan_read_levels(struct scan *scan, enum row_kind kind, struct row *row)
{
	const struct rows *processes = &scan->snapshot->sheets[ROWS_PROCESS].rows;
	AUTO_CLOSE int directory = scan_open_process(
		scan, kind == ROWS_THREAD ? processes->slots.at[row->parent].id : row->id);
	char prefix[TASK_PREFIX_SIZE] = "";
	struct task_stat stat;

	if (kind == ROWS_THREAD)
		task_thread_prefix(prefix, (pid_t)row->id);
	if (directory < 0 ||
	    task_read_stat(&stat, &scan->files.contents, directory, prefix) != KNOWN ||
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

void scan_sleeper(struct scan *scan, enum row_kind kind, struct row *row)
{
	const struct snapshot *snapshot = scan->snapshot;
	const struct sheet *sheet = &snapshot->sheets[kind];
	const struct rota *rota = &scan->rotas[kind];

	if (!scan->drifts[kind] || !(row->selected || sheet->everyone))
		return;
	if (!snapshot->for_screen || snapshot->plan->needs_every_level || row->shown ||
	    row_slot(&sheet->rows, row) - rota->from < rota->count)
		scan_read_levels(scan, kind, row);
	else
		age(scan, kind, row);
}
