/* The CPUs that each task may run on. */
#include "sources/procfs/file_source.h"
#include "sources/scheduler/scheduler.h"

#include <errno.h>

#define KEY "\nCpus_allowed_list:"

static const struct event_spec spec = {
	"affinity",
	"PINNED",
	EVENT_PROPERTY,
	UNIT_TEXT,
	ON_TASKS,
	.description =
		"The CPUs that it may run on, or its main thread; empty if that is all of them",
};

static bool has_all(const char *list, const struct perf_cpu_map *online)
{
	struct perf_cpu_map *allowed = online && *list ? perf_cpu_map__new(list) : NULL;
	bool has = allowed;

	for (int i = 0; has && i < perf_cpu_map__nr(online); i++)
		has = perf_cpu_map__has(allowed, perf_cpu_map__cpu(online, i));
	perf_cpu_map__put(allowed);
	return has;
}

static void read_task(struct file_source *file, struct raw_column *column, uint32_t slot,
		      uint64_t pid, uint64_t tid, const struct perf_cpu_map *online)
{
	int error = host_read(file->host, &file->contents, "/proc/%d/task/%d/status", (int)pid,
			      (int)tid);
	char *list = error ? NULL : strstr(file->contents.data, KEY);

	if (!list) {
		raw_column_set_unknown(column, slot,
				       error ? state_from_errno(error == ENOENT ? ESRCH : error) :
					       UNKNOWN_UNSUPPORTED);
		return;
	}
	list += strlen(KEY);
	*strchrnul(list, '\n') = '\0';
	list = text_trim(list);
	raw_column_set_text(column, slot, has_all(list, online) ? "" : list);
}

static void read_column(struct file_source *file, struct snapshot *snapshot, enum row_kind kind,
			struct raw_column *column, const struct request *request)
{
	struct perf_cpu_map *online = host_online_cpus(file->host);

	rows_for_each(row, column->rows) {
		uint32_t slot = row_slot(column->rows, row);

		if (row->ended)
			raw_column_set_unknown(column, slot, UNKNOWN_INAPPLICABLE);
		else if (raw_column_wants(column, row) && request_needs(request, kind, slot))
			read_task(file, column, slot, snapshot_pid_of(snapshot, kind, row), row->id,
				  online);
		else if (!(column->readings.at[slot].marks & MARK_OLD))
			raw_column_mark(column, slot, MARK_OLD);
	}
	perf_cpu_map__put(online);
}

static void affinity_read(struct source *source, struct snapshot *snapshot,
			  const struct request *request)
{
	row_kinds_for_each(kind) {
		raw_columns_for_each(column, &snapshot->sets[kind], source)
			read_column(file_source_of(source), snapshot, kind, column, request);
	}
}

void affinity_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = file_source_free,
		.read[PHASE_SLOW] = affinity_read,
		.refresh_visible = affinity_read,
	};

	events_declare_yielding(
		events, file_source_register(events, host, sizeof(struct file_source), &ops), &spec,
		1);
}
