#include "engine/links.h"

#include "base/label.h"
#include "engine/origin.h"

static void link_free(struct link *link)
{
	vec_for_each(name, &link->names)
		label_share(name, NULL);
	vec_free(&link->names);
	vec_free(&link->whole_of);
	vec_free(&link->parts);
}

void links_free(struct links *links)
{
	array_for_each(link, links->by_kind)
		link_free(link);
}

void links_begin(struct links *links, struct frame *frame, const struct snapshot *snapshot,
		 bool is_new_interval)
{
	links->frame = frame;
	links->snapshot = snapshot;
	row_kinds_for_each(kind) {
		struct link *link = &links->by_kind[kind];
		bool makes_rows = row_kind_is(kind, KIND_GROUP) && !snapshot->sets[kind].wanted;

		/* This takes a new plan, with which every part counts as changed. */
		if (makes_rows != link->makes_rows) {
			link_free(link);
			rows_free(&frame->rows[kind]);
		}
		link->makes_rows = makes_rows;
		link->is_current = false;
		link->lacks_ended &= !is_new_interval;
		if (makes_rows && is_new_interval)
			rows_begin_sample(&frame->rows[kind]);
	}
}

/* If two names have one id, the second takes the next id. */
static uint32_t find_or_add_named_group(struct link *link, struct rows *groups, const char *name)
{
	for (uint64_t id = id_of_text(name);; id++) {
		const struct row *group = rows_find(groups, id) ?: rows_add(groups, id);
		uint32_t slot = row_slot(groups, group);

		vec_grow(&link->names, slot + 1);
		if (!link->names.at[slot])
			label_share(&link->names.at[slot], name);
		if (strcmp(link->names.at[slot], name) == 0)
			return slot;
	}
}

static uint32_t find_nested(const struct rows *wholes, const char *path)
{
	const struct row *nearest = wholes->incomplete ? NULL : rows_find_nearest(wholes, path);

	return nearest ? row_slot(wholes, nearest) : NO_INDEX;
}

static uint32_t find_whole(struct links *links, enum row_kind kind, const struct event *by,
			   const struct row *part, uint32_t slot)
{
	struct link *link = &links->by_kind[kind];
	struct rows *wholes = &links->frame->rows[kind];
	struct value key;
	struct row *group;
	uint64_t id;

	if (!row_may_be_part_of(part, kind) ||
	    (!part->selected && sums_only_target(kind, links->snapshot->target)))
		return NO_INDEX;
	if (!by)
		return part->parent;
	key = frame_value(links->frame, (struct need){ by, row_kinds[kind].parts }, slot);
	if (key.state != KNOWN || (by->spec->unit != UNIT_TEXT && key.number < 0))
		return NO_INDEX;
	if (row_kind_is(kind, KIND_NESTED))
		return find_nested(&links->snapshot->sets[kind].rows, key.text);
	if (by->spec->unit == UNIT_TEXT && link->makes_rows)
		return find_or_add_named_group(link, wholes, key.text);
	id = by->spec->unit == UNIT_TEXT ? id_of_text(key.text) : (uint64_t)key.number;
	if (!link->makes_rows)
		return idmap_get(&links->snapshot->sets[kind].rows.slot_by_id, id);
	group = rows_find(wholes, id) ?: rows_add(wholes, id);
	return row_slot(wholes, group);
}

static void link_part(struct links *links, enum row_kind kind, const struct event *by,
		      uint32_t slot)
{
	const struct rows *parts = &links->frame->rows[row_kinds[kind].parts];
	struct rows *wholes = &links->frame->rows[kind];
	uint32_t *whole = &links->by_kind[kind].whole_of.at[slot];

	if (*whole != NO_INDEX)
		rows_mark_changed(wholes, *whole);
	*whole = find_whole(links, kind, by, &parts->slots.at[slot], slot);
	if (*whole != NO_INDEX)
		rows_mark_changed(wholes, *whole);
}

static void link_parts(struct links *links, enum row_kind kind, const struct event *by)
{
	const struct rows *parts = &links->frame->rows[row_kinds[kind].parts];
	const struct rows *wholes = &links->frame->rows[kind];
	const struct rows *listed = &links->snapshot->sets[kind].rows;
	struct link *link = &links->by_kind[kind];
	bool wholes_differ =
		listed->last_serial != link->last_serial || listed->slot_by_id.count != link->count;

	while (link->whole_of.len < parts->slots.len)
		vec_push(&link->whole_of, NO_INDEX);
	vec_for_each(slot, &parts->changed) {
		const struct row *part = &parts->slots.at[*slot];

		link_part(links, kind, by, *slot);
		link->lacks_ended |=
			part->exits && part->selected && link->whole_of.at[*slot] == NO_INDEX;
	}
	/* A whole that has just come or gone can have parts that have not changed. */
	for (size_t slot = 0; by && wholes_differ && slot < parts->slots.len; slot++)
		link_part(links, kind, by, slot);
	link->last_serial = listed->last_serial;
	link->count = listed->slot_by_id.count;

	link->parts.len = 0;
	vec_for_each(whole, &link->whole_of) {
		if (*whole != NO_INDEX && wholes->slots.at[*whole].changed)
			vec_push(&link->parts, whole - link->whole_of.at);
	}
	link->is_current = true;
}

void links_update_by_parent(struct links *links)
{
	row_kinds_for_each(kind) {
		if (row_kinds[kind].parts && !row_kinds[kind].by)
			link_parts(links, kind, NULL);
	}
}

/* A group's counts are those of its parts that ran, so its interval is the mean of theirs. */
static void update_groups(struct links *links, enum row_kind kind)
{
	const struct row *parts = links->frame->rows[row_kinds[kind].parts].slots.at;
	struct rows *groups = &links->frame->rows[kind];
	struct link *link = &links->by_kind[kind];
	AUTO_FREE struct {
		uint32_t parts, ran;
		uint64_t intervals_ns;
	} *sums = xcalloc(groups->slots.len, sizeof(*sums));

	vec_for_each(slot, &link->parts) {
		uint32_t whole = link->whole_of.at[*slot];

		sums[whole].parts++;
		sums[whole].ran += parts[*slot].ran;
		sums[whole].intervals_ns += parts[*slot].ran ? parts[*slot].interval_ns : 0;
	}
	rows_for_each(group, groups) {
		uint32_t slot = row_slot(groups, group);

		group->ran = sums[slot].ran;
		group->interval_ns = group->ran ? sums[slot].intervals_ns / sums[slot].ran :
						  links->snapshot->interval_ns;
		group->selected = group->changed ? sums[slot].parts : group->selected;
		/* An empty group stays, hidden, while a colliding name is found through it. */
		if (group->selected || (link->names.len && rows_find(groups, group->id + 1)))
			continue;
		if (link->names.len)
			label_share(&link->names.at[slot], NULL);
		rows_remove(groups, group);
	}
}

/* Under -p, -u or -C, only the nested rows that hold a chosen part stay selected. */
static void select_by_parts(struct links *links, enum row_kind kind)
{
	const struct row *parts = links->frame->rows[row_kinds[kind].parts].slots.at;
	const struct rows *wholes = &links->frame->rows[kind];
	const struct link *link = &links->by_kind[kind];
	AUTO_FREE bool *holds = xcalloc(wholes->slots.len, sizeof(*holds));

	vec_for_each(part, &link->parts) {
		for (const struct row *whole = &wholes->slots.at[link->whole_of.at[*part]];
		     whole && parts[*part].selected; whole = row_above(wholes, whole))
			holds[row_slot(wholes, whole)] = true;
	}
	rows_for_each(whole, wholes)
		whole->selected &= holds[row_slot(wholes, whole)];
}

void links_update_by_event(struct links *links, const struct step *step)
{
	if (links->by_kind[step->kind].is_current)
		return;
	link_parts(links, step->kind, step->by);
	if (links_make_rows(links, step->kind))
		update_groups(links, step->kind);
	if (row_kind_is(step->kind, KIND_NESTED) &&
	    !target_is_whole_cgroups(links->snapshot->target))
		select_by_parts(links, step->kind);
}
