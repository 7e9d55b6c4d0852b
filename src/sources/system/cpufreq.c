/* Each CPU's frequency, as the kernel's cpufreq driver knows it. */
#include "base/text.h"
#include "sources/procfs/file_source.h"
#include "sources/system/system.h"

#include <inttypes.h>

#define FREQUENCY_PATH "/sys/devices/system/cpu/cpu%" PRIu64 "/cpufreq/scaling_cur_freq"
#define NO_DRIVER_NOTE "the kernel has no cpufreq driver here, as in most virtual machines"

static const struct event_spec spec = {
	"cpu_frequency",
	"FREQUENCY",
	EVENT_LEVEL,
	UNIT_COUNT,
	ON_CPU,
	.description = "The CPU's latest frequency in Hz, from cpufreq; of several CPUs, the mean",
	.flags = EVENT_AVERAGED,
	.scale = 1000,
	.unit_name = "Hz",
};

/* A driver that cannot tell writes 0, or <unknown>. */
static struct reading read_kilohertz(const struct host *host, uint64_t cpu)
{
	AUTO_FREE char *text = host_read_line(host, FREQUENCY_PATH, cpu);
	uint64_t kilohertz;

	if (text && text_to_unsigned(text, 10, UINT32_MAX, &kilohertz) && kilohertz)
		return (struct reading){ { kilohertz }, KNOWN };
	return (struct reading){ .state = text ? UNKNOWN_UNREADABLE : UNKNOWN_UNSUPPORTED };
}

static void cpufreq_read(struct source *source, struct snapshot *snapshot,
			 const struct request *request)
{
	raw_columns_for_each(column, &snapshot->sets[ROWS_CPU], source) {
		rows_for_each(row, column->rows) {
			struct reading reading;

			if (!raw_column_wants(column, row))
				continue;
			reading = read_kilohertz(file_source_of(source)->host, row->id);
			raw_column_store(column, row_slot(column->rows, row), reading);
			if (reading.state == UNKNOWN_UNSUPPORTED)
				raw_column_explain_gaps(column, NO_DRIVER_NOTE);
		}
	}
}

static struct availability cpufreq_availability(struct source *source, const struct event_spec *of)
{
	AUTO_STRINGS strings policies = { 0 };

	host_list(file_source_of(source)->host, &policies, "/sys/devices/system/cpu/cpufreq");
	vec_for_each(name, &policies) {
		if (text_after(*name, "policy"))
			return (struct availability){ .exists = true };
	}
	return (struct availability){ .problem = NO_DRIVER_NOTE };
}

void cpufreq_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = file_source_free,
		.read[PHASE_SLOW] = cpufreq_read,
		.availability = cpufreq_availability,
	};

	events_declare_yielding(
		events, file_source_register(events, host, sizeof(struct file_source), &ops), &spec,
		1);
}
