/* How long tasks wait for a CPU, each time that they do: by CPU, process, thread and cgroup. */
#include "sources/bpf/bpf.h"
#include "sources/bpf/histogram.h"
#include "sources/bpf/task_counts.h"

/* `fields` is a percentile, or the powers of two between which waits are counted. */
enum {
	PART_TOTAL,
	PART_COUNT,
	PART_PERCENTILE
};

#define BETWEEN(from_bit, to_bit) ((from_bit) << 8 | (to_bit))

#define PERCENTILE(name, title, percent, text)                                       \
	{                                                                            \
		"runq_latency_" name, title, EVENT_STATISTIC, UNIT_NANOSECONDS,      \
			ON_MACHINE | ON_SYSTEM | ON_CPU | ON_TASKS | ON_CGROUP_TREE, \
			PART_PERCENTILE, percent,                                    \
			.description = (text), .marks = MARK_PARTIAL,                \
			.why_unknown = "no wait for a CPU ended in the interval",    \
			.flags = EVENT_HOT_PATH                                      \
	}
#define BUCKET(name, title, from_bit, to_bit, text)                                       \
	{                                                                                 \
		"runq_bucket_" name, title, EVENT_COUNTER, UNIT_COUNT, ON_CPU | ON_TASKS, \
			PART_COUNT, BETWEEN(from_bit, to_bit),                            \
			.description = "Waits for a CPU of " text,                        \
			.flags = EVENT_HOT_PATH | EVENT_BUCKET, .marks = MARK_PARTIAL     \
	}

/* clang-format off */
static const struct event_spec specs[] = {
	{ "runq_wait", "WAITED", EVENT_COUNTER, UNIT_NANOSECONDS, ON_CPU, PART_TOTAL,
	  .description = "Time that tasks waited before they got this CPU", .flags = EVENT_HOT_PATH },
	{ "runq_timeslices", "SLICES", EVENT_COUNTER, UNIT_COUNT, ON_CPU, PART_COUNT, BETWEEN(0, 64),
	  .description = "Times that a task was given the CPU", .flags = EVENT_HOT_PATH },
	PERCENTILE("p50", "WAIT-P50", 50, "The median wait for a CPU"),
	PERCENTILE("p99", "WAIT-P99", 99, "The wait for a CPU that 1 in 100 exceed"),
	PERCENTILE("max", "WAIT-MAX", 100, "The longest wait for a CPU"),
	BUCKET("1us", "<1us", 0, 10, "under 1 us"),
	BUCKET("4us", "<4us", 10, 12, "1 to 4 us"),
	BUCKET("16us", "<16us", 12, 14, "4 to 16 us"),
	BUCKET("66us", "<66us", 14, 16, "16 to 66 us"),
	BUCKET("262us", "<262us", 16, 18, "66 to 262 us"),
	BUCKET("1ms", "<1ms", 18, 20, "262 us to 1 ms"),
	BUCKET("4ms", "<4ms", 20, 22, "1 to 4 ms"),
	BUCKET("17ms", "<17ms", 22, 24, "4 to 17 ms"),
	BUCKET("67ms", "<67ms", 24, 26, "17 to 67 ms"),
	BUCKET("268ms", "<268ms", 26, 28, "67 to 268 ms"),
	BUCKET("longer", "longer", 28, 64, "268 ms or more"),
};
/* clang-format on */

/* One row's waits in this sample. */
struct row_waits {
	enum row_kind kind;
	uint32_t slot;
	struct latencies waits;
};

struct latency {
	struct source source;
	struct hook hook;
	struct task_counts counts;
	struct perf_cpu_map *cpus; /* all that are possible */
	struct latencies *of_cpus; /* as last read, in that order */
	/* These two cover an interval, even one of several samples. */
	struct latencies of_machine, of_system;
	VEC(struct row_waits) rows;
	struct idmap index_by_row;
};

static void add_to_row(struct latency *latency, enum row_kind kind, uint32_t slot,
		       const struct latencies *waits)
{
	uint64_t id = (uint64_t)slot * ROW_KINDS + kind;
	uint32_t index = idmap_get(&latency->index_by_row, id);

	if (index == NO_INDEX) {
		index = latency->rows.len;
		idmap_put(&latency->index_by_row, id, index);
		vec_push(&latency->rows, (struct row_waits){ kind, slot });
	}
	histogram_add(&latency->rows.at[index].waits, waits);
}

static void charge_cgroups(struct latency *latency, const struct snapshot *snapshot,
			   uint32_t process, const struct latencies *waits)
{
	const struct rows *cgroups = &snapshot->sets[ROWS_CGROUP_TREE].rows;
	const char *path = row_set_text(&snapshot->sets[ROWS_PROCESS], "cgroup", process);
	const struct row *row =
		path && !cgroups->incomplete ? rows_find_nearest(cgroups, path) : NULL;

	for (; row; row = row_above(cgroups, row))
		add_to_row(latency, ROWS_CGROUP_TREE, row_slot(cgroups, row), waits);
}

static void charge_waits(void *context, enum row_kind kind, uint32_t slot, const void *waits)
{
	struct latency *latency = context;
	const struct snapshot *snapshot = latency->counts.snapshot;
	const struct row_set *set = &snapshot->sets[kind];

	if (row_kind_is_task(kind) && row_set_has_columns(set, &latency->source))
		add_to_row(latency, kind, slot, waits);
	if (kind == ROWS_PROCESS &&
	    row_set_has_columns(&snapshot->sets[ROWS_CGROUP_TREE], &latency->source))
		charge_cgroups(latency, snapshot, slot, waits);
	if (kind == ROWS_PROCESS && target_is_tasks(snapshot->target) &&
	    set->rows.slots.at[slot].selected)
		histogram_add(&latency->of_system, waits);
}

static void add_cpu(struct latency *latency, const struct snapshot *snapshot, int cpu,
		    const struct latencies *waits)
{
	const struct rows *cpus = &snapshot->sets[ROWS_CPU].rows;
	const struct row *row = rows_find(cpus, cpu);

	histogram_add(&latency->of_machine, waits);
	if (!target_is_tasks(snapshot->target) && target_has_cpu(snapshot->target, cpu))
		histogram_add(&latency->of_system, waits);
	if (row)
		add_to_row(latency, ROWS_CPU, row_slot(cpus, row), waits);
}

/* A CPU's histogram only grows, but its longest wait starts again with each epoch. */
static int read_cpus(struct latency *latency, const struct snapshot *snapshot)
{
	int count = perf_cpu_map__nr(latency->cpus);
	AUTO_FREE struct latencies *before = latency->of_cpus ?: xcalloc(count, sizeof(*before));
	uint32_t epoch = latency->hook.state->epoch;
	int error;

	latency->of_cpus = xcalloc(count, sizeof(*before));
	error = map_lookup(hook_map(&latency->hook, "by_cpu"), &(uint32_t){ 0 }, latency->of_cpus);
	latency->hook.state->epoch++;
	for (int i = 0; !error && i < count; i++) {
		struct latencies waits = latency->of_cpus[i];

		histogram_subtract(&waits, &before[i]);
		waits.longest_ns = waits.epoch == epoch ? waits.longest_ns : 0;
		add_cpu(latency, snapshot, perf_cpu_map__cpu(latency->cpus, i).cpu, &waits);
	}
	return error;
}

static void store(const struct source *source, const struct row_set *set, uint32_t slot,
		  const struct latencies *waits)
{
	raw_columns_for_each(column, set, source) {
		struct reading reading = column->readings.at[slot];
		uint64_t fields = column->spec->fields;

		if (column->spec->part == PART_TOTAL) {
			reading.raw += waits->total_ns;
		} else if (column->spec->part == PART_COUNT) {
			reading.raw += histogram_count(waits, fields >> 8, fields & UINT8_MAX);
		} else if (histogram_count(waits, 0, 64)) {
			reading.raw = histogram_percentile(waits, fields);
			reading.state = KNOWN;
		}
		raw_column_store(column, slot, reading);
	}
}

static void forget(struct latency *latency)
{
	task_counts_free(&latency->counts);
	vec_free(&latency->rows);
	free(latency->of_cpus);
	latency->of_cpus = NULL;
}

static void latency_read(struct source *source, struct snapshot *snapshot,
			 const struct request *request)
{
	struct latency *latency = (struct latency *)source;

	if (!hook_serve(&latency->hook, snapshot, source)) {
		forget(latency);
		return;
	}
	latency->cpus = latency->cpus ?: map_cpus(latency->hook.host);
	if (!request->continues_interval)
		latency->of_machine = latency->of_system = (struct latencies){ 0 };
	latency->rows.len = 0;
	snapshot_begin_adding(snapshot, source);
	if (!latency->cpus || read_cpus(latency, snapshot) != 0) {
		snapshot_fail_columns(snapshot, source, UNKNOWN_UNREADABLE, MAP_CPUS_NOTE);
		return;
	}
	task_counts_collect(&latency->counts, &latency->hook, snapshot, source);
	idmap_free(&latency->index_by_row);

	vec_for_each(row, &latency->rows)
		store(source, &snapshot->sets[row->kind], row->slot, &row->waits);
	store(source, &snapshot->sets[ROWS_MACHINE], 0, &latency->of_machine);
	store(source, &snapshot->sets[ROWS_SYSTEM], 0, &latency->of_system);
	snapshot_check_skew(snapshot, source, ON_CPU | ON_TASKS);
}

static struct availability latency_availability(struct source *source,
						const struct event_spec *spec)
{
	return (struct availability){ .exists = hook_loads(&((struct latency *)source)->hook) };
}

static void latency_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	hook_diagnose(diagnosis, ((struct latency *)source)->hook.host, PROGRAM_LATENCY,
		      "BPF: runqueue latency (runq_ events)");
}

static void latency_free(struct source *source)
{
	struct latency *latency = (struct latency *)source;

	hook_free(&latency->hook);
	forget(latency);
	perf_cpu_map__put(latency->cpus);
	free(latency);
}

void latency_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = latency_free,
		.read[PHASE_TASKS] = latency_read,
		.diagnose = latency_diagnose,
		.availability = latency_availability,
	};
	struct latency *latency = NEW(struct latency);

	latency->source.ops = &ops;
	latency->hook = (struct hook){ host, PROGRAM_LATENCY };
	latency->counts = (struct task_counts){ sizeof(struct latencies), charge_waits, latency };
	events_add_source(events, &latency->source);
	events_declare(events, &latency->source, specs, ARRAY_SIZE(specs));
}
