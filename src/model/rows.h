/*
 * The rows of one kind. A row keeps its slot, an index, while it lives, so everything about it is
 * an array lookup. Slots are used again; serial numbers are not.
 *
 * Most rows do not change from one sample to the next, so those that do are listed, and later
 * stages work on that list.
 */
#pragma once

#include "base/idmap.h"
#include "model/row_kinds.h"

struct row {
	uint64_t id; /* a CPU's number, a pid, a tid, or id_of_text() of a name */
	union {
		uint64_t birth; /* a task's start time, which tells apart two tasks with one id */
		uint64_t depth; /* a nested row's, from 0 at the top */
	};
	uint64_t time_ns; /* when it was last read */
	uint64_t interval_ns; /* since the reading before; 0 if there was none */
	uint32_t serial; /* 0 in a free slot */
	uint32_t parent; /* a slot, if its kind has a parent or it is below another row */
	uint32_t exits; /* how many processes that ended in this interval it stands for */
	uint8_t changed; /* for how many more samples it is listed as changed, this one included */
	bool selected : 1; /* part of the target */
	bool newborn : 1; /* its counters began at 0 during this interval */
	bool ran : 1;
	bool ended : 1; /* it has counts for this interval, but no task is left to read */
	/* Some of a process's threads or children ended, with counts that no sample saw. */
	bool lost_threads : 1, lost_children : 1;
	bool shares_memory : 1; /* a process in its parent's address space, as after vfork */
	bool is_kernel_thread : 1; /* as its stat said; recordings do not keep it */
	bool is_followed : 1; /* a process of which a hook will tell when any thread runs */
	bool is_old : 1; /* a task whose drifting levels are all marked as old */
	bool not_in_totals : 1; /* its counts repeat those of other rows, or are of another sort */
	bool has_tasks : 1; /* it is nested, and its source knows that it is not empty */
	bool is_folded : 1; /* it is nested, and the rows below it were not read */
};

/*
 * An exited group is a process row that has no pid. It has the counts of the processes of one name
 * that began and ended between two samples. This bit is set in its id.
 */
#define EXITED_GROUP (UINT64_C(1) << 63)

static inline bool row_is_exited_group(const struct row *row)
{
	return row->ended && (row->id & EXITED_GROUP);
}

static inline bool row_may_be_part_of(const struct row *row, enum row_kind whole)
{
	return row->serial && !(row_kind_is(whole, KIND_LACKS_EXITED) && row_is_exited_group(row));
}

#define INCOMPLETE_NOTE "this view is partial: /proc hides other users' processes (hidepid)"

#define OUTER_CGROUPS_NOTE                                                                 \
	"processes cannot be placed in these cgroups from inside a cgroup namespace; run " \
	"evtop in the host's, as with docker run --cgroupns=host"

typedef VEC(uint32_t) slot_list;

struct rows {
	VEC(struct row) slots;
	slot_list changed; /* a slot that was freed is listed too */
	slot_list free_slots;
	struct idmap slot_by_id;
	uint32_t last_serial;
	const char *incomplete; /* why some rows, or nested rows' parts, are missing; or NULL */
	bool lacks_chosen; /* unlike hidepid's, they can be of any user, and named by -p */
	bool rest; /* their source is left out of samples, so their values are old */
	bool lists_ended; /* every process that ended during the interval is in some row */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define rows_for_each(item, rows) \
	for (struct row *item = rows_next(rows, NULL); (item); (item) = rows_next(rows, item))
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct row *rows_next(const struct rows *rows, const struct row *after)
{
	for (size_t slot = after ? after - rows->slots.at + 1 : 0; slot < rows->slots.len; slot++) {
		if (rows->slots.at[slot].serial)
			return &rows->slots.at[slot];
	}
	return NULL;
}

static inline uint32_t row_slot(const struct rows *rows, const struct row *row)
{
	return row - rows->slots.at;
}

/* Deeper cgroups count towards their ancestors, but have no rows. */
#define MAX_NESTING 64

/* The nested row that this one is below, or NULL. */
static inline struct row *row_above(const struct rows *rows, const struct row *row)
{
	return row->depth ? &rows->slots.at[row->parent] : NULL;
}

/* Row pointers last until the next row is added. */
struct row *rows_find(const struct rows *rows, uint64_t id);
/* The same, but quicker when ids come in the order of their slots. The caller keeps `guess`. */
struct row *rows_find_in_turn(const struct rows *rows, uint64_t id, uint32_t *guess);
/* The nested row of this path, or else of its nearest ancestor that has one. */
struct row *rows_find_nearest(const struct rows *rows, const char *path);
struct row *rows_add(struct rows *rows, uint64_t id);
void rows_remove(struct rows *rows, struct row *row);
void rows_free(struct rows *rows);

/* Lists the slot in this sample, and in the next, in which its counts fall back to 0. */
void rows_mark_changed(struct rows *rows, uint32_t slot);
void rows_mark_all_changed(struct rows *rows);
/* Forgets what was true only of the last interval, and shortens the list. */
void rows_begin_sample(struct rows *rows);
