/* A row for each descriptor of the chosen processes. No file is touched, so none can block. */
#include "sources/descriptors/descriptors.h"
#include "sources/procfs/fd_table.h"
#include "sources/procfs/file_source.h"
#include "sources/sockets/socket_list.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum {
	PART_NUMBERS,
	PART_TYPE,
	PART_MODE,
	PART_NAME,
};

enum {
	PID,
	FD
};

/* Positions in a line of /proc/net/unix. */
enum {
	UNIX_INODE = 6,
	UNIX_PATH
};

/* clang-format off */
static const struct event_spec specs[] = {
	{ "fd", "FD", EVENT_PROPERTY, UNIT_ID, ON_FILE, PART_NUMBERS, FIELD(FD),
	  .description = "The descriptor's number" },
	{ "file_type", "TYPE", EVENT_PROPERTY, UNIT_TEXT, ON_FILE, PART_TYPE,
	  .description = "file, pipe, tcp, udp, unix, socket, or anon for the kernel's other objects" },
	{ "file_mode", "MODE", EVENT_PROPERTY, UNIT_TEXT, ON_FILE, PART_MODE,
	  .description = "r if it is open for reading, and w for writing" },
	{ "file_name", "NAME", EVENT_PROPERTY, UNIT_TEXT, ON_FILE, PART_NAME,
	  .description = "The path, or a socket's addresses and state" },
};

static const struct event_spec pid_spec = {
	"pid", "PID", EVENT_PROPERTY, UNIT_ID, ON_FILE, PART_NUMBERS, FIELD(PID)
};
/* clang-format on */

struct sample {
	struct file_source *file;
	struct snapshot *snapshot;
	int proc;
	struct socket_index sockets;

	/* Of the current process, and read for its first socket. */
	pid_t pid;
	bool has_sockets;
	struct buffer unix_table;
	struct idmap unix_line_by_inode;
};

static void read_socket_tables(struct sample *sample)
{
	const struct host *host = sample->file->host;

	sample->has_sockets = true;
	socket_index_add(&sample->sockets, host, sample->pid, true);
	host_read(host, &sample->unix_table, "/proc/%d/net/unix", sample->pid);
	idmap_free(&sample->unix_line_by_inode);
	for (const char *line = sample->unix_table.data; (line = next_line(line));)
		idmap_put(&sample->unix_line_by_inode,
			  strtoull(skip_words(line, UNIX_INODE), NULL, 10),
			  line - sample->unix_table.data);
}

static char *describe_inet(const struct inet_socket *socket)
{
	AUTO_FREE char *local = endpoint_format(&socket->local, socket->family),
		       *peer = endpoint_format(&socket->peer, socket->family);
	bool is_tcp = socket->protocol == IPPROTO_TCP;

	return xasprintf("%s%s%s%s%s", local, socket->peer.port ? " -> " : "",
			 socket->peer.port ? peer : "", is_tcp ? " " : "",
			 is_tcp ? tcp_state_name(socket->state) : "");
}

/* Returns its name, which the caller frees. */
static char *describe_socket(struct sample *sample, int fd, const char *link, const char **type)
{
	AUTO_FREE char *path =
		xasprintf("%s/proc/%d/fd/%d", sample->file->host->root, sample->pid, fd);
	const struct inet_socket *inet;
	char protocol[32] = "";
	const char *name;
	uint32_t line;

	if (!sample->has_sockets)
		read_socket_tables(sample);
	inet = socket_index_find(&sample->sockets, socket_inode_in(link));
	line = idmap_get(&sample->unix_line_by_inode, socket_inode_in(link));
	*type = inet ? inet_socket_protocol(inet) : line != NO_INDEX ? "unix" : "socket";
	if (inet)
		return describe_inet(inet);
	name = line == NO_INDEX ? "" : skip_words(sample->unix_table.data + line, UNIX_PATH);
	if (strcspn(name, "\n"))
		return xstrndup(name, strcspn(name, "\n"));
	if (line == NO_INDEX)
		getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	return xasprintf("%s%s%s", link, *protocol ? " " : "", protocol);
}

/* The link's own permissions say how it was opened. */
static const char *mode_of(const struct fd_table *table)
{
	static const char *const modes[] = { "", "r", "w", "rw" };
	struct stat status = { 0 };

	fstatat(dirfd(table->listing), table->name, &status, AT_SYMLINK_NOFOLLOW);
	return modes[!!(status.st_mode & S_IRUSR) + 2 * !!(status.st_mode & S_IWUSR)];
}

static void add_file(struct sample *sample, const struct fd_table *table, const char *link)
{
	struct row_set *set = &sample->snapshot->sets[ROWS_FILE];
	const struct row *row = snapshot_visit(sample->snapshot, ROWS_FILE,
					       (uint64_t)sample->pid << 32 | table->fd);
	const char *type = *link == '/' ? "file" : text_after(link, "pipe:") ? "pipe" : "anon";
	AUTO_FREE char *name = socket_inode_in(link) ?
				       describe_socket(sample, table->fd, link, &type) :
				       xstrdup(text_after(link, "anon_inode:") ?: link);
	struct record record;

	record_begin(&record);
	record_set(&record, PID, sample->pid);
	record_set(&record, FD, table->fd);
	file_source_store(sample->file, set, PART_NUMBERS, row, &record);
	file_source_store_text(sample->file, set, PART_TYPE, row, type);
	file_source_store_text(sample->file, set, PART_MODE, row, mode_of(table));
	file_source_store_text(sample->file, set, PART_NAME, row, name);
}

static void list_files(struct sample *sample, pid_t pid)
{
	AUTO_FD_TABLE struct fd_table table = { 0 };
	int error = fd_table_open(&table, sample->proc, pid);
	AUTO_FREE char *note = NULL;
	char link[PATH_MAX];

	sample->pid = pid;
	sample->has_sockets = false;
	while (!error && fd_table_next(&table)) {
		int failure = fd_table_link(&table, link);

		/* It may just have been closed. */
		error = failure == EACCES ? failure : 0;
		if (!failure || failure == ENAMETOOLONG)
			add_file(sample, &table, failure ? "/... (too long)" : link);
	}
	if (!error)
		return;
	note = xasprintf("cannot list the files of %d: %s", pid,
			 error == EACCES ? "that takes its own user, or root" : strerror(error));
	raw_columns_for_each(column, &sample->snapshot->sets[ROWS_FILE], &sample->file->source)
		raw_column_set_note(column, note);
}

/* The names of other users' files are not for whoever runs a copy with file capabilities. */
static void read_subjects(struct sample *sample, const struct request *request)
{
	capability_set raised = privilege_raise(PRIVILEGE_READ);
	AUTO_CLOSE int proc = host_open_directory(sample->file->host, "/proc");
	const struct target *target = sample->snapshot->target;

	sample->proc = proc;
	if (request->subject.pid || target->command)
		list_files(sample, request->subject.pid ?: target->command);
	for (size_t i = 0; !request->subject.pid && i < target->pids.len; i++)
		list_files(sample, target->pids.at[i]);
	privilege_lower(raised);
}

static void open_files_read(struct source *source, struct snapshot *snapshot,
			    const struct request *request)
{
	struct sample sample = { file_source_of(source), snapshot };

	if (!snapshot->sets[ROWS_FILE].wanted)
		return;
	raw_columns_for_each(column, &snapshot->sets[ROWS_FILE], source)
		raw_column_set_note(column, NULL);
	read_subjects(&sample, request);
	snapshot_remove_unvisited(snapshot, ROWS_FILE);
	socket_index_free(&sample.sockets);
	buffer_free(&sample.unix_table);
	idmap_free(&sample.unix_line_by_inode);
}

void open_files_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = file_source_free,
		.read[PHASE_SLOW] = open_files_read,
	};
	struct source *source =
		file_source_register(events, host, sizeof(struct file_source), &ops);

	events_declare_yielding(events, source, specs, ARRAY_SIZE(specs));
	events_declare(events, source, &pid_spec, 1);
}
