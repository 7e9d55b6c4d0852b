/* The tasks that the user has picked, with the cursor or by tagging them. */
#pragma once

#include "model/task_control.h"
#include "view/table.h"

#define TASK_NAME_SIZE 64

struct chosen_task {
	struct task_ref own, process; /* the same, unless it is a thread */
	uint32_t slot; /* of its row */
	char name[TASK_NAME_SIZE];
};

typedef VEC(struct chosen_task) chosen_tasks;

/* The table's rows are tasks. */
struct chosen_task chosen_task_at(const struct table *table, size_t position);

void tags_toggle(chosen_tasks *tagged, struct chosen_task task);
bool tags_have_row(const chosen_tasks *tagged, const struct table *table, size_t position);
/*
 * Forgets those that have ended, if the table's rows are of the kind that would show it.
 * Returns true if those were the last.
 */
bool tags_drop_ended(chosen_tasks *tagged, const struct table *table);
