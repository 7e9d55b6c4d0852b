#include "ui/tags.h"

#include <stdio.h>

static struct task_ref task_of(const struct row *row, enum row_kind kind)
{
	return (struct task_ref){ (pid_t)row->id, row->birth, kind == ROWS_THREAD };
}

struct chosen_task chosen_task_at(const struct table *table, size_t position)
{
	const struct row *row = table_row(table, position);
	struct value comm =
		table_cell(table, columns_find_exactly(&table->columns, "comm"), position);
	struct chosen_task task = { task_of(row, table->kind), task_of(row, table->kind),
				    row_slot(table_rows(table), row) };

	if (table->kind == ROWS_THREAD)
		task.process = task_of(&table->frame->rows[ROWS_PROCESS].slots.at[row->parent],
				       ROWS_PROCESS);
	snprintf(task.name, sizeof(task.name), "%s", comm.state == KNOWN ? comm.text : "-");
	return task;
}

static size_t find(const chosen_tasks *tagged, struct task_ref task)
{
	vec_for_each(tag, tagged) {
		if (task_ref_equals(tag->own, task))
			return tag - tagged->at;
	}
	return NO_INDEX;
}

void tags_toggle(chosen_tasks *tagged, struct chosen_task task)
{
	size_t index = find(tagged, task.own);

	if (index == NO_INDEX)
		vec_push(tagged, task);
	else
		vec_swap_remove(tagged, index);
}

bool tags_have_row(const chosen_tasks *tagged, const struct table *table, size_t position)
{
	return row_kind_is_task(table->kind) &&
	       find(tagged, task_of(table_row(table, position), table->kind)) != NO_INDEX;
}

static bool is_row_of(const struct row *row, enum row_kind kind, struct task_ref task)
{
	return row->serial && !row->ended && task_ref_equals(task_of(row, kind), task);
}

/* Its slot changes when its kind of row is not read for a while. */
static bool has_ended(struct chosen_task *task, const struct table *table)
{
	const struct rows *rows = table_rows(table);
	bool are_read = false;

	if (task->slot < rows->slots.len &&
	    is_row_of(&rows->slots.at[task->slot], table->kind, task->own))
		return false;
	rows_for_each(row, rows) {
		are_read = true;
		if (is_row_of(row, table->kind, task->own)) {
			task->slot = row_slot(rows, row);
			return false;
		}
	}
	return are_read;
}

bool tags_drop_ended(chosen_tasks *tagged, const struct table *table)
{
	size_t before = tagged->len;

	for (size_t i = tagged->len; table->engine->frame_is_interval && i-- > 0;) {
		if (table->kind == (tagged->at[i].own.is_thread ? ROWS_THREAD : ROWS_PROCESS) &&
		    has_ended(&tagged->at[i], table))
			vec_swap_remove(tagged, i);
	}
	return before && !tagged->len;
}
