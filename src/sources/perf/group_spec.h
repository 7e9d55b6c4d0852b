/*
 * Decides which counters are opened as one group. Those that a formula combines
 * go together, so that multiplexing cannot skew their ratio, as far as the PMU
 * has room.
 */
#pragma once

#include "sources/perf/group.h"

struct member {
	const struct counter *counter; /* NULL for a leader that nobody asked for */
	const struct encoding *encoding;
};

typedef VEC(struct member) members;

/* All of its members are on one PMU. */
struct group_spec {
	members members;
	struct encoding *own_leader; /* may be NULL */
	bool is_starved; /* the kernel accepted it, and yet does not schedule it */
	bool has_room; /* though it seemed starved */
};

typedef VEC(struct group_spec *) group_specs;

struct grouping {
	const group_hints *hints;
	unsigned int kinds; /* only the hints for these rows apply */
	/* Whether the PMU has room for a group. */
	bool (*fits)(const void *context, const struct group_spec *spec);
	const void *context;
	bool joins_software; /* since each read of another CPU's group interrupts that CPU */
};

void group_specs_form(group_specs *out, const counter_list *counters, const struct grouping *how);
void group_spec_add_all(struct group_spec *spec, const struct group_spec *other);

int group_spec_open(const struct group_spec *spec, struct group **group, struct place place);
bool group_specs_equal(const struct group_spec *a, const struct group_spec *b);
/* Appends two groups with half of the members each, if they can be parted. */
bool group_spec_halve(const struct group_spec *spec, group_specs *out);
void group_spec_free(struct group_spec *spec);

static inline const struct encoding *group_spec_leader(const struct group_spec *spec)
{
	return spec->members.at[0].encoding;
}

/* Appends the references of hybrid.h that the counters need. `cycles` may be NULL if none does. */
void group_specs_add_references(group_specs *out, const counter_list *counters,
				const struct counter *cycles);
