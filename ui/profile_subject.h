/* What a profile on the screen is of: the row that was chosen, or else the whole target. */
#pragma once

#include "view/table.h"

/* A zeroed one is the target. */
struct profile_subject {
	struct subject subject;
	char *name; /* of the row; may be NULL */
	/* To find the row again. */
	enum row_kind kind;
	uint32_t slot, serial;
};

/* A row that stands for no processes, such as a disk's, gives the target. */
bool profile_subject_of_row(struct profile_subject *subject, const struct table *table,
			    size_t position, struct error *error);
void profile_subject_free(struct profile_subject *subject);

/* As in "nginx (812)". The caller frees it. */
char *profile_subject_describe(const struct profile_subject *subject, const struct engine *engine,
			       bool whole_process);
bool profile_subject_has_ended(const struct profile_subject *subject, const struct engine *engine);
