#include "sources/sleep/wait_text.h"

#include "sources/procfs/fd_table.h"

#include <ctype.h>
#include <sys/xattr.h>

#define MAX_REMEMBERED_SOCKETS 65536

/* Positions in a line of /proc/locks. A waiter's line has an arrow before its type. */
enum {
	LOCK_PID = 4,
	LOCK_FILE,
};

/* A lock that belongs to an open file has the pid -1, in a holder's line and in a waiter's. */
pid_t file_lock_holder(const char *locks, pid_t waiter, uint64_t inode)
{
	long holder = 0;

	for (const char *line = locks; line; line = next_line(line)) {
		bool is_waiter = text_after(skip_words(line, 1), "->");
		long pid = strtol(skip_words(line, LOCK_PID + is_waiter), NULL, 10);
		const char *file = skip_words(line, LOCK_FILE + is_waiter);
		const char *colon = memrchr(file, ':', strcspn(file, " \n"));

		if (!is_waiter)
			holder = pid;
		else if ((pid == waiter || (pid == -1 && inode)) && colon &&
			 (!inode || strtoull(colon + 1, NULL, 10) == inode))
			return holder > 0 && holder <= INT32_MAX ? (pid_t)holder : 0;
	}
	return 0;
}

static pid_t find_holder(struct wait_texts *texts, pid_t pid, int fd)
{
	AUTO_BUFFER struct buffer info = { 0 };
	uint64_t inode = 0;

	if (host_read(texts->host, &info, "/proc/%d/fdinfo/%d", pid, fd) == 0)
		record_find_key(info.data, "ino", &inode);
	if (!texts->locks.len)
		host_read(texts->host, &texts->locks, "/proc/locks");
	return file_lock_holder(buffer_text(&texts->locks), pid, inode);
}

static void forget_sockets(struct wait_texts *texts)
{
	strings_free(&texts->sockets);
	idmap_free(&texts->socket_by_inode);
}

/* By its peer, or by its own address if it has none. */
static char *describe_socket(struct wait_texts *texts, pid_t pid, int fd, uint64_t inode)
{
	AUTO_FREE char *path = xasprintf("%s/proc/%d/fd/%d", texts->host->root, pid, fd);
	const struct inet_socket *socket = NULL;
	AUTO_FREE char *address = NULL;
	char protocol[32] = "socket";

	getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	if (text_after(protocol, "TCP") || text_after(protocol, "UDP")) {
		socket_index_add(&texts->index, texts->host, pid, true);
		socket = socket_index_find(&texts->index, inode);
	}
	if (socket) {
		address = endpoint_format(socket->peer.port ? &socket->peer : &socket->local,
					  socket->family);
		return xasprintf("%s %s", inet_socket_protocol(socket), address);
	}
	for (char *letter = protocol; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return xstrndup(protocol, strcspn(protocol, "-"));
}

static const char *socket_text(struct wait_texts *texts, pid_t pid, int fd, uint64_t inode)
{
	uint32_t index = idmap_get(&texts->socket_by_inode, inode);

	if (index != NO_INDEX)
		return texts->sockets.at[index];
	if (texts->sockets.len == MAX_REMEMBERED_SOCKETS)
		forget_sockets(texts);
	idmap_put(&texts->socket_by_inode, inode, texts->sockets.len);
	vec_push(&texts->sockets, describe_socket(texts, pid, fd, inode));
	return *vec_last(&texts->sockets);
}

static void add_holder(struct buffer *text, const struct host *host, pid_t holder)
{
	AUTO_BUFFER struct buffer comm = { 0 };

	buffer_printf(text, " held by %d", holder);
	/* The file ends with a line break. */
	if (host_read(host, &comm, "/proc/%d/comm", holder) == 0 && comm.len)
		buffer_printf(text, " (%.*s)", (int)comm.len - 1, comm.data);
}

char *wait_text(struct wait_texts *texts, const struct wait *wait, const struct sleep *sleep,
		pid_t pid)
{
	uint64_t inode = wait->fd >= 0 ? socket_inode_in(wait->object) : 0;
	pid_t holder = wait->is_file_lock && wait->fd >= 0 ? find_holder(texts, pid, wait->fd) : 0;
	struct buffer text = { 0 };

	if (wait->call || *sleep->function)
		buffer_puts(&text, wait->call ?: sleep->function);
	else if (sleep->call >= 0)
		buffer_printf(&text, "system call %ld", sleep->call);
	else if (sleep->is_kernel_thread && privilege_is_held(PRIVILEGE_READ) &&
		 !privileges_are_from_file())
		buffer_puts(&text, "kernel");
	else
		return NULL;
	if (inode)
		buffer_printf(&text, " %s", socket_text(texts, pid, wait->fd, inode));
	else if (wait->object)
		buffer_printf(&text, " %s",
			      text_after(wait->object, "anon_inode:") ?: wait->object);
	if (holder)
		add_holder(&text, texts->host, holder);
	return buffer_take(&text);
}

void wait_texts_end_sample(struct wait_texts *texts)
{
	socket_index_free(&texts->index);
	buffer_free(&texts->locks);
}

void wait_texts_free(struct wait_texts *texts)
{
	wait_texts_end_sample(texts);
	forget_sockets(texts);
}
