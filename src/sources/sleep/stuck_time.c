/*
 * How long each thread has been in its present uninterruptible sleep. /proc does not say, so it is
 * counted from the first sample that saw the sleep. With BPF the scheduler's own record is used.
 */
#include "sources/bpf/sleeper.h"
#include "sources/procfs/file_source.h"
#include "sources/sleep/blocked_tasks.h"

static const struct event_spec spec = {
	"stuck_time",
	"STUCK",
	EVENT_LEVEL,
	UNIT_NANOSECONDS,
	ON_THREAD,
	.description =
		"Time in its present uninterruptible sleep (state D); for a process, the longest",
	.flags = EVENT_LARGEST | EVENT_STEADY,
	.marks = MARK_PARTIAL,
	.made_from = "state",
};

struct stuck {
	uint32_t serial;
	uint64_t sample; /* the number of the last that saw it */
	uint64_t since_ns;
	bool began_earlier; /* by an unknown time */
};

struct stuck_time {
	struct file_source file;
	struct sleepers sleepers;
	VEC(struct stuck) by_slot;
};

static struct stuck begin(struct stuck_time *self, const struct row *row)
{
	struct sleeper_record record;

	if (sleeper_read(sleepers_program(&self->sleepers, self->file.host), (pid_t)row->id,
			 &record) &&
	    record.asleep_ns)
		return (struct stuck){ row->serial, .since_ns = now_ns() - record.asleep_ns };
	return (struct stuck){ row->serial, .since_ns = row->time_ns, .began_earlier = true };
}

static struct reading read_thread(struct stuck_time *self, const struct snapshot *snapshot,
				  const struct row *row, uint32_t slot)
{
	struct stuck *stuck;

	vec_grow(&self->by_slot, slot + 1);
	stuck = &self->by_slot.at[slot];
	if (stuck->serial != row->serial || stuck->sample + 1 != snapshot->number || row->ran)
		*stuck = begin(self, row);
	stuck->sample = snapshot->number;
	/* The clock's wrapping does no harm where a sleep is older than its zero. */
	return (struct reading){ .raw = MAX((int64_t)(snapshot->time_ns - stuck->since_ns), 0),
				 .state = KNOWN,
				 .marks = stuck->began_earlier ? MARK_PARTIAL : 0 };
}

static void stuck_time_read(struct source *source, struct snapshot *snapshot,
			    const struct request *request)
{
	struct row_set *set = &snapshot->sets[ROWS_THREAD];

	raw_columns_for_each(column, set, source) {
		const struct raw_column *states = row_set_find_property(set, spec.made_from);

		/* A thread that is stuck changes in every sample, by this very reading. */
		vec_for_each(each, &set->rows.changed) {
			uint32_t slot = *each;
			const struct row *row = &set->rows.slots.at[slot];
			const struct reading *state = &states->readings.at[slot];

			if (state->state != KNOWN)
				raw_column_set_unknown(column, slot, state->state);
			else if (*state->text != 'D')
				raw_column_set(column, slot, 0);
			else
				raw_column_store(column, slot,
						 read_thread((struct stuck_time *)source, snapshot,
							     row, slot));
		}
	}
}

static void stuck_time_free(struct source *source)
{
	struct stuck_time *self = (struct stuck_time *)source;

	sleepers_free(&self->sleepers);
	vec_free(&self->by_slot);
	file_source_free(source);
}

void stuck_time_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = stuck_time_free,
		.read[PHASE_TASKS] = stuck_time_read,
	};

	events_declare_yielding(events,
				file_source_register(events, host, sizeof(struct stuck_time), &ops),
				&spec, 1);
}
