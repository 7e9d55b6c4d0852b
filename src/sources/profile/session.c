#include "sources/profile/session.h"

#include "sources/profile/collector.h"

struct session {
	struct collector *collector;
	struct collector_status status; /* while the profile is held */
	VEC(uint64_t) reported_samples; /* by path */
};

struct session *session_open(const struct profile_kind *kind, const struct access *access,
			     const struct target *target, struct subject subject,
			     enum value_state *failure, struct error *reason)
{
	struct collector *collector = xcalloc(1, kind->collector->size);
	struct session *session = NEW(struct session);

	session->collector = collector;
	collector->kind = kind;
	collector->access = access;
	scope_init(&collector->scope, access->host, target, subject);
	unwinder_init(&collector->profile.unwinder, access->host, kind->names_sites);
	*failure = kind->collector->start(collector, reason);
	if (*failure == KNOWN)
		return session;
	session_close(session);
	return NULL;
}

void session_close(struct session *session)
{
	struct collector *collector = session ? session->collector : NULL;

	if (!collector)
		return;
	collector->kind->collector->stop(collector);
	profile_free(&collector->profile);
	scope_free(&collector->scope);
	free(collector);
	vec_free(&session->reported_samples);
	free(session);
}

void session_begin_read(struct session *session, struct snapshot *snapshot, uint64_t generation)
{
	struct collector *collector = session->collector;

	session->status = collector->kind->collector->hold(collector);
	vec_grow(&session->reported_samples, collector->profile.paths.len);
	vec_for_each(path, &collector->profile.paths) {
		uint64_t id = path->id ^ generation;
		bool is_new = !rows_find(&snapshot->sets[ROWS_STACK].rows, id);
		struct row *row = snapshot_visit(snapshot, ROWS_STACK, id);

		row->newborn |= is_new;
		row->ran = !path->is_idle;
	}
}

static void store_text(struct raw_column *column, uint32_t slot, const char *text)
{
	if (text)
		raw_column_set_text(column, slot, text);
	else
		raw_column_set_unknown(column, slot, UNKNOWN_INAPPLICABLE);
}

static void store_stack(struct raw_column *column, uint32_t slot, const struct path *path)
{
	AUTO_BUFFER struct buffer stack = { 0 };

	vec_for_each(frame, &path->frames) {
		buffer_puts(&stack, stack.len ? ";" : "");
		buffer_puts(&stack, (*frame)->text);
	}
	raw_column_set_text(column, slot, stack.data);
}

static void store_shared(struct session *session, struct raw_column *column, uint32_t slot,
			 const struct path *path)
{
	uint64_t *reported =
		&session->reported_samples.at[path - session->collector->profile.paths.at];
	const struct reading *reading = &column->readings.at[slot];

	if (column->spec->part == PART_SAMPLES) {
		raw_column_set(column, slot, reading->raw + path->samples - *reported);
		*reported = path->samples;
	} else if (reading->state != KNOWN && column->spec->part == PART_STACK) {
		store_stack(column, slot, path);
	} else if (column->spec->part == PART_PROCESS_NAME && reading->state != KNOWN) {
		store_text(column, slot, path->comm);
	}
}

static void store_own(const struct session *session, struct raw_column *column, uint32_t slot,
		      const struct path *path)
{
	bool is_level = column->spec->type == EVENT_LEVEL;
	struct reading reading = { .state = KNOWN, .marks = session->status.marks };

	if (column->spec->part == PART_WAIT_KIND) {
		store_text(column, slot, path->wait_kind);
		return;
	}
	if (column->spec->part == PART_BLOCKS)
		reading.raw = path->blocks;
	else
		reading.raw = path->added - (is_level ? MIN(path->taken, path->added) : 0);
	if (is_level ? path->has_estimate : path->has_new_estimate)
		reading.marks |= MARK_ESTIMATE;
	if (session->status.has_stopped)
		reading.marks |= is_level ? MARK_ESTIMATE : MARK_NOT_COUNTED;
	raw_column_store(column, slot, reading);
}

static const char *note_of(const struct session *session)
{
	const struct collector *collector = session->collector;

	/* A note with no rows would mean that nothing can be measured. */
	if (!collector->profile.paths.len && !session->status.has_stopped &&
	    !session->status.is_waiting)
		return NULL;
	/* A program may be reading a released pane's log from standard error. */
	return session->status.note		    ?:
		       collector->kind->is_released ? NULL :
						      unwinder_advice(&collector->profile.unwinder);
}

void session_end_read(struct session *session, struct snapshot *snapshot, uint64_t generation,
		      const struct source *source)
{
	static const struct path never_sampled;
	struct collector *collector = session->collector;
	const struct reading limit = { .real = collector->scope.host->max_slowdown_pct,
				       .state = KNOWN };
	struct row_set *set = &snapshot->sets[ROWS_STACK];

	rows_for_each(row, &set->rows) {
		const struct path *path =
			profile_find_path(&collector->profile, row->id ^ generation);
		uint32_t slot = row_slot(&set->rows, row);

		raw_columns_for_each(column, set, source) {
			if (profile_kind_declares(collector->kind, column->spec))
				store_own(session, column, slot, path ?: &never_sampled);
			else if (path)
				store_shared(session, column, slot, path);
		}
	}
	raw_columns_for_each(column, set, source) {
		if (profile_kind_declares(collector->kind, column->spec))
			raw_column_set_note(column, note_of(session));
	}
	raw_columns_for_each(column, &snapshot->sets[ROWS_MACHINE], source) {
		if (profile_kind_declares(collector->kind, column->spec))
			raw_column_store(column, 0,
					 column->spec->part == PART_SLOWDOWN ?
						 session->status.slowdown :
						 limit);
	}
	profile_end_interval(&collector->profile);
	collector->kind->collector->release(collector);
}
