/*
 * Reads a small /proc, in $FUZZ_PROC_ROOT, with every source that parses it. An input is lines
 * that name files, as "@proc/stat", each followed by that file's contents. Each is sampled in
 * turn, so that a file named twice gives a delta. The other files stay as they are below.
 */
#include "config/config.h"
#include "sources/cgroup/cgroup.h"
#include "sources/files/find_number.h"
#include "sources/sockets/sockets.h"
#include "sources/storage/storage.h"
#include "sources/system/system.h"
#include "sources/tasks/tasks.h"
#include "view/view.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_SAMPLES 4

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define STAT(id, threads)                                                                       \
	id " (sh) S 1 7 7 0 -1 4194304 112 0 3 0 212 17 0 0 20 0 " threads " 0 1761 40960 3 1 " \
	   "0 0 0 0 0 0 0 6 0 0 0 0 17 1 0 0\n"
#define STATUS "Name:\tsh\nUid:\t0\t0\t0\t0\nvoluntary_ctxt_switches:\t5\n"
#define IO "read_bytes: 4096\nwrite_bytes: 0\n"
#define PRESSURE "some avg10=0.00 avg60=0.00 avg300=0.00 total=5\n"

static const struct file {
	const char *path, *usual;
} files[] = {
	{ "proc/stat", "cpu  1 2 3 4 5 6 7 8 0 0\ncpu1 1 2 3 4 5 6 7 8 0 0\nctxt 9\n" },
	{ "proc/schedstat", "version 15\ncpu1 1 0 3 4 5 6 7 8 9\n" },
	{ "proc/meminfo", "MemTotal: 1000 kB\n" },
	{ "proc/loadavg", "0.10 0.20 0.30 1/85 8\n" },
	{ "proc/uptime", "17.61 3.00\n" },
	{ "proc/pressure/cpu", PRESSURE },
	{ "proc/pressure/memory", PRESSURE },
	{ "proc/pressure/io", PRESSURE },
	{ "proc/net/dev", "lo: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n" },
	{ "proc/net/tcp",
	  "sl\n0: 0100007F:0050 00000000:0000 0A 00000000:00000001 00:0 0 0 0 9\n" },
	{ "proc/net/udp", "sl\n" },
	{ "proc/diskstats", "8 0 sda 1 2 3 4 5 6 7 8 9 10 11\n" },
	{ "proc/self/mountinfo",
	  "1 1 8:0 / / rw - ext4 /dev/sda rw\n"
	  "2 1 0:9 / /c rw - cgroup2 none rw\n3 1 0:8 / /m rw - cgroup none rw,memory\n" },
	{ "proc/interrupts", "CPU1\n24: 5 IO-APIC  ttyS0\n" },
	{ "proc/slabinfo", "dentry 1 2 3 4 5 : tunables 0 0 0 : slabdata 1 1 0\n" },
	{ "proc/sys/kernel/sched_schedstats", "1\n" },
	{ "sys/devices/system/cpu/cpu1/topology/thread_siblings_list", "0-1\n" },
	{ "sys/devices/system/cpu/cpu1/topology/physical_package_id", "0\n" },
	{ "sys/devices/system/node/node0/cpulist", "0-1\n" },
	{ "c/a/cpu.stat", "usage_usec 9\nnr_periods 2\nnr_throttled 1\nthrottled_usec 5\n" },
	{ "c/a/cpu.max", "20000 100000\n" },
	{ "c/a/cpuset.cpus.effective", "0-1\n" },
	{ "c/a/io.stat", "8:0 rbytes=1 wbytes=2\n" },
	{ "c/a/b/cpu.pressure", PRESSURE },
	{ "m/a/b/memory.limit_in_bytes", "4096\n" },
	{ "m/a/b/memory.oom_control", "oom_kill 1\n" },
	{ "dev/kmsg", "" },
	{ "proc/7/stat", STAT("7", "2") },
	{ "proc/7/status", STATUS },
	{ "proc/7/statm", "10 3 2 1 0 4 0\n" },
	{ "proc/7/schedstat", "100 20 3\n" },
	{ "proc/7/io", IO },
	{ "proc/7/cgroup", "0::/a\n" },
	{ "proc/7/cmdline", "sh" },
	{ "proc/7/smaps_rollup", "Rss: 12 kB\nPss: 8 kB\n" },
	{ "proc/7/task/8/stat", STAT("8", "2") },
	{ "proc/7/task/8/status", STATUS },
	{ "proc/7/task/8/schedstat", "100 20 3\n" },
	{ "proc/7/task/8/io", IO },
};

static const char configuration[] =
	"[pane cpus]\nrows = cpu\ncolumns = core, package, cpu_*_time, schedstat_*, task_wait\n"
	"[pane machine]\nrows = system\ncolumns = stat_*, meminfo_*, load_*, uptime, pressure_*\n"
	"[pane interfaces]\nrows = interface\ncolumns = interface, net_*x_bytes, "
	"net_tx_compressed\n"
	"[pane tasks]\nrows = process\ncolumns = comm, state, user, ppid, nice, threads, command,\n"
	" user_time, memory_resident, memory_data, memory_rss, memory_uss, container,\n"
	" container_pid, cgroup_name\n"
	"[pane threads]\nrows = thread\ncolumns = comm, last_cpu, task_*, io_*_bytes\n"
	"[pane flat]\nrows = cgroup\ncolumns = cgroup, user_time, zombies\n"
	"[pane cgroups]\nrows = cgroup_tree\ncolumns = cgroup_*, pressure_cpu_some, zombies\n"
	"[pane nodes]\nrows = node\ncolumns = node, cpu_busy_time\n"
	"[pane disks]\ncolumns = disk_name, disk_*_time\n"
	"[pane mounts]\ncolumns = fs_type\n"
	"[pane listeners]\nrows = listener\ncolumns = listen_queue, listen_drops\n"
	"[pane irqs]\ncolumns = irq_*\n"
	"[pane slabs]\ncolumns = slab_*\n"
	"[pane errors]\nrows = kernel_error\ncolumns = kernel_error_*, pid, comm, cgroup\n"
	"[pane all]\nstack = nodes, cpus, machine, interfaces, tasks, threads, cgroups, disks,\n"
	" mounts, listeners, irqs, slabs, flat, errors\n";

static struct host host;

static void put(const struct file *file, const char *contents, size_t size)
{
	AUTO_FREE char *path = xasprintf("%s/%s", host.root, file->path);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (write(fd, contents, size) != (ssize_t)size || ftruncate(fd, (off_t)size) != 0)
		abort();
}

static void restore(const struct file *file)
{
	put(file, file->usual, strlen(file->usual));
}

static void make_tree(void)
{
	const char *root = getenv("FUZZ_PROC_ROOT");

	array_for_each(file, files) {
		AUTO_FREE char *path = xasprintf("%s/%s", root, file->path);

		for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
			*slash = '\0';
			mkdir(path, 0700);
		}
	}
	if (!host_init(&host, root, &(struct error){ 0 }))
		abort();
	array_for_each(file, files)
		restore(file);
}

static void check_cell(const struct column *column, struct value value)
{
	if (value.state != KNOWN)
		return;
	if (column->unit == UNIT_TEXT) {
		text_width(value.text);
	} else if (!isfinite(value.number) || (value.number < 0 && column->unit != UNIT_ID)) {
		fprintf(stderr, "%s is %g\n", column->name, value.number);
		abort();
	}
}

static void sample(struct engine *engine, const struct view *view, enum refresh refresh)
{
	engine_refresh(engine, refresh);
	vec_for_each(table, &view->tables) {
		for (size_t position = 0; position < (*table)->order.len; position++) {
			vec_for_each(column, &(*table)->columns)
				check_cell(column, table_cell(*table, column, position));
		}
	}
}

/* Moves `at` past a line that names a file. */
static const struct file *take_name(const char **at, const char *end)
{
	array_for_each(file, files) {
		size_t length = strlen(file->path);

		if ((size_t)(end - *at) >= length + 2 && **at == '@' &&
		    memcmp(*at + 1, file->path, length) == 0 && (*at)[length + 1] == '\n') {
			*at += length + 2;
			return file;
		}
	}
	return NULL;
}

static void follow(struct engine *engine, const struct view *view, const char *at, const char *end)
{
	const struct file *changed[MAX_SAMPLES];
	size_t count = 0;

	sample(engine, view, REFRESH_BASELINE);
	while (count < MAX_SAMPLES && (changed[count] = take_name(&at, end))) {
		const char *next = memchr(at, '@', end - at) ?: end;
		AUTO_FREE char *text = xstrndup(at, next - at);

		find_number(text, NULL, 3);
		find_number(text, "Tcp: InSegs", 1);
		put(changed[count++], at, next - at);
		sample(engine, view, REFRESH_SAMPLE);
		at = next;
	}
	while (count)
		restore(changed[--count]);
}

static struct view *watch_everything(struct engine *engine, struct panes *panes,
				     struct defaults *defaults)
{
	static void (*const sources[])(struct events *, const struct host *) = {
		cpustat_register,  schedstat_register,	  netdev_register,     machine_register,
		topology_register, rollup_register,	  cmdline_register,    diskstats_register,
		mounts_register,   listeners_register,	  interrupts_register, slabs_register,
		cgroups_register,  cgroup_names_register, kernel_log_register,
	};
	struct error error = { 0 };
	struct view *view = NULL;

	constants_register(&engine->events, &host, &engine->target);
	tasks_register(&engine->events, &host);
	array_for_each(add, sources)
		(*add)(&engine->events, &host);
	if (config_apply(&engine->catalogue, panes, defaults, "fuzz", configuration, &error))
		view = view_new(engine, panes_lookup(panes, "all"),
				&(struct view_options){ ROWS_NONE }, &error);
	if (!view) {
		complain("%s", error.message);
		abort();
	}
	view_watch(view);
	return view;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data, *probe = text;
	struct defaults defaults = { 0 };
	struct panes panes = { 0 };
	struct engine engine;
	struct view *view;

	if (!take_name(&probe, text + size))
		return 0;
	if (!host.root[0])
		make_tree();
	engine_init(&engine);
	view = watch_everything(&engine, &panes, &defaults);
	follow(&engine, view, text, text + size);
	view_free(view);
	defaults_free(&defaults);
	panes_free(&panes);
	engine_free(&engine);
	return 0;
}
