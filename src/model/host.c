#include "model/host.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>

/* /proc/net/dev takes about 1 MiB for 8,000 interfaces. */
#define MAX_FILE_SIZE (256 << 20)

/* Each holds a page of the kernel's memory. */
#define MAX_KEPT_DESCRIPTORS 1024
/* With a smaller allowance, there are none to spare for the whole machine's files. */
#define FEWEST_KEPT_DESCRIPTORS 32

#define RESOLVE(path, host, format)                     \
	do {                                            \
		va_list arguments;                      \
		va_start(arguments, format);            \
		resolve(path, host, format, arguments); \
		va_end(arguments);                      \
	} while (0)

static void resolve(char path[PATH_MAX], const struct host *host, const char *format,
		    va_list arguments)
{
	char *rest = stpcpy(path, host->root);
	size_t room = path + PATH_MAX - rest;

	/* A path that was cut could name another file; an empty one names none. */
	if ((size_t)vsnprintf(rest, room, format, arguments) >= room)
		path[0] = '\0';
}

capability_set host_raise(const struct host *host)
{
	return host->root[0] ? privilege_raise(PRIVILEGE_INSPECT) : 0;
}

static int read_file(const struct host *host, struct buffer *contents, const char *path,
		     enum read_style style)
{
	capability_set raised = host_raise(host);
	int error = buffer_read_file(contents, AT_FDCWD, path, MAX_FILE_SIZE, style);

	privilege_lower(raised);
	return error;
}

int host_open_directory(const struct host *host, const char *format, ...)
{
	capability_set raised = host_raise(host);
	char path[PATH_MAX];
	int directory;

	RESOLVE(path, host, format);
	directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	privilege_lower(raised);
	return directory;
}

int host_read(const struct host *host, struct buffer *contents, const char *format, ...)
{
	char path[PATH_MAX];

	RESOLVE(path, host, format);
	return read_file(host, contents, path, READ_TO_END);
}

int host_read_again(const struct host *host, struct buffer *contents, const char *path, int *kept)
{
	if (*kept < 0 && !host->root[0] && host->is_procfs &&
	    host_kept_descriptors() >= FEWEST_KEPT_DESCRIPTORS)
		*kept = open(path, O_RDONLY | O_CLOEXEC);
	if (*kept >= 0 && buffer_read(contents, *kept, MAX_FILE_SIZE, READ_AGAIN) == 0)
		return 0;
	close_indirect(kept);
	*kept = -1;
	return host_read(host, contents, "%s", path);
}

char *host_read_line(const struct host *host, const char *format, ...)
{
	AUTO_BUFFER struct buffer contents = { 0 };
	char path[PATH_MAX];

	RESOLVE(path, host, format);
	if (read_file(host, &contents, path, READ_ONE_RECORD))
		return NULL;
	return xstrdup(text_trim(contents.data));
}

void host_list(const struct host *host, strings *names, const char *format, ...)
{
	capability_set raised = host_raise(host);
	char path[PATH_MAX];

	RESOLVE(path, host, format);
	files_list(names, AT_FDCWD, path);
	privilege_lower(raised);
}

static struct perf_cpu_map *read_cpus(const struct host *host, const char *which)
{
	AUTO_FREE char *list = host_read_line(host, "/sys/devices/system/cpu/%s", which);

	return list && *list ? perf_cpu_map__new(list) : NULL;
}

struct perf_cpu_map *host_online_cpus(const struct host *host)
{
	return read_cpus(host, "online");
}

bool host_has_cpu_beyond(const struct host *host, const struct perf_cpu_map *cpus)
{
	struct perf_cpu_map *online = host_online_cpus(host);
	bool found = false;

	for (int i = 0; online && i < perf_cpu_map__nr(online); i++)
		found |= !perf_cpu_map__has(cpus, perf_cpu_map__cpu(online, i));
	perf_cpu_map__put(online);
	return found;
}

struct perf_cpu_map *host_possible_cpus(const struct host *host)
{
	return read_cpus(host, "possible");
}

bool host_read_number(const struct host *host, const char *path, long *number)
{
	AUTO_FREE char *line = host_read_line(host, "%s", path);
	char *end = line;

	if (line)
		*number = strtol(line, &end, 0);
	return end != line;
}

bool host_has(const struct host *host, const char *path)
{
	AUTO_FREE char *full = xasprintf("%s%s", host->root, path);
	capability_set raised = host_raise(host);
	bool exists = faccessat(AT_FDCWD, full, F_OK, AT_EACCESS) == 0;

	privilege_lower(raised);
	return exists;
}

static bool is_on_procfs(int fd)
{
	struct statfs filesystem;

	return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC;
}

bool host_is_overmounted(const struct host *host, const char *path)
{
	AUTO_CLOSE int root = host_open_directory(host, "/");
	AUTO_CLOSE int file = openat(root, path + 1, O_PATH | O_CLOEXEC);

	return host->is_procfs && file >= 0 && !is_on_procfs(file);
}

/* NSpid has one number for each pid namespace from /proc's down to evtop's own. */
static bool shares_pids(const struct host *host)
{
	AUTO_BUFFER struct buffer status = { 0 };
	AUTO_FREE char *alone = xasprintf("\nNSpid:\t%d\n", getpid());
	AUTO_FREE char *same = xasprintf("\nPid:\t%d\n", getpid());

	return host_read(host, &status, "/proc/self/status") == 0 &&
	       strstr(status.data, strstr(status.data, "\nNSpid:") ? alone : same);
}

bool host_init(struct host *host, const char *root, struct error *error)
{
	AUTO_CLOSE int proc = -1;
	clockid_t clock;

	*host = (struct host){ 0 };
	if (root && strlen(root) >= sizeof(host->root) / 2)
		return fail(error, "--root: the path is too long");
	if (root)
		stpcpy(host->root, root);
	proc = host_open_directory(host, "/proc");
	if (proc < 0)
		return fail(error, "cannot open %s/proc: %s%s", host->root, strerror(errno),
			    root ? "; --root takes the directory that holds proc and sys" : "");
	host->is_procfs = is_on_procfs(proc);
	host->is_live =
		host->is_procfs && shares_pids(host) && clock_getcpuclockid(getpid(), &clock) == 0;
	return true;
}

size_t host_kept_descriptors(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return MIN(limit.rlim_cur / 16, MAX_KEPT_DESCRIPTORS);
}

bool host_is_in_first_namespace(const struct host *host, enum namespace_type type)
{
	/* The kernel's PROC_PID_INIT_INO and its kin. */
	static const struct {
		const char *name;
		ino_t inode;
	} first[] = {
		[NAMESPACE_PID] = { "pid", 0xEFFFFFFCU },
		[NAMESPACE_CGROUP] = { "cgroup", 0xEFFFFFFBU },
		[NAMESPACE_TIME] = { "time", 0xEFFFFFFAU },
	};
	AUTO_FREE char *path = xasprintf("%s/proc/self/ns/%s", host->root, first[type].name);
	capability_set raised = host_raise(host);
	struct stat status;
	/* A kernel that has no such namespaces has no file for them. */
	bool is_first =
		stat(path, &status) != 0 ? errno == ENOENT : status.st_ino == first[type].inode;

	privilege_lower(raised);
	return is_first;
}

enum value_state state_from_errno(int error)
{
	switch (error) {
	case 0:
		return KNOWN;
	case EACCES:
	case EPERM:
		return UNKNOWN_DENIED;
	case ENOENT:
	case EOPNOTSUPP:
		return UNKNOWN_UNSUPPORTED;
	case ESRCH:
		return UNKNOWN_GONE;
	default:
		return UNKNOWN_UNREADABLE;
	}
}
