#include "sources/scheduler/blame.h"

static uint64_t id_of_row(enum row_kind kind, uint32_t slot)
{
	return (uint64_t)slot * ROW_KINDS + kind;
}

struct victim *blame_victim(struct blame *blame, enum row_kind kind, uint32_t slot, bool adds)
{
	uint32_t index = idmap_get(&blame->victim_by_row, id_of_row(kind, slot));

	if (index == NO_INDEX && adds) {
		index = blame->victims.len;
		idmap_put(&blame->victim_by_row, id_of_row(kind, slot), index);
		vec_push(&blame->victims, (struct victim){ 0 });
	}
	return index == NO_INDEX ? NULL : &blame->victims.at[index];
}

void blame_charge(struct blame *blame, enum row_kind kind, uint32_t slot, struct charge charge)
{
	struct victim *victim = blame_victim(blame, kind, slot, true);
	uint64_t pair = id_of_row(kind, slot) << 32 | (uint32_t)charge.culprit;
	uint32_t index = idmap_get(&blame->charge_by_pair, pair);
	struct charge *sum;

	if (index == NO_INDEX) {
		index = blame->charges.len;
		idmap_put(&blame->charge_by_pair, pair, index);
		vec_push(&blame->charges, charge);
		vec_last(&blame->charges)->ns = 0;
	}
	sum = &blame->charges.at[index];
	sum->ns += charge.ns;
	sum->is_estimate |= charge.is_estimate;
	victim->charged_ns += charge.ns;
	if (sum->ns >= victim->largest.ns)
		victim->largest = *sum;
}

void blame_free(struct blame *blame)
{
	vec_free(&blame->victims);
	vec_free(&blame->charges);
	idmap_free(&blame->victim_by_row);
	idmap_free(&blame->charge_by_pair);
}
