/* Divides each waiting task's wait among those that had its CPU, and picks the one that had most.
 */
#pragma once

#include "base/idmap.h"
#include "model/rows.h"

/* In place of a pid. */
enum {
	CULPRIT_IDLE = 0, /* the CPU was slow to wake, or its hypervisor to run it */
	CULPRIT_LIMIT = -1,
};

struct charge {
	pid_t culprit;
	double ns;
	bool is_estimate;
	char comm[16]; /* may be empty */
};

struct victim {
	double waited_ns, charged_ns;
	struct charge largest;
};

/* A zeroed one is empty. */
struct blame {
	VEC(struct victim) victims;
	VEC(struct charge) charges;
	struct idmap victim_by_row, charge_by_pair;
};

/* The pointer lasts until the next is added. NULL unless it has been, or `adds`. */
struct victim *blame_victim(struct blame *blame, enum row_kind kind, uint32_t slot, bool adds);
void blame_charge(struct blame *blame, enum row_kind kind, uint32_t slot, struct charge charge);
void blame_free(struct blame *blame);
