/* /proc/PID/cmdline: a process's command line. */
#include "base/label.h"
#include "sources/tasks/slow_files.h"
#include "sources/tasks/tasks.h"

#include <stdio.h>

static const struct event_spec spec = {
	"command",
	"COMMAND",
	EVENT_PROPERTY,
	UNIT_TEXT,
	ON_PROCESS,
	.description = "The full command line, up to 128 KiB; [name] for a task that has none",
};

static void cmdline_parse(struct reading *reading, struct buffer *contents,
			  const struct task_stat *stat)
{
	char bracketed[sizeof(stat->comm) + 2];
	size_t length = contents ? contents->len : 0;

	while (length && !contents->data[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		contents->data[i] = contents->data[i] ?: ' ';
	snprintf(bracketed, sizeof(bracketed), stat->comm[0] == '[' ? "%s" : "[%s]", stat->comm);
	reading->text = label_replace_text(reading->text, length ? contents->data : bracketed);
	reading->state = KNOWN;
}

void cmdline_register(struct events *events, const struct host *host)
{
	static const struct slow_file file = {
		.name = "cmdline",
		.limit = 128 << 10,
		.privilege = PRIVILEGE_INSPECT, /* only where /proc has hidepid */
		.steady = true,
		.specs = &spec,
		.spec_count = 1,
		.parse = cmdline_parse,
	};

	slow_file_register(events, host, &file);
}
