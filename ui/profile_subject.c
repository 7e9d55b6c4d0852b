#include "ui/profile_subject.h"

static struct value cell_named(const struct table *table, const char *name, size_t position)
{
	const struct column *column = columns_find_exactly(&table->columns, name);

	return column && column->event ? table_cell(table, column, position) :
					 value_unknown(UNKNOWN_INAPPLICABLE);
}

bool profile_subject_of_row(struct profile_subject *subject, const struct table *table,
			    size_t position, struct error *error)
{
	const struct row *row = table_row(table, position);
	struct value pid = cell_named(table, "pid", position),
		     comm = cell_named(table, "comm", position);
	struct value key = cell_named(table, row_kinds[table->kind].keys[0] ?: "", position);

	*subject = (struct profile_subject){ 0 };
	if (row->ended)
		return fail(error, "no running process is behind this row");
	if (pid.state == KNOWN) {
		subject->subject.pid = (pid_t)pid.number;
		subject->subject.tid = table->kind == ROWS_THREAD ? (pid_t)row->id : 0;
		subject->name = xstrdup(comm.state == KNOWN ? comm.text : "process");
	} else if (row_kind_is_made_of(table->kind, ROWS_PROCESS) && key.state == KNOWN) {
		subject->subject.kind = table->kind;
		label_set(&subject->subject.name, key.text);
	}
	if (row_kind_is_task(table->kind) || row_kind_is(table->kind, KIND_NESTED)) {
		subject->kind = table->kind;
		subject->slot = table_slot(table, position);
		subject->serial = row->serial;
	}
	return true;
}

void profile_subject_free(struct profile_subject *subject)
{
	label_share(&subject->subject.name, NULL);
	free(subject->name);
}

static char *describe_target(const struct target *target, bool whole_process)
{
	if (target->tid && !whole_process)
		return xasprintf("thread %d", target->tid);
	if (target->pids.len == 1)
		return xasprintf("process %d", *target->pids.at);
	if (target_is_tasks(target))
		return xasprintf("the processes of %s", target->pids.len ? "-p" :
							target->by_user	 ? "-u" :
									   "-G");
	return xstrdup("the whole machine");
}

char *profile_subject_describe(const struct profile_subject *subject, const struct engine *engine,
			       bool whole_process)
{
	const struct subject *chosen = &subject->subject;

	if (chosen->tid && !whole_process)
		return xasprintf("thread %s (%d)", subject->name, chosen->tid);
	if (chosen->pid)
		return xasprintf("%s (%d)", chosen->tid ? "process" : subject->name, chosen->pid);
	if (chosen->name)
		return xasprintf("%s %s",
				 chosen->kind == ROWS_COMM ? "every" : row_kinds[chosen->kind].by,
				 chosen->name);
	return describe_target(&engine->target, whole_process);
}

bool profile_subject_has_ended(const struct profile_subject *subject, const struct engine *engine)
{
	const struct rows *rows = &engine->frame.rows[subject->kind];
	const struct row *row =
		subject->slot < rows->slots.len ? &rows->slots.at[subject->slot] : NULL;

	if (!subject->serial)
		return !subject->subject.name && engine_target_state(engine) != TARGET_LIVES;
	return !row || row->serial != subject->serial || row->ended ||
	       (subject->kind == ROWS_PROCESS && engine_is_zombie(engine, subject->slot));
}
