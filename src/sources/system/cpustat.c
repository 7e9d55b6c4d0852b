/* /proc/stat: which CPUs are online, and how each spent its time. */
#include "sources/procfs/file_source.h"
#include "sources/system/system.h"

enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	GUEST,
	GUEST_NICE,
	BELIEVED_STEAL = RECORD_MAX_FIELDS - 1, /* not the kernel's: steal, less its leaps */
};

#define PATH "/proc/stat"

/* Steal time is booked late, but not by this much. */
#define MAX_STEAL_DELAY_NS (60 * NS_PER_SECOND)
#define STEAL_NOTE "the hypervisor's steal time falls or leaps, so it is left out"
#define SHARED_OUT_NOTE "this container's /proc/stat shares its time out over made-up CPUs"

/* Guest time is also counted as user time. */
#define BUSY (FIELD(USER) | FIELD(NICE) | FIELD(SYSTEM) | FIELD(IRQ) | FIELD(SOFTIRQ))

#define TIME(name, title, positions, text)                                                  \
	{                                                                                   \
		name, title, EVENT_COUNTER, UNIT_SECONDS, ON_CPU,                           \
			.fields = (positions), .description = (text), .scale = TICK_SECONDS \
	}
#define TOTAL(name, title, type, line, text)                                                    \
	{                                                                                       \
		name, title, type, UNIT_COUNT, ON_MACHINE, .key = (line), .description = (text) \
	}

/* clang-format off */
static const struct event_spec specs[] = {
	TIME("user_time", "USER", FIELD(USER) | FIELD(NICE), "CPU time in user mode"),
	TIME("system_time", "SYS", FIELD(SYSTEM), "CPU time in the kernel"),
	TIME("cpu_nice_time", "NICE", FIELD(NICE), "The part of user_time spent in niced tasks"),
	TIME("cpu_guest_time", "GUEST", FIELD(GUEST) | FIELD(GUEST_NICE),
	     "The part of user_time spent running virtual machines"),
	TIME("cpu_irq_time", "IRQ", FIELD(IRQ), "Time in interrupt handlers"),
	TIME("cpu_softirq_time", "SOFTIRQ", FIELD(SOFTIRQ), "Time in soft interrupts"),
	TIME("cpu_idle_time", "IDLE", FIELD(IDLE), "Time idle with no I/O pending"),
	TIME("cpu_iowait_time", "IOWAIT", FIELD(IOWAIT), "Time idle while a task waited for I/O"),
	TIME("cpu_steal_time", "STEAL", FIELD(STEAL), "Time that the hypervisor gave to others"),
	TIME("cpu_busy_time", "BUSY", BUSY, "Time in user mode, the kernel and interrupts"),
	TIME("cpu_total_time", "TOTAL", BUSY | FIELD(IDLE) | FIELD(IOWAIT) | FIELD(BELIEVED_STEAL),
	     "All the time that the CPU accounted for"),
	TOTAL("stat_switches", "CSW", EVENT_COUNTER, "ctxt", "Context switches on all CPUs"),
	TOTAL("stat_interrupts", "INTR", EVENT_COUNTER, "intr", "Interrupts on all CPUs"),
	TOTAL("stat_forks", "FORKS", EVENT_COUNTER, "processes", "Processes and threads created"),
	TOTAL("stat_running", "RUNNING", EVENT_LEVEL, "procs_running",
	      "Threads that are running or ready to, evtop among them"),
	TOTAL("stat_blocked", "BLOCKED", EVENT_LEVEL, "procs_blocked", "Threads waiting for I/O"),
};
/* clang-format on */

struct steal {
	uint32_t serial; /* of the CPU's row */
	uint64_t last_ticks, believed_ticks;
};

struct cpustat {
	struct file_source file;
	bool is_overmounted;
	VEC(struct steal) steals; /* by slot */
	int online_fd;
	uint64_t online_id; /* of sysfs's list of CPUs when they were last listed; 0 if unknown */
};

/* Returns false if it fell or leapt, as it does under some versions of Xen. */
static bool believe_steal(struct steal *steal, const struct row *cpu, struct record *record)
{
	uint64_t ticks = record->valid & FIELD(STEAL) ? record->numbers[STEAL] : 0;
	bool is_sound;

	if (steal->serial != cpu->serial)
		*steal = (struct steal){ cpu->serial, ticks, 0 };
	is_sound =
		ticks - steal->last_ticks <= (cpu->interval_ns + MAX_STEAL_DELAY_NS) / NS_PER_TICK;
	steal->believed_ticks += is_sound ? ticks - steal->last_ticks : 0;
	steal->last_ticks = ticks;
	record_set(record, BELIEVED_STEAL, steal->believed_ticks);
	return is_sound;
}

static void store_cpu(struct cpustat *cpustat, struct snapshot *snapshot, uint64_t cpu,
		      const char *times, bool is_made_up)
{
	struct row_set *cpus = &snapshot->sets[ROWS_CPU];
	const struct row *row = snapshot_visit(snapshot, ROWS_CPU, cpu);
	uint32_t slot = row_slot(&cpus->rows, row);
	struct record record = { 0 };
	bool steal_is_sound;

	record_parse(&record, times, 0, true);
	vec_grow(&cpustat->steals, slot + 1);
	steal_is_sound = believe_steal(&cpustat->steals.at[slot], row, &record);
	file_source_store(&cpustat->file, cpus, 0, row, &record);
	raw_columns_for_each(column, cpus, &cpustat->file.source) {
		bool lacks_steal = !steal_is_sound &&
				   (column->spec->fields & (FIELD(STEAL) | FIELD(BELIEVED_STEAL)));

		if (!lacks_steal && !is_made_up)
			continue;
		raw_column_set_note(column, lacks_steal ? STEAL_NOTE : SHARED_OUT_NOTE);
		raw_column_mark(column, slot, MARK_ESTIMATE);
		if (lacks_steal && column->spec->fields == FIELD(STEAL))
			raw_column_set_unknown(column, slot, UNKNOWN_UNREADABLE);
	}
}

/*
 * lxcfs lists only the container's CPUs, and numbers them from 0. Everything else has the kernel's
 * numbers, so this returns those, in the same order; or NULL if the lines have them already.
 */
static struct perf_cpu_map *kernel_numbers(const struct cpustat *cpustat, int lines)
{
	AUTO_FREE char *status = cpustat->is_overmounted ?
					 host_read_line(cpustat->file.host, "/proc/1/status") :
					 NULL;
	char *list = strstr(status ?: "", "\nCpus_allowed_list:\t");
	struct perf_cpu_map *allowed;

	if (!list)
		return NULL;
	list = strchr(list, '\t') + 1;
	allowed = perf_cpu_map__new(strsep(&list, "\n"));
	if (allowed && perf_cpu_map__nr(allowed) >= lines)
		return allowed;
	perf_cpu_map__put(allowed);
	return NULL;
}

static void store_cpus(struct cpustat *cpustat, struct snapshot *snapshot)
{
	const char *text = cpustat->file.contents.data;
	struct perf_cpu_map *numbers;
	int lines = 0, index = 0;
	uint64_t cpu;

	for (const char *line = text; cpustat->is_overmounted && line; line = next_line(line))
		lines += record_cpu_line(line, &cpu) != NULL;
	numbers = kernel_numbers(cpustat, lines);
	for (const char *line = text; line; line = next_line(line)) {
		const char *times = record_cpu_line(line, &cpu);

		if (times)
			store_cpu(cpustat, snapshot,
				  numbers ? (uint64_t)perf_cpu_map__cpu(numbers, index++).cpu : cpu,
				  times, numbers && perf_cpu_map__nr(numbers) > lines);
	}
	perf_cpu_map__put(numbers);
}

/* Where /proc/stat lists no CPU, this file may, in lines of the same form. */
static void list_cpus_of_schedstat(struct file_source *file, struct snapshot *snapshot)
{
	uint64_t cpu;

	rows_for_each(row, &snapshot->sets[ROWS_CPU].rows) {
		if (snapshot_has_visited(snapshot, row))
			return;
	}
	if (host_read(file->host, &file->contents, "/proc/schedstat") != 0)
		return;
	for (const char *line = file->contents.data; line; line = next_line(line)) {
		if (record_cpu_line(line, &cpu))
			snapshot_visit(snapshot, ROWS_CPU, cpu);
	}
}

/* Where only the rows are wanted, as for perf events, a shorter file says that they still stand. */
static bool has_same_cpus(struct cpustat *cpustat, const struct snapshot *snapshot)
{
	struct file_source *file = &cpustat->file;
	uint64_t before = cpustat->online_id;

	cpustat->online_id = 0;
	if (file->host->is_live && !cpustat->is_overmounted &&
	    !snapshot_has_columns(snapshot, &file->source) &&
	    host_read_again(file->host, &file->contents, "/sys/devices/system/cpu/online",
			    &cpustat->online_fd) == 0)
		cpustat->online_id = id_of_text(file->contents.data);
	return before && before == cpustat->online_id && !snapshot->sets[ROWS_CPU].expanded;
}

static void cpustat_read(struct source *source, struct snapshot *snapshot,
			 const struct request *request)
{
	struct row_set *cpus = &snapshot->sets[ROWS_CPU], *machine = &snapshot->sets[ROWS_MACHINE];
	struct file_source *file = file_source_of(source);
	struct record record;
	uint64_t ticks;
	bool readable;

	if (!cpus->wanted && !row_set_has_columns(machine, source))
		return;
	if (has_same_cpus((struct cpustat *)source, snapshot)) {
		rows_for_each(row, &cpus->rows)
			snapshot_visit(snapshot, ROWS_CPU, row->id);
		return;
	}
	readable = file_source_read(file, cpus, 0, PATH, NULL);
	if (!readable)
		((struct cpustat *)source)->online_id = 0;
	record.text = buffer_text(&file->contents);
	record_parse(&record, text_after(record.text, "cpu ") ?: "", 0, true);
	record.state = readable ? KNOWN : UNKNOWN_UNREADABLE;
	file_source_store(file, machine, 0, machine->rows.slots.at, &record);
	if (readable && cpus->wanted)
		store_cpus((struct cpustat *)source, snapshot);
	if (readable && record_add_fields(&record, BUSY | FIELD(IDLE), &ticks) && !ticks) {
		file_source_disbelieve(file, cpus, 0, PATH);
		file_source_disbelieve(file, machine, 0, PATH);
	}
	if (cpus->wanted)
		list_cpus_of_schedstat(file, snapshot);
	snapshot_remove_unvisited(snapshot, ROWS_CPU);
}

static void cpustat_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	diagnosis_add_event(diagnosis, "CPU time (/proc/stat)", "cpu_busy_time");
}

static void cpustat_free(struct source *source)
{
	vec_free(&((struct cpustat *)source)->steals);
	close_indirect(&((struct cpustat *)source)->online_fd);
	file_source_free(source);
}

uint64_t cpustat_busy_ns(const struct host *host, struct buffer *scratch)
{
	const char *times =
		host_read(host, scratch, PATH) == 0 ? text_after(scratch->data, "cpu ") : NULL;
	struct record record;
	uint64_t ticks;

	record_parse(&record, times ?: "", 0, true);
	return record_add_fields(&record, BUSY, &ticks) ? ticks * NS_PER_TICK : 0;
}

void cpustat_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = cpustat_free,
		.read[PHASE_SYSTEM_ROWS] = cpustat_read,
		.diagnose = cpustat_diagnose,
	};
	struct source *source = file_source_register(events, host, sizeof(struct cpustat), &ops);

	((struct cpustat *)source)->online_fd = -1;
	((struct cpustat *)source)->is_overmounted = host_is_overmounted(host, PATH);
	events_declare(events, source, specs, ARRAY_SIZE(specs));
}
