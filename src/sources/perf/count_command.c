/* Counts for a measured command, from its exec on, with every descendant that it will have. */
#include "sources/perf/bank.h"

void bank_count_command(struct bank *bank, struct snapshot *snapshot)
{
	struct place place = { ANY_CPU, snapshot->target->command, INHERIT_DESCENDANTS,
			       .from_exec = true };
	struct sheet *system = &snapshot->sheets[ROWS_SYSTEM];
	struct station *station = bank->stations.at;

	station->serial = system->rows.slots.at[0].serial;
	vec_for_each(team, &bank->teams) {
		if (!station_has(station, *team))
			station_open(bank, station, *team, place);
	}
	station_read(bank, station, system, 0);
}
