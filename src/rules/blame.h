/* Finds the process behind a finding, where the figures single one out. */
#pragma once

#include "engine/compile.h"
#include "view/rule.h"

/* A zeroed one is nobody. */
struct culprit {
	char *name;
	pid_t pid; /* 0 for all the processes of that name */
	size_t count; /* of those, less the ones that no sample saw */
	double share; /* from 0 to 1; 0 if the culprit is the subject's own process */
};

/* What a rule needs for that. A zeroed one blames nobody. */
struct blame {
	struct query amount; /* on processes; or on threads, for a CPU */
	struct query total; /* on the subject's row */
	struct query group, membership; /* the subject's name, and that of a task's group */
	struct query pid, comm; /* on the subject's row if there is no amount, or on processes */
	struct query parent;
};

#define BLAME_QUERIES(blame)                                                                     \
	&(blame)->amount, &(blame)->total, &(blame)->group, &(blame)->membership, &(blame)->pid, \
		&(blame)->comm, &(blame)->parent

/* Each process's amount for one finding, with the past fading. A zeroed one is empty. */
struct suspects {
	VEC(struct suspect) all;
	struct idmap index_by_id;
	double total;
};

/* If it fails, the queries must still be freed. */
bool blame_compile(struct blame *blame, struct engine *engine, const struct rule *rule,
		   struct error *error);
/* Adds the frame's interval. The culprit stays as it is if that has no figures yet. */
void blame_update(const struct blame *blame, const struct frame *frame, uint32_t subject_slot,
		  struct suspects *suspects, struct culprit *culprit);

void suspects_free(struct suspects *suspects);
void culprit_free(struct culprit *culprit);
