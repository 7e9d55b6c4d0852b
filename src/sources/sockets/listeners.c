/*
 * A row for each address that TCP listens on, or that an unconnected UDP socket is bound to. The
 * sockets that share one through SO_REUSEPORT are added up.
 */
#include "sources/procfs/file_source.h"
#include "sources/procfs/task.h"
#include "sources/sockets/owners.h"
#include "sources/sockets/socket_list.h"
#include "sources/sockets/sockets.h"

enum {
	PART_ANY,
	PART_TCP,
	PART_UDP,
	PART_KEY,
	PART_PROTOCOL,
	PART_PID,
	PART_COMM,
};

enum {
	QUEUE,
	LIMIT,
	DROPS,
	FULLEST,
	SOCKETS
};

#define LISTEN(name, title, type, unit, part, position, text, why)                     \
	{                                                                              \
		"listen_" name, title, type, unit, ON_LISTENER, part, FIELD(position), \
			.description = (text), .why_unknown = (why)                    \
	}
#define OF_TCP "UDP has no connections to queue"
#define OF_UDP "a TCP listener holds no data"
#define NO_OWNER "no process here has it: it is the kernel's, or another container's"

/* clang-format off */
static const struct event_spec specs[] = {
	{ "listener", "LISTENER", EVENT_PROPERTY, UNIT_TEXT, ON_LISTENER, PART_KEY,
	  .description = "The protocol, address and port" },
	{ "listen_protocol", "PROTO", EVENT_PROPERTY, UNIT_TEXT, ON_LISTENER, PART_PROTOCOL,
	  .description = "tcp or udp" },
	LISTEN("queue", "QUEUE", EVENT_LEVEL, UNIT_COUNT, PART_TCP, QUEUE,
	       "Connections that wait to be accepted", OF_TCP),
	LISTEN("backlog", "BACKLOG", EVENT_LEVEL, UNIT_COUNT, PART_TCP, LIMIT,
	       "The limit of that queue, which takes one more", OF_TCP),
	LISTEN("buffered", "BUFFERED", EVENT_LEVEL, UNIT_BYTES, PART_UDP, QUEUE,
	       "Memory of the datagrams that wait to be read", OF_UDP),
	LISTEN("buffer_size", "BUFFER", EVENT_LEVEL, UNIT_BYTES, PART_UDP, LIMIT,
	       "The limit of that memory", OF_UDP),
	LISTEN("drops", "DROPS", EVENT_COUNTER, UNIT_COUNT, PART_ANY, DROPS,
	       "Attempts to connect, or datagrams, that were dropped", NULL),
	{ "listen_fullest", "FULL%", EVENT_LEVEL, UNIT_PERCENT, ON_LISTENER, PART_ANY, FIELD(FULLEST),
	  .description = "How full the fullest socket's queue or buffer is", .flags = EVENT_LARGEST,
	  .scale = 100.0 / WHOLE_SHARE },
	LISTEN("sockets", "SOCKETS", EVENT_LEVEL, UNIT_COUNT, PART_ANY, SOCKETS,
	       "Sockets that share the address", NULL),
};

static const struct event_spec owner_specs[] = {
	{ "pid", "PID", EVENT_PROPERTY, UNIT_ID, ON_LISTENER, PART_PID, .why_unknown = NO_OWNER },
	{ "comm", "COMMAND", EVENT_PROPERTY, UNIT_TEXT, ON_LISTENER, PART_COMM, .why_unknown = NO_OWNER },
};
/* clang-format on */

struct listener {
	uint32_t serial; /* of its row */
	uint64_t seen_in; /* the number of the sample */
	struct inet_socket oldest; /* by inode */
	uint64_t sums[SOCKETS + 1];
	struct owner owner;
};

struct listeners {
	struct file_source file;
	VEC(struct listener) all; /* by slot */
	struct idmap drops_before, drops_now; /* by inode */
	uint64_t next_search_ns;
	struct snapshot *snapshot;
};

/* Each socket's growth is added, since sockets come and go. */
static uint32_t new_drops(struct listeners *listeners, const struct inet_socket *socket)
{
	uint32_t before = idmap_get(&listeners->drops_before, socket->inode);

	idmap_put(&listeners->drops_now, socket->inode, MIN(socket->drops, NO_INDEX - 1));
	return socket->drops - (before == NO_INDEX ? 0 : before);
}

static uint64_t share_in_use(const struct inet_socket *socket)
{
	return MIN((uint64_t)socket->queue * WHOLE_SHARE / MAX(socket->limit, 1), WHOLE_SHARE);
}

static void visit_socket(void *context, const struct inet_socket *socket)
{
	struct listeners *listeners = context;
	struct snapshot *snapshot = listeners->snapshot;
	const struct rows *rows = &snapshot->sets[ROWS_LISTENER].rows;
	AUTO_FREE char *address = endpoint_format(&socket->local, socket->family),
		       *name = xasprintf("%s %s", inet_socket_protocol(socket), address);
	const struct row *row = snapshot_visit_named(snapshot, ROWS_LISTENER, name);
	struct listener *listener;

	vec_grow(&listeners->all, rows->slots.len);
	listener = &listeners->all.at[row_slot(rows, row)];
	if (listener->serial != row->serial)
		*listener = (struct listener){ row->serial };
	if (listener->seen_in != snapshot->number)
		listener->sums[QUEUE] = listener->sums[LIMIT] = listener->sums[FULLEST] =
			listener->sums[SOCKETS] = 0;
	if (listener->seen_in != snapshot->number || socket->inode < listener->oldest.inode)
		listener->oldest = *socket;
	listener->seen_in = snapshot->number;
	listener->sums[QUEUE] += socket->queue;
	listener->sums[LIMIT] += socket->limit;
	listener->sums[DROPS] += new_drops(listeners, socket);
	listener->sums[FULLEST] = MAX(listener->sums[FULLEST], share_in_use(socket));
	listener->sums[SOCKETS]++;
}

static void list_sockets(struct listeners *listeners, struct snapshot *snapshot)
{
	const struct socket_query queries[] = {
		{ IPPROTO_TCP, BIT(TCP_LISTEN), true, visit_socket, listeners },
		{ IPPROTO_UDP, BIT(TCP_CLOSE), true, visit_socket, listeners },
	};
	AUTO_FREE char *note = NULL;

	listeners->snapshot = snapshot;
	array_for_each(query, queries) {
		int error = socket_list(listeners->file.host, query);

		if (error && !note)
			note = xasprintf("cannot list %s's sockets: %s",
					 query->protocol == IPPROTO_TCP ? "TCP" : "UDP",
					 strerror(error));
	}
	idmap_free(&listeners->drops_before);
	listeners->drops_before = listeners->drops_now;
	listeners->drops_now = (struct idmap){ 0 };
	snapshot_remove_unvisited(snapshot, ROWS_LISTENER);
	raw_columns_for_each(column, &snapshot->sets[ROWS_LISTENER], &listeners->file.source)
		raw_column_set_note(column, note);
}

static void find_owners(struct listeners *listeners, const struct rows *rows)
{
	owner_list owners = { 0 };

	rows_for_each(row, rows) {
		struct listener *listener = &listeners->all.at[row_slot(rows, row)];

		if (listener->owner.inode != listener->oldest.inode)
			listener->owner = (struct owner){ listener->oldest.inode };
		vec_push(&owners, &listener->owner);
	}
	owners_update(&owners, listeners->file.host, &listeners->next_search_ns);
	vec_free(&owners);
}

static void store_owner(struct file_source *file, struct raw_column *column, uint32_t slot,
			const struct owner *owner)
{
	struct task_stat stat;

	if (owner->state == UNKNOWN_DENIED && !column->note)
		raw_column_explain_gaps(column, task_explain_denial());
	if (owner->state != KNOWN)
		raw_column_set_unknown(column, slot, owner->state);
	else if (column->spec->part == PART_PID)
		raw_column_set(column, slot, owner->pid);
	else if (!host_read(file->host, &file->contents, "/proc/%d/stat", owner->pid) &&
		 task_parse_stat(&stat, file->contents.data))
		raw_column_set_text(column, slot, stat.comm);
	else
		raw_column_set_unknown(column, slot, UNKNOWN_GONE);
}

static void store_sum(struct raw_column *column, uint32_t slot, const struct listener *listener)
{
	const struct inet_socket *socket = &listener->oldest;
	int position = __builtin_ctzll(column->spec->fields);

	if (column->spec->part == (socket->protocol == IPPROTO_TCP ? PART_UDP : PART_TCP)) {
		raw_column_set_unknown(column, slot, UNKNOWN_INAPPLICABLE);
	} else if (((position == LIMIT || position == FULLEST) && !socket->has_limit) ||
		   (position == DROPS && !socket->has_drops)) {
		raw_column_set_unknown(column, slot, UNKNOWN_UNSUPPORTED);
		raw_column_explain_gaps(column, "only sock_diag gives it, and only for evtop's own "
						"network namespace");
	} else {
		raw_column_set(column, slot, listener->sums[position]);
	}
}

static void listeners_read(struct source *source, struct snapshot *snapshot,
			   const struct request *request)
{
	struct listeners *listeners = (struct listeners *)source;
	struct row_set *set = &snapshot->sets[ROWS_LISTENER];
	struct file_source *file = &listeners->file;

	if (!set->wanted)
		return;
	list_sockets(listeners, snapshot);
	if (file_source_wants(file, set, PART_PID) || file_source_wants(file, set, PART_COMM))
		find_owners(listeners, &set->rows);
	rows_for_each(row, &set->rows) {
		uint32_t slot = row_slot(&set->rows, row);
		const struct listener *listener = &listeners->all.at[slot];

		file_source_store_text(file, set, PART_KEY, row, row_set_name(set, row));
		file_source_store_text(file, set, PART_PROTOCOL, row,
				       inet_socket_protocol(&listener->oldest));
		raw_columns_for_each(column, set, source) {
			if (column->spec->part >= PART_PID)
				store_owner(file, column, slot, &listener->owner);
			else if (column->spec->fields)
				store_sum(column, slot, listener);
		}
	}
}

static void listeners_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	diagnosis_add_event(diagnosis, "listeners (listen_ events)", BUILTIN_PREFIX "listen_drops");
}

static void listeners_free(struct source *source)
{
	struct listeners *listeners = (struct listeners *)source;

	vec_free(&listeners->all);
	idmap_free(&listeners->drops_before);
	file_source_free(source);
}

void listeners_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = listeners_free,
		.read[PHASE_SLOW] = listeners_read,
		.diagnose = listeners_diagnose,
		.can_rest = true,
	};
	struct source *source = file_source_register(events, host, sizeof(struct listeners), &ops);

	events_declare_yielding(events, source, specs, ARRAY_SIZE(specs));
	events_declare(events, source, owner_specs, ARRAY_SIZE(owner_specs));
}
