#include "sources/files/file_events.h"

#include "base/names.h"
#include "sources/files/find_number.h"
#include "sources/files/placeholders.h"
#include "sources/files/texts.h"

#include <errno.h>
#include <inttypes.h>

/* The events that have one path and one kind of row share its reads. */
struct file {
	const struct event_definition *first;
	enum row_kind kind;
	/* The reader's. */
	VEC(struct raw_column *) columns;
	uint64_t id_of_paths; /* that its wildcards last matched */
	struct kept_texts kept;
	struct timed_reads reads; /* if it is one for each row, which could take all of a pool */
};

struct file_event {
	struct event_spec spec;
	struct event_definition *definition;
	struct file *files[ROW_KINDS];
	/* The declaring thread's. */
	bool was_probed, exists;
};

struct file_events {
	struct source source;
	const struct host *host;
	VEC(struct file_event *) events;
	VEC(struct file *) files;
	struct names file_names; /* in the same order */

	/* The reader's. */
	VEC(struct file *) wanted;
	struct timed_reads kernel_reads, other_reads;
};

struct sample {
	struct file_events *source;
	struct snapshot *snapshot;
	struct file *file;
	const struct row *row;
};

static struct file_event *event_of(const struct event_spec *spec)
{
	return (struct file_event *)spec;
}

static bool has_wildcards(const struct event_definition *definition)
{
	return strchr(definition->path, '*');
}

static read_fn *reader_for(const struct event_definition *definition)
{
	if (has_wildcards(definition))
		return texts_read_matches;
	return path_stays_in_kernel(definition->path) ? texts_read_one : texts_read_in_helper;
}

static char *path_for(const struct sample *sample)
{
	const struct event_definition *definition = sample->file->first;
	AUTO_FREE char *path = placeholders_fill(definition->path, sample->snapshot,
						 sample->file->kind, sample->row);

	return texts_resolve_path(sample->source->host, path,
				  !sample->row || has_wildcards(definition));
}

/* Adds up the number of each key in each file. It is enough that one file has one key. */
static struct value add_up(const struct sample *sample, const struct event_definition *definition,
			   const struct buffer *texts)
{
	struct value sum = value_unknown(UNKNOWN_UNSUPPORTED);

	for (size_t i = 0; i < MAX(definition->keys.len, 1); i++) {
		AUTO_FREE char *key =
			definition->keys.len ?
				placeholders_fill(definition->keys.at[i], sample->snapshot,
						  sample->file->kind, sample->row) :
				NULL;

		for (const char *text = NULL; (text = texts_next(texts, text));) {
			struct value part = find_number(text, key, definition->field ?: 1);

			if (part.state == KNOWN)
				sum = value_of(sum.number + part.number);
			else if (part.state != UNKNOWN_UNSUPPORTED)
				return part;
		}
	}
	return sum;
}

/* It names the definition's path rather than the row's, so that rows share one note. */
static char *explain(const struct event_definition *definition, int error, enum value_state state)
{
	AUTO_FREE char *keys = strings_join(&definition->keys, " or ");

	if (error)
		return xasprintf("cannot read %s: %s", definition->path, texts_error(error));
	if (state == UNKNOWN_UNSUPPORTED)
		return xasprintf("%s has no line that begins with %s", definition->path, keys);
	if (definition->field > 1)
		return xasprintf("%s has fewer than %zu numbers%s%s", definition->path,
				 definition->field, *keys ? " after " : "", keys);
	return xasprintf("%s holds no number%s%s", definition->path, *keys ? " after " : "", keys);
}

static bool task_has_gone(const struct sample *sample, int error)
{
	enum row_kind kind = sample->file->kind;
	AUTO_FREE char *directory = error == ENOENT && row_kind_is_task(kind) ?
					    xasprintf("/proc/%" PRIu64, sample->row->id) :
					    NULL;

	return directory && !host_has(sample->source->host, directory);
}

static void store(const struct sample *sample, struct read_result result)
{
	uint64_t id_of_paths =
		has_wildcards(sample->file->first) ? texts_id_of_paths(&result.contents) : 0;
	int error = task_has_gone(sample, result.error) ? ESRCH : result.error;

	if (error == TEXTS_LACK_SOME) {
		result.marks |= MARK_PARTIAL;
		error = 0;
	}
	/* A sum jumps when a file joins it. */
	result.marks |= id_of_paths != sample->file->id_of_paths ? MARK_RESTARTED : 0;
	sample->file->id_of_paths = id_of_paths;
	vec_for_each(column, &sample->file->columns) {
		const struct event_definition *definition = event_of((*column)->spec)->definition;
		struct value value = error ? value_unknown(read_error_state(error)) :
					     add_up(sample, definition, &result.contents);
		AUTO_FREE char *note = value_state_is_failure(value.state) ?
					       explain(definition, error, value.state) :
					       NULL;

		if (raw_column_wants(*column, sample->row))
			raw_column_store(*column, row_slot((*column)->rows, sample->row),
					 (struct reading){ .real = value.number,
							   .state = value.state,
							   .marks = value.state == KNOWN ?
									    result.marks :
									    0 });
		if (note)
			raw_column_explain_gaps(*column, note);
	}
	buffer_free(&result.contents);
}

static struct timed_reads *reads_of(const struct sample *sample)
{
	const struct event_definition *definition = sample->file->first;

	if (definition->rows != ROWS_MACHINE)
		return &sample->file->reads;
	return path_stays_in_kernel(definition->path) ? &sample->source->kernel_reads :
							&sample->source->other_reads;
}

static uint64_t id_of_read(const struct sample *sample)
{
	return id_combine((uintptr_t)sample->file, sample->row->serial);
}

static struct read_result read_at_once(const struct sample *sample, read_fn *read)
{
	AUTO_FREE char *path = path_for(sample);
	capability_set raised = host_raise(sample->source->host);
	struct read_result result = { 0 };

	result.error = read(path, &result.contents);
	privilege_lower(raised);
	return result;
}

static bool stays_open(const struct sample *sample)
{
	const struct event_definition *definition = sample->file->first;

	return definition->is_builtin && definition->rows == ROWS_MACHINE &&
	       text_after(definition->path, "/proc/") && !sample->source->host->root[0];
}

static struct read_result read_kept(const struct sample *sample)
{
	AUTO_FREE char *path = path_for(sample);
	struct read_result result = { 0 };

	result.error =
		texts_read_kept(&sample->file->kept, sample->source->host, path, &result.contents);
	return result;
}

/* evtop's own files are known not to block. */
static void begin_reading(const struct sample *sample)
{
	const struct event_definition *definition = sample->file->first;
	AUTO_FREE char *path = definition->is_builtin ? NULL : path_for(sample);

	if (stays_open(sample))
		store(sample, read_kept(sample));
	else if (definition->is_builtin)
		store(sample, read_at_once(sample, reader_for(definition)));
	else
		timed_reads_request(reads_of(sample), id_of_read(sample), reader_for(definition),
				    path);
}

static void finish_reading(const struct sample *sample)
{
	if (!sample->file->first->is_builtin)
		store(sample, timed_reads_take(reads_of(sample), id_of_read(sample)));
}

static bool file_rests(const struct file *file)
{
	vec_for_each(column, &file->columns) {
		if (!(*column)->rests)
			return false;
	}
	return true;
}

static void visit_rows(struct sample sample, void (*visit)(const struct sample *sample))
{
	struct row_set *set = &sample.snapshot->sets[sample.file->kind];

	if (file_rests(sample.file))
		return;
	rows_for_each(row, &set->rows) {
		sample.row = row;
		if (!row->ended && (row->selected || set->everyone))
			visit(&sample);
		for (size_t i = 0; row->ended && i < sample.file->columns.len; i++)
			raw_column_set_unknown(sample.file->columns.at[i],
					       row_slot(&set->rows, row), UNKNOWN_INAPPLICABLE);
	}
}

static void file_events_read(struct source *base, struct snapshot *snapshot,
			     const struct request *request)
{
	struct file_events *source = (struct file_events *)base;

	row_kinds_for_each(kind) {
		if (row_kind_is(kind, KIND_GROUP) &&
		    row_set_has_columns(&snapshot->sets[kind], base))
			snapshot_list_groups(snapshot, kind);
	}
	vec_for_each(file, &source->wanted)
		visit_rows((struct sample){ source, snapshot, *file }, begin_reading);
	timed_reads_wait(&source->kernel_reads, snapshot, request);
	timed_reads_wait(&source->other_reads, snapshot, request);
	vec_for_each(file, &source->files)
		timed_reads_wait(&(*file)->reads, snapshot, request);
	vec_for_each(file, &source->wanted)
		visit_rows((struct sample){ source, snapshot, *file }, finish_reading);
}

static void file_events_replan(struct source *base, struct snapshot *snapshot,
			       const struct request *request)
{
	struct file_events *source = (struct file_events *)base;

	vec_for_each(file, &source->wanted) {
		(*file)->columns.len = 0;
		kept_texts_free(&(*file)->kept);
	}
	source->wanted.len = 0;
	array_for_each(set, snapshot->sets) {
		raw_columns_for_each(column, set, base) {
			struct file *file = event_of(column->spec)->files[set - snapshot->sets];

			if (!file->columns.len)
				vec_push(&source->wanted, file);
			vec_push(&file->columns, column);
		}
	}
}

/* A user's file could block, so it is not tried. */
static struct availability file_events_availability(struct source *base,
						    const struct event_spec *spec)
{
	struct file_event *event = event_of(spec);
	struct sample sample = { (struct file_events *)base, NULL,
				 event->files[event->definition->rows] };

	if (!sample.source->host)
		return (struct availability){ .problem = value_state_reason(UNKNOWN_UNRECORDED) };
	if (event->definition->is_builtin && !event->was_probed) {
		struct read_result result = read_at_once(&sample, texts_read_matches);

		event->was_probed = true;
		event->exists =
			result.error ? result.error != ENOENT :
				       add_up(&sample, event->definition, &result.contents).state !=
					       UNKNOWN_UNSUPPORTED;
		buffer_free(&result.contents);
	}
	return (struct availability){ .exists = event->exists };
}

static void file_events_free(struct source *base)
{
	struct file_events *source = (struct file_events *)base;

	timed_reads_free(&source->kernel_reads);
	timed_reads_free(&source->other_reads);
	vec_for_each(event, &source->events) {
		event_definition_free((*event)->definition);
		free(*event);
	}
	vec_free(&source->events);
	vec_for_each(file, &source->files) {
		timed_reads_free(&(*file)->reads);
		kept_texts_free(&(*file)->kept);
		vec_free(&(*file)->columns);
		free(*file);
	}
	vec_free(&source->files);
	names_free(&source->file_names);
	vec_free(&source->wanted);
	free(source);
}

struct file_events *file_events_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = file_events_free,
		.replan = file_events_replan,
		.read[PHASE_SLOW] = file_events_read,
		.availability = file_events_availability,
	};
	struct file_events *source = NEW(struct file_events);

	*source = (struct file_events){ { &ops }, host };
	events_add_source(events, &source->source);
	return source;
}

static struct file *file_for(struct file_events *source, const struct event_definition *definition,
			     enum row_kind kind)
{
	AUTO_FREE char *name =
		xasprintf("%d %d %s", definition->is_builtin, kind, definition->path);

	if (names_add(&source->file_names, name)) {
		vec_push(&source->files, NEW(struct file));
		**vec_last(&source->files) = (struct file){ definition, kind };
	}
	return source->files.at[names_find(&source->file_names, name)];
}

void file_events_declare(struct file_events *source, struct events *events,
			 struct event_definition *definition)
{
	struct file_event *event = NEW(struct file_event);

	*event = (struct file_event){ event_definition_spec(definition), definition,
				      .exists = true };
	row_kinds_for_each(kind) {
		if (event->spec.rows & BIT(kind))
			event->files[kind] = file_for(source, definition, kind);
	}
	vec_push(&source->events, event);
	(definition->is_builtin ? events_declare_yielding : events_declare)(events, &source->source,
									    &event->spec, 1);
}
