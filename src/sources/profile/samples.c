#include "sources/profile/samples.h"

/* In place of a path's index: the samples around a loss had different paths. */
#define UNCLEAR_PATH (NO_INDEX - 1)
/* How often ended processes are forgotten, and the others' membership is found out again. */
#define SWEEP_GAP_NS NS_PER_SECOND

void samples_init(struct samples *samples, struct collector *collector, bool is_filtered)
{
	*samples = (struct samples){ collector, is_filtered, .latest_path = NO_INDEX,
				     .losing_path = NO_INDEX };
}

void samples_free(struct samples *samples)
{
	idmap_free(&samples->membership_by_pid);
	idmap_free(&samples->earlier_membership);
}

/* A process that has ended keeps what it last was, or what its parent was. */
static bool belongs(struct samples *samples, pid_t pid)
{
	uint32_t membership = idmap_get(&samples->membership_by_pid, pid);

	if (membership == NO_INDEX) {
		membership = scope_asks_proc(&samples->collector->scope, pid) ?:
				     idmap_get(&samples->earlier_membership, pid);
		idmap_put(&samples->membership_by_pid, pid,
			  membership == MEMBER_YES ? MEMBER_YES : MEMBER_NO);
	}
	return membership == MEMBER_YES;
}

static void expect_membership(struct samples *samples, pid_t pid, bool is_member)
{
	idmap_remove(&samples->membership_by_pid, pid);
	idmap_put(&samples->earlier_membership, pid, is_member ? MEMBER_YES : MEMBER_NO);
}

static void follow_membership(struct samples *samples, const struct perf_record *record)
{
	const struct subject *subject = &samples->collector->scope.subject;

	if (record->type == RECORD_FORK)
		expect_membership(samples, record->pid, belongs(samples, record->parent));
	else if (record->type == RECORD_EXEC && subject->kind == ROWS_COMM)
		expect_membership(samples, record->pid, strcmp(record->data, subject->name) == 0);
	else if (record->type == RECORD_EXEC)
		expect_membership(samples, record->pid, belongs(samples, record->pid));
}

static void sweep(struct samples *samples, uint64_t time_ns)
{
	if (time_ns < samples->swept_ns + SWEEP_GAP_NS)
		return;
	samples->swept_ns = time_ns;
	address_spaces_sweep(&samples->collector->profile.unwinder.spaces);
	idmap_free(&samples->earlier_membership);
	samples->earlier_membership = samples->membership_by_pid;
	samples->membership_by_pid = (struct idmap){ 0 };
}

/* An idle CPU still handles interrupts, and most of a network's work can be done there. */
static bool is_in_interrupt(const frame_list *frames)
{
	vec_for_each(frame, frames) {
		if (strstr((*frame)->text, "softirq") || strstr((*frame)->text, "handle_irq"))
			return true;
	}
	return false;
}

/* NO_INDEX for an idle CPU's time. */
static uint32_t path_of(struct samples *samples, const struct perf_record *sample)
{
	struct profile *profile = &samples->collector->profile;
	struct unwinder *unwinder = &profile->unwinder;
	const struct user_stack stack = perf_record_user_stack(sample);
	const struct address_space *space;

	unwinder_begin(unwinder);
	unwinder_add_kernel_stack(unwinder, (const void *)sample->data, sample->kernel_depth);
	if (!sample->pid && profile_samples_clock(samples->collector->kind) &&
	    !is_in_interrupt(&unwinder->frames))
		return NO_INDEX;
	if (!sample->pid && unwinder->frames.len)
		return profile_add_path(profile, "swapper");
	if (sample->has_user_mode || !unwinder->frames.len)
		space = unwinder_add_process(unwinder, sample->pid, &stack);
	else
		space = address_spaces_find(&unwinder->spaces, sample->pid, sample->tid);
	return profile_add_path(profile, *space->comm ? space->comm : UNKNOWN_FRAME);
}

static void charge_loss(struct samples *samples, uint32_t path, uint64_t events)
{
	struct profile *profile = &samples->collector->profile;

	/* With a filter, they may have been of other processes. */
	if (events && !samples->is_filtered)
		profile_charge(profile,
			       path >= UNCLEAR_PATH ? profile_shared_path(profile, LOST_PATH) :
						      path,
			       events, profile_usual_weight(samples->collector->kind), true);
}

static void charge_pending_loss(struct samples *samples, uint32_t path)
{
	bool is_only_path = samples->losing_path == NO_INDEX || samples->losing_path == path;

	if (!samples->has_pending_loss)
		return;
	charge_loss(samples, path, samples->pending_events);
	samples->losing_path = is_only_path ? path : UNCLEAR_PATH;
	samples->pending_events = 0;
	samples->has_pending_loss = false;
}

static void take_sample(struct samples *samples, const struct perf_record *sample)
{
	struct collector *collector = samples->collector;
	uint32_t path = target_has_cpu(collector->scope.target, sample->cpu) &&
					(!samples->is_filtered || belongs(samples, sample->pid)) ?
				path_of(samples, sample) :
				NO_INDEX;
	/* What was lost between two samples of one burst is taken to be of their path. */
	bool is_burst = path == samples->latest_path && !profile_has_steady_rate(collector->kind);

	if (path == NO_INDEX)
		return;
	charge_pending_loss(samples, is_burst ? path : UNCLEAR_PATH);
	samples->latest_path = path;
	profile_charge(&collector->profile, path, sample->count, sample->weight,
		       sample->count > sample->samples);
	collector->profile.paths.at[path].samples += sample->samples - 1;
}

void samples_take(struct samples *samples, const struct perf_record *record)
{
	struct address_spaces *spaces = &samples->collector->profile.unwinder.spaces;

	sweep(samples, record->time_ns);
	if (samples->is_filtered)
		follow_membership(samples, record);
	switch (record->type) {
	case RECORD_SAMPLE:
		take_sample(samples, record);
		break;
	case RECORD_LOSS:
		samples->pending_events += record->count;
		samples->has_losses = samples->has_pending_loss = true;
		/* What was lost may have been a mapping. */
		address_spaces_invalidate(spaces);
		break;
	case RECORD_MAPPING:
		address_spaces_map(spaces, record->pid, record->mapping, record->data);
		break;
	case RECORD_FORK:
		address_spaces_fork(spaces, record->pid, record->parent);
		break;
	case RECORD_EXEC:
	case RECORD_RENAME:
		address_spaces_rename(spaces, record->pid, record->data,
				      record->type == RECORD_EXEC);
		break;
	case RECORD_EXIT:
		address_spaces_exit(spaces, record->pid);
		break;
	}
}

void samples_charge_losses(struct samples *samples, uint64_t missing_events)
{
	charge_pending_loss(samples, UNCLEAR_PATH);
	charge_loss(samples, samples->losing_path, missing_events);
	samples->losing_path = NO_INDEX;
}

void samples_charge_unsampled(struct samples *samples, uint64_t events)
{
	struct profile *profile = &samples->collector->profile;

	if (!events || samples->is_filtered)
		return;
	samples->has_unsampled = true;
	profile_charge(profile, profile_shared_path(profile, UNSAMPLED_PATH), events,
		       profile_usual_weight(samples->collector->kind), true);
}
