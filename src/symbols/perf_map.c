#include "symbols/perf_map.h"

#include "base/clock.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MAX_FUNCTIONS 1000000
#define CHUNK_SIZE (4 << 20)
/* How often the file is looked at: for an address that it lacked, and otherwise. */
#define MISS_GAP_NS (10 * NS_PER_MS)
#define USUAL_GAP_NS (250 * NS_PER_MS)
/* Reading it may take one part of the time in this many. */
#define READING_DIVISOR 20
#define START_TICKS_FIELD 22

struct perf_map {
	const struct host *host;
	pid_t pid;
	int fd;
	functions table;
	off_t used;
	char last_bytes[64]; /* of what was used, to tell a file that was written anew */
	uint64_t looked_ns, took_ns;
};

struct perf_map *perf_map_new(const struct host *host, pid_t pid)
{
	struct perf_map *map = NEW(struct perf_map);

	*map = (struct perf_map){ host, pid, -1 };
	return map;
}

void perf_map_clear(functions *table)
{
	vec_for_each(function, table)
		free((char *)function->name);
	vec_free(table);
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	close_indirect(&map->fd);
	perf_map_clear(&map->table);
	free(map);
}

static void parse_line(functions *table, const char *text, size_t length, uint64_t rank)
{
	AUTO_FREE char *line = xstrndup(text, length);
	char *rest;
	uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);

	if (size && *rest == ' ' && *text_trim(rest))
		vec_push(table, (struct function){ start, size, xstrdup(text_trim(rest)), rank });
}

static void drop_overlapped(functions *table)
{
	size_t kept = 0;

	functions_sort(table);
	vec_for_each(function, table) {
		struct function *last = kept ? &table->at[kept - 1] : NULL;

		if (!last || function->start - last->start >= last->size) {
			table->at[kept++] = *function;
		} else if (function->rank > last->rank) {
			free((char *)last->name); /* NOLINT(clang-analyzer-unix.Malloc): each has
						     its own */
			*last = *function;
		} else {
			free((char *)function->name);
		}
	}
	table->len = kept;
}

size_t perf_map_parse(functions *table, const char *text, size_t length)
{
	const char *line = text, *end;

	vec_for_each(function, table)
		function->rank = 0;
	for (; (end = memchr(line, '\n', text + length - line)); line = end + 1) {
		if (table->len < MAX_FUNCTIONS)
			parse_line(table, line, end - line, line - text + 1);
	}
	drop_overlapped(table);
	return line - text;
}

/* The last of the pids in this line is the one that the process knows itself by. */
static long own_pid(const struct perf_map *map)
{
	AUTO_BUFFER struct buffer status = { 0 };
	const char *line = host_read(map->host, &status, "/proc/%d/status", map->pid) == 0 ?
				   strstr(status.data, "\nNSpid:") :
				   NULL;
	const char *last = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;

	return last ? strtol(last, NULL, 10) : map->pid;
}

/* Nothing removes these files, so one can be left from an earlier process with this pid. */
static bool is_older_than_process(const struct perf_map *map, const struct stat *file)
{
	AUTO_BUFFER struct buffer stat = { 0 };
	const char *field = host_read(map->host, &stat, "/proc/%d/stat", map->pid) == 0 ?
				    strrchr(stat.data, ')') :
				    NULL;
	uint64_t started_ns;

	for (int i = 2; field && i < START_TICKS_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (!field)
		return true;
	started_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
		     strtoull(field, NULL, 10) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	return timespec_to_ns(file->st_mtim) + NS_PER_SECOND < started_ns;
}

/* Anyone can write to /tmp, so the file must be the process's own, and no link may lead away. */
static int open_file(const struct perf_map *map)
{
	const struct open_how how = { O_PATH | O_NOFOLLOW | O_CLOEXEC,
				      .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	AUTO_FREE char *path = xasprintf("tmp/perf-%ld.map", own_pid(map));
	AUTO_CLOSE int process = host_open_directory(map->host, "/proc/%d", map->pid);
	AUTO_CLOSE int root = openat(process, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSE int place = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", place);
	struct stat file, owner;

	if (fstat(place, &file) != 0 || fstat(process, &owner) != 0 || !S_ISREG(file.st_mode) ||
	    (file.st_uid && file.st_uid != owner.st_uid) || is_older_than_process(map, &file))
		return -1;
	return open(link, O_RDONLY | O_CLOEXEC);
}

static void read_last_bytes(const struct perf_map *map, char *bytes)
{
	size_t size = MIN((size_t)map->used, sizeof(map->last_bytes));

	memset(bytes, 0, sizeof(map->last_bytes));
	if (pread(map->fd, bytes, size, map->used - (off_t)size) < 0)
		*bytes = '\0';
}

static void read_more(struct perf_map *map)
{
	char bytes[sizeof(map->last_bytes)];
	AUTO_FREE char *chunk = NULL;
	struct stat file;
	ssize_t length;

	read_last_bytes(map, bytes);
	if (memcmp(bytes, map->last_bytes, sizeof(bytes)) != 0) {
		perf_map_clear(&map->table);
		map->used = 0;
	}
	if (fstat(map->fd, &file) == 0 && file.st_size > map->used) {
		chunk = xreallocarray(NULL, 1, MIN(file.st_size - map->used, CHUNK_SIZE));
		length =
			pread(map->fd, chunk, MIN(file.st_size - map->used, CHUNK_SIZE), map->used);
		map->used += (off_t)perf_map_parse(&map->table, chunk, MAX(length, 0));
	}
	read_last_bytes(map, map->last_bytes);
}

/* Returns whether it has looked. */
static bool look(struct perf_map *map, uint64_t gap_ns)
{
	uint64_t began_ns = now_ns();

	if (map->looked_ns &&
	    began_ns < map->looked_ns + MAX(gap_ns, map->took_ns * READING_DIVISOR))
		return false;
	if (map->fd < 0) {
		capability_set raised = privilege_raise(PRIVILEGE_INSPECT);

		map->fd = open_file(map);
		privilege_lower(raised);
	}
	if (map->fd >= 0)
		read_more(map);
	map->looked_ns = now_ns();
	map->took_ns = map->looked_ns - began_ns;
	return true;
}

bool perf_map_exists(struct perf_map *map)
{
	look(map, USUAL_GAP_NS);
	return map->fd >= 0;
}

const char *perf_map_find(struct perf_map *map, uint64_t address)
{
	const struct function *function =
		perf_map_exists(map) ? functions_find(&map->table, address) : NULL;

	if (!function && look(map, MISS_GAP_NS))
		function = functions_find(&map->table, address);
	return function ? function->name : NULL;
}
