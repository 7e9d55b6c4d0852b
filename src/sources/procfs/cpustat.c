/* /proc/stat: which CPUs are online, and how each spent its time. */
#include "sources/procfs/procfs.h"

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
	GUEST_NICE
};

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
	TIME("cpu_total_time", "TOTAL", BUSY | FIELD(IDLE) | FIELD(IOWAIT) | FIELD(STEAL),
	     "All the time that the CPU accounted for"),
	TOTAL("stat_switches", "CSW", EVENT_COUNTER, "ctxt", "Context switches on all CPUs"),
	TOTAL("stat_interrupts", "INTR", EVENT_COUNTER, "intr", "Interrupts on all CPUs"),
	TOTAL("stat_forks", "FORKS", EVENT_COUNTER, "processes", "Processes and threads created"),
	TOTAL("stat_running", "RUNNING", EVENT_LEVEL, "procs_running",
	      "Threads that are running or ready to, evtop among them"),
	TOTAL("stat_blocked", "BLOCKED", EVENT_LEVEL, "procs_blocked", "Threads waiting for I/O"),
};
/* clang-format on */

static void cpustat_read(struct source *source, struct snapshot *snapshot)
{
	struct sheet *cpus = &snapshot->sheets[ROWS_CPU],
		     *machine = &snapshot->sheets[ROWS_MACHINE];
	struct file_source *file = file_source_of(source);
	struct record record = { .state = KNOWN };
	bool readable;

	if (!cpus->wanted && !sheet_has_tracks(machine, source))
		return;
	readable = file_source_read(file, cpus, 0, "/proc/stat", NULL);
	record.text = file->contents.data;
	record.state = readable ? KNOWN : UNKNOWN_UNREADABLE;
	file_source_store(file, machine, 0, machine->rows.slots.at, &record);

	for (const char *line = record.text; readable && cpus->wanted && line;
	     line = next_line(line)) {
		uint64_t cpu;
		const char *times = record_cpu_line(line, &cpu);

		if (times) {
			record_parse(&record, times, 0, true);
			file_source_store(file, cpus, 0, snapshot_visit(snapshot, ROWS_CPU, cpu),
					  &record);
		}
	}
}

uint64_t cpustat_busy_ns(const struct host *host, struct buffer *scratch)
{
	const char *times = host_read(host, scratch, "/proc/stat") == 0 ?
				    text_after(scratch->data, "cpu ") :
				    NULL;
	struct record record;
	uint64_t ticks;

	record_parse(&record, times ?: "", 0, true);
	return record_add_fields(&record, BUSY, &ticks) ? ticks * NS_PER_TICK : 0;
}

void cpustat_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = { .free = file_source_free, .read = cpustat_read };

	events_declare(events, file_source_register(events, host, sizeof(struct file_source), &ops),
		       specs, ARRAY_SIZE(specs));
}
