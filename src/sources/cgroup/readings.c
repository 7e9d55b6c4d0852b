#include "sources/cgroup/readings.h"

#include "sources/cgroup/io.h"
#include "sources/cgroup/limits.h"
#include "sources/procfs/record.h"

/* `fields` is a limit, a throttle count or a direction of I/O. */
enum {
	PART_NUMBER,
	PART_IO,
	PART_LIMIT,
	PART_LIMIT_SETTER,
	PART_THROTTLING,
	PART_THROTTLER,
	PART_OOM_KILLS,
	PART_PATH,
};

/* The one of own_events that is read whether or not it is wanted. */
#define CPU_TIME 0

/* The place of "total=" in a line of a pressure file. */
#define STALL_TOTAL FIELD(3)

#define NO_CONTROLLER "its controller is not enabled there, or it is the root"
#define NO_PRESSURE "the kernel keeps none for it (it needs CONFIG_PSI, and perhaps psi=1 at boot)"

/* clang-format off */
#define SPEC(name, title, type, unit, part, text, ...)                             \
	{ "cgroup_" name, title, type, unit, ON_CGROUP_TREE, part, .description = (text), \
	  .why_unknown = NO_CONTROLLER, __VA_ARGS__ }
#define IN_MEMORY_STAT(name, title, new_key, old_key, text)            \
	{ SPEC("memory_" name, title, EVENT_LEVEL, UNIT_BYTES, PART_NUMBER, text), \
	  { { "memory.stat", new_key },                                  \
	    { (old_key)[0] ? "memory.stat" : NULL, old_key, .controller = CONTROLLER_MEMORY } } }
#define LIMIT(name, title, unit, limit, text)                                                     \
	{ SPEC(name, title, EVENT_LEVEL, unit, PART_LIMIT, text, .fields = (limit),               \
	       .flags = EVENT_REAL | EVENT_NO_TOTAL) },                                           \
	{ SPEC(name "_by", title "-BY", EVENT_PROPERTY, UNIT_TEXT, PART_LIMIT_SETTER,             \
	       "The cgroup that sets cgroup_" name, .fields = (limit), .flags = EVENT_PATH) }
#define THROTTLING(name, title, unit, count, text) \
	{ SPEC(name, title, EVENT_COUNTER, unit, PART_THROTTLING, text, .fields = (count), \
	       .flags = EVENT_NO_TOTAL) }
#define IO(name, title, direction, text)                                                          \
	{ SPEC("io_" name, title, EVENT_COUNTER, UNIT_BYTES, PART_IO, text, .fields = (direction), \
	       .marks = MARK_PARTIAL) }
#define PRESSURE(resource, line)                                                                 \
	{ { "pressure_" resource "_" line, NULL, EVENT_COUNTER, UNIT_NANOSECONDS, ON_CGROUPS,    \
	    PART_NUMBER, .why_unknown = NO_PRESSURE },                                           \
	  { { resource ".pressure", line, STALL_TOTAL, 1000 } } }

static const struct cgroup_event own_events[] = {
	[CPU_TIME] = { SPEC("cpu_time", "CPU-TIME", EVENT_COUNTER, UNIT_NANOSECONDS, PART_NUMBER,
			    "CPU time, that of ended processes included"),
		       { { "cpu.stat", "usage_usec", .scale = 1000 },
			 { "cpuacct.usage", .controller = CONTROLLER_CPUACCT } } },
	LIMIT("cpu_limit", "CPU-MAX", UNIT_NONE, LIMIT_CPU, "The lowest quota on it or an ancestor, in CPUs"),
	LIMIT("cpus", "CPUS", UNIT_COUNT, LIMIT_CPUSET, "How many CPUs its cpuset lets it run on"),
	THROTTLING("periods", "PERIODS", UNIT_COUNT, THROTTLE_PERIODS, "Periods of the quota that applies to it"),
	THROTTLING("throttled_periods", "THROTTLED", UNIT_COUNT, THROTTLE_THROTTLED_PERIODS,
		   "Periods in which that quota ran out"),
	THROTTLING("throttled_time", "THROTTLE-NS", UNIT_NANOSECONDS, THROTTLE_NS,
		   "Time for which that quota held tasks back, added up over the CPUs"),
	{ { "cgroup_throttled_by", "THROTTLED-BY", EVENT_PROPERTY, UNIT_TEXT, ON_CGROUP_TREE, PART_THROTTLER,
	    .description = "The cgroup whose quota ran out", .flags = EVENT_PATH | EVENT_CHANGING_TEXT,
	    .why_unknown = "it was not throttled" } },

	{ SPEC("memory", "MEM", EVENT_LEVEL, UNIT_BYTES, PART_NUMBER, "Memory charged to it, cache included"),
	  { { "memory.current" }, { "memory.usage_in_bytes", .controller = CONTROLLER_MEMORY } } },
	LIMIT("memory_limit", "MEM-MAX", UNIT_BYTES, LIMIT_MEMORY, "The lowest memory.max on it or an ancestor"),
	LIMIT("memory_high", "MEM-HIGH", UNIT_BYTES, LIMIT_MEMORY_HIGH,
	      "The lowest memory.high, past which it is slowed down"),
	IN_MEMORY_STAT("anonymous", "ANON", "anon", "total_rss", "Its anonymous memory"),
	IN_MEMORY_STAT("cache", "CACHE", "active_file+inactive_file", "total_active_file+total_inactive_file",
		       "Its page cache that can be reclaimed"),
	IN_MEMORY_STAT("shared", "SHMEM", "shmem", "total_shmem", "Its shared memory and tmpfs"),
	IN_MEMORY_STAT("dirty", "DIRTY", "file_dirty+file_writeback", "total_dirty+total_writeback",
		       "The part of its cache that is yet to be written"),
	IN_MEMORY_STAT("slab", "SLAB", "slab", "", "The kernel's objects that are charged to it"),
	IN_MEMORY_STAT("page_tables", "PGTABLES", "pagetables", "", "Its page tables"),
	IN_MEMORY_STAT("sockets", "SOCKETS", "sock", "", "Its sockets' buffers"),
	{ SPEC("refaults", "REFAULTS", EVENT_COUNTER, UNIT_COUNT, PART_NUMBER,
	       "Pages of its cache that were needed again after being reclaimed"),
	  { { "memory.stat", "workingset_refault_file" },
	    { "memory.stat", "total_workingset_refault_file", .controller = CONTROLLER_MEMORY } } },
	{ SPEC("swap", "SWAP", EVENT_LEVEL, UNIT_BYTES, PART_NUMBER, "Swap space that it uses"),
	  { { "memory.swap.current" }, { "memory.stat", "total_swap", .controller = CONTROLLER_MEMORY } } },
	{ SPEC("oom_kills", "NEW-KILLS", EVENT_COUNTER, UNIT_COUNT, PART_OOM_KILLS,
	       "Its processes that were killed for want of memory", .marks = MARK_PARTIAL) },
	{ SPEC("total_oom_kills", "OOM-KILLS", EVENT_LEVEL, UNIT_COUNT, PART_OOM_KILLS,
	       "The same since it was made", .marks = MARK_PARTIAL) },

	IO("read_bytes", "READ", IO_READ, "Bytes that it read from the disks"),
	IO("write_bytes", "WRITTEN", IO_WRITE, "Bytes that it wrote to the disks"),
	{ SPEC("pids", "PIDS", EVENT_LEVEL, UNIT_COUNT, PART_NUMBER, "Its threads, which is what pids.max counts"),
	  { { "pids.current" }, { "pids.current", .controller = CONTROLLER_PIDS } } },
	LIMIT("pids_limit", "PIDS-MAX", UNIT_COUNT, LIMIT_PIDS, "The lowest pids.max on it or an ancestor"),
};

/* Other sources have declared these names, for other rows. */
static const struct cgroup_event shared_events[] = {
	{ { "cgroup", "CGROUP", EVENT_PROPERTY, UNIT_TEXT, ON_CGROUP_TREE, PART_PATH } },
	PRESSURE("cpu", "some"),
	PRESSURE("memory", "some"),
	PRESSURE("memory", "full"),
	PRESSURE("io", "some"),
	PRESSURE("io", "full"),
};
/* clang-format on */

void cgroup_events_declare(struct events *events, struct source *source)
{
	array_for_each(event, own_events)
		events_declare_yielding(events, source, &event->spec, 1);
	array_for_each(event, shared_events)
		events_declare(events, source, &event->spec, 1);
}

const struct event_spec *cgroup_event_named(const char *name)
{
	array_for_each(event, own_events) {
		if (strcmp(event->spec.name, name) == 0)
			return &event->spec;
	}
	return NULL;
}

bool cgroup_event_is_of_oom_kills(const struct event_spec *spec)
{
	return spec->part == PART_OOM_KILLS;
}

void cgroup_reader_init(struct cgroup_reader *reader, const struct host *host)
{
	*reader = (struct cgroup_reader){ { host }, { &reader->tree } };
}

void cgroup_reader_free(struct cgroup_reader *reader)
{
	cgroup_files_free(&reader->files);
	cgroup_tree_free(&reader->tree);
	idmap_free(&reader->is_virtual);
}

void cgroup_reader_begin(struct cgroup_reader *reader, struct cgroup *cgroup)
{
	struct reading used;

	cgroup_files_begin(&reader->files, cgroup);
	used = cgroup_files_number(&reader->files, &own_events[CPU_TIME].places);
	cgroup->is_idle = used.state == KNOWN && used.raw == cgroup->cpu_ns;
	cgroup->has_run = used.state == KNOWN && used.raw != cgroup->cpu_ns;
	cgroup->cpu_ns = used.raw;
}

bool cgroup_reader_finds_tasks(struct cgroup_reader *reader)
{
	return reader->files.cgroup->has_run ||
	       cgroup_reader_read(reader, cgroup_event_named("cgroup_pids")).raw;
}

static struct reading read_limit(struct cgroup_files *files, enum limit which)
{
	const struct effective_limit *limit = limits_read(files, which);

	return (struct reading){ .real = limit->value, .state = limit->state };
}

static struct reading read_throttling(struct cgroup_files *files, enum throttle_count count)
{
	const struct throttling *throttling = limits_read_throttling(files);
	enum value_state state = limits_throttling_state(files->cgroup);

	if (state != KNOWN)
		return (struct reading){ .state = state };
	return (struct reading){ { throttling->totals[count] },
				 KNOWN,
				 throttling->has_restarted ? MARK_RESTARTED : 0 };
}

static struct reading read_oom_kills(const struct oom_kills *kills, enum event_type type)
{
	if (kills->state != KNOWN)
		return (struct reading){ .state = kills->state };
	return (struct reading){ { type == EVENT_COUNTER ? kills->counter : kills->total },
				 KNOWN,
				 kills->is_partial ? MARK_PARTIAL : 0 };
}

struct reading cgroup_reader_read(struct cgroup_reader *reader, const struct event_spec *spec)
{
	const struct cgroup_places *places = &((const struct cgroup_event *)spec)->places;

	switch (spec->part) {
	case PART_IO:
		return cgroup_read_io(&reader->files, spec->fields, &reader->is_virtual);
	case PART_LIMIT:
		return read_limit(&reader->files, spec->fields);
	case PART_THROTTLING:
		return read_throttling(&reader->files, spec->fields);
	case PART_OOM_KILLS:
		return read_oom_kills(&reader->files.cgroup->oom_kills, spec->type);
	default:
		return cgroup_files_number(&reader->files, places);
	}
}

/* Each text is the path of a cgroup: this one, or an ancestor. */
static enum value_state find_named(struct cgroup_files *files, const struct event_spec *spec,
				   const struct cgroup **named)
{
	const struct throttling *throttling;

	*named = files->cgroup;
	if (spec->part == PART_PATH)
		return KNOWN;
	if (spec->part == PART_LIMIT_SETTER) {
		*named = limits_read(files, spec->fields)->set_by;
		return files->cgroup->limits[spec->fields].state;
	}
	throttling = limits_read_throttling(files);
	*named = throttling->by;
	if (limits_throttling_state(files->cgroup) != KNOWN)
		return limits_throttling_state(files->cgroup);
	if (throttling->has_restarted)
		return UNKNOWN_YET;
	return throttling->growth[THROTTLE_THROTTLED_PERIODS] ? KNOWN : UNKNOWN_INAPPLICABLE;
}

void cgroup_reader_store(struct cgroup_reader *reader, struct raw_column *column, uint32_t slot)
{
	const struct cgroup *named = NULL;
	struct reading reading =
		column->spec->unit == UNIT_TEXT ?
			(struct reading){ .state = find_named(&reader->files, column->spec,
							      &named) } :
			cgroup_reader_read(reader, column->spec);

	if (named && reading.state == KNOWN)
		raw_column_set_text(column, slot, named->path);
	else
		raw_column_store(column, slot, reading);
	if (!value_state_is_failure(reading.state) || column->note)
		return;
	if (reading.state != UNKNOWN_UNSUPPORTED)
		raw_column_explain_gaps(column, reader->files.problem);
	else if (!reader->files.cgroup->inodes[CONTROLLER_UNIFIED] ||
		 reader->files.cgroup->inodes[CONTROLLER_MEMORY])
		raw_column_explain_gaps(column, VERSION_1_NOTE);
}
