#include "cli/doctor.h"

#include "cli/probe.h"
#include "model/diagnosis.h"
#include "sources/perf/access.h"

static char *make_setcap_command(const struct host *host)
{
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	struct buffer command = { 0 };

	buffer_printf(&command, "sudo setcap %s,cap_sys_ptrace,cap_dac_read_search,cap_syslog=p '",
		      access_needs_admin(host) ? "cap_sys_admin" :
		      HAVE_LIBBPF	       ? "cap_perfmon,cap_bpf" :
						 "cap_perfmon");
	for (const char *letter = program ?: "evtop"; *letter; letter++) {
		if (*letter == '\'')
			buffer_puts(&command, "'\\'");
		buffer_putc(&command, *letter);
	}
	buffer_putc(&command, '\'');
	return buffer_take(&command);
}

void doctor_write(struct buffer *out, struct engine *engine, const struct host *host)
{
	AUTO_FREE char *setcap = make_setcap_command(host);
	struct diagnosis diagnosis = { out, &engine->events, &engine->snapshot, setcap };

	probe_events(engine);
	vec_for_each(source, &engine->events.sources) {
		if ((*source)->ops->diagnose)
			(*source)->ops->diagnose(*source, &diagnosis);
	}
}
