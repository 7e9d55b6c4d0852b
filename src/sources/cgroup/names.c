/* The names that people know cgroups by, and the container that each process is in. */
#include "sources/cgroup/cgroup.h"
#include "sources/cgroup/name_cache.h"
#include "sources/procfs/file_source.h"

#include <errno.h>
#include <inttypes.h>

enum {
	PART_NAME,
	PART_CONTAINER,
	PART_PID
};

/* clang-format off */
static const struct event_spec specs[] = {
	{ "cgroup_name", "NAME", EVENT_PROPERTY, UNIT_TEXT, ON_CGROUP_TREE | ON_PROCESS, PART_NAME,
	  .description = "The cgroup's unit, container or pod", .made_from = "cgroup" },
	{ "container", "CONTAINER", EVENT_PROPERTY, UNIT_TEXT, ON_CGROUP_TREE | ON_PROCESS, PART_CONTAINER,
	  .description = "The container that it is in, after its pod", .made_from = "cgroup",
	  .why_unknown = "not in a container" },
	{ "container_pid", "NSPID", EVENT_PROPERTY, UNIT_ID, ON_PROCESS, PART_PID,
	  .description = "The process's id in its own pid namespace", .flags = EVENT_STEADY,
	  .why_unknown = "it has no pid namespace of its own" },
};
/* clang-format on */

struct names_source {
	struct file_source file;
	struct name_cache cache;
};

static void store_names(struct name_cache *cache, const struct row_set *set,
			struct raw_column *column)
{
	const struct raw_column *paths = row_set_find_property(set, column->spec->made_from);

	rows_for_each(row, &set->rows) {
		uint32_t slot = row_slot(&set->rows, row);
		struct reading path = paths->readings.at[slot];
		AUTO_FREE char *name = NULL;

		if (path.state == KNOWN)
			name = (column->spec->part == PART_NAME ?
					name_cache_cgroup :
					name_cache_container)(cache, path.text);
		if (name)
			raw_column_set_text(column, slot, name);
		else
			raw_column_set_unknown(column, slot,
					       path.state == KNOWN ? UNKNOWN_INAPPLICABLE :
								     path.state);
	}
}

/* NSpid has a number for each namespace, from that of /proc to the process's own. */
static struct reading read_inner_pid(struct file_source *file, uint64_t pid)
{
	int error = host_read(file->host, &file->contents, "/proc/%" PRIu64 "/status", pid);
	uint64_t inner;
	AUTO_STRINGS strings pids = { 0 };
	char *line = error ? NULL : strstr(file->contents.data, "\nNSpid:");

	if (!line)
		return (struct reading){ .state = state_from_errno(error == ENOENT ? ESRCH :
								   error	   ?:
										     ENOENT) };
	line += strlen("\nNSpid:");
	strings_split(&pids, strsep(&line, "\n"), " \t");
	if (pids.len > 1 && text_to_unsigned(*vec_last(&pids), 10, INT_MAX, &inner))
		return (struct reading){ { inner }, KNOWN };
	return (struct reading){ .state = UNKNOWN_INAPPLICABLE };
}

/* A process keeps its pid for life. */
static void store_pids(struct file_source *file, struct raw_column *column)
{
	rows_for_each(row, column->rows) {
		uint32_t slot = row_slot(column->rows, row);

		if (row->ended)
			raw_column_set_unknown(column, slot, UNKNOWN_INAPPLICABLE);
		else if (raw_column_wants(column, row) &&
			 column->readings.at[slot].state == UNKNOWN_YET)
			raw_column_store(column, slot, read_inner_pid(file, row->id));
	}
}

static void store_all(struct names_source *names, struct snapshot *snapshot)
{
	array_for_each(set, snapshot->sets) {
		raw_columns_for_each(column, set, &names->file.source) {
			if (column->spec->part == PART_PID)
				store_pids(&names->file, column);
			else
				store_names(&names->cache, set, column);
		}
	}
}

/* The first pass tells the cache which containers there are. */
static void names_read(struct source *source, struct snapshot *snapshot,
		       const struct request *request)
{
	struct names_source *names = (struct names_source *)source;

	store_all(names, snapshot);
	if (name_cache_update(&names->cache, snapshot, request))
		store_all(names, snapshot);
}

static void names_source_free(struct source *source)
{
	name_cache_free(&((struct names_source *)source)->cache);
	file_source_free(source);
}

void cgroup_names_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = names_source_free,
		.read[PHASE_SLOW] = names_read,
	};
	struct source *source =
		file_source_register(events, host, sizeof(struct names_source), &ops);

	((struct names_source *)source)->cache.host = host;
	events_declare_yielding(events, source, specs, ARRAY_SIZE(specs));
}
