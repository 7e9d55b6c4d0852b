#include "sources/bpf/sleeper.h"

#include "sources/bpf/calls.h"

int sleepers_program(struct sleepers *sleepers, const struct host *host)
{
	struct sleeper_record own;

	if (!sleepers->was_tried && !obstacle_to_bpf_tasks(host).reason) {
		capability_set raised = privilege_raise(PRIVILEGE_HOOK);

		/* An older kernel visits every task, whichever is asked for. */
		if (skeleton_load(&sleepers->skeleton, PROGRAM_SLEEPER, false) == 0 &&
		    !sleeper_read(sleepers->skeleton.program, gettid(), &own))
			skeleton_unload(&sleepers->skeleton);
		privilege_lower(raised);
	}
	sleepers->was_tried = true;
	return sleepers->skeleton.generated ? sleepers->skeleton.program : -1;
}

void sleepers_free(struct sleepers *sleepers)
{
	skeleton_unload(&sleepers->skeleton);
}

bool sleeper_read(int program, pid_t tid, struct sleeper_record *record)
{
	AUTO_CLOSE int link = program < 0 ? -1 : iterator_link_to_thread(program, tid);
	AUTO_CLOSE int pass = link < 0 ? -1 : iterator_open(link);

	return pass >= 0 && read(pass, record, sizeof(*record)) == sizeof(*record) &&
	       record->tid == (uint32_t)tid;
}
