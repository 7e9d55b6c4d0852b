/* Adds perf's records to a profile: the samples, what was lost, and the changes to processes. */
#pragma once

#include "sources/profile/collector.h"
#include "sources/profile/perf_record.h"

struct samples {
	struct collector *collector;
	bool is_filtered; /* the records are of every process, and only some belong */
	struct idmap membership_by_pid,
		earlier_membership; /* since the last sweep, and before it */
	uint64_t swept_ns;
	uint32_t latest_path;

	bool has_losses, has_unsampled;
	bool has_pending_loss;
	uint64_t pending_events; /* lost since the latest sample */
	uint32_t losing_path; /* of all the interval's losses; NO_INDEX if there were none */
};

void samples_init(struct samples *samples, struct collector *collector, bool is_filtered);
void samples_free(struct samples *samples);

void samples_take(struct samples *samples, const struct perf_record *record);
/*
 * Before the paths are read. It stops waiting for the sample that would show which path a loss
 * belongs to, and adds the further events that the interval's losses turn out to have hidden.
 */
void samples_charge_losses(struct samples *samples, uint64_t missing_events);
/* Adds events that were counted, and for which the kernel took no sample. */
void samples_charge_unsampled(struct samples *samples, uint64_t events);
