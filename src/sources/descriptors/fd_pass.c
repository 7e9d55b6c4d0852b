#include "sources/descriptors/fd_pass.h"

#include "sources/procfs/task.h"

#include <errno.h>

/* For fewer reads of /proc, the program is not worth loading. */
#define FEWEST_READS 256
/* The iterator visits this many threads in the time of one such read. */
#define VISITS_PER_READ 5

static bool is_cheaper(const struct host *host, size_t reads)
{
	AUTO_BUFFER struct buffer contents = { 0 };
	struct record loadavg = { 0 };

	if (reads >= FEWEST_READS && host_read(host, &contents, "/proc/loadavg") == 0)
		record_parse(&loadavg, contents.data, 0, true);
	return (loadavg.valid & FIELD(LOADAVG_THREADS)) &&
	       loadavg.numbers[LOADAVG_THREADS] < reads * VISITS_PER_READ;
}

void fd_pass_run(struct fd_pass *pass, const struct rows *processes, size_t reads)
{
	AUTO_CLOSE int iterator =
		is_cheaper(pass->hook.host, reads) && hook_keep(&pass->hook, true) ?
			iterator_open(pass->hook.skeleton.link) :
			-1;
	struct fd_record records[512];
	uint32_t guess = 0;
	ssize_t got;

	if (iterator < 0)
		return;
	vec_grow(&pass->by_slot, processes->slots.len);
	while ((got = TEMP_FAILURE_RETRY(read(iterator, records, sizeof(records)))) > 0) {
		for (size_t i = 0; i < got / sizeof(*records); i++) {
			const struct row *row =
				rows_find_in_turn(processes, records[i].pid, &guess);

			if (row && records[i].limit <= INT_MAX)
				pass->by_slot.at[row_slot(processes, row)] = records[i];
		}
	}
}

const struct fd_record *fd_pass_find(const struct fd_pass *pass, uint32_t slot)
{
	return slot < pass->by_slot.len && pass->by_slot.at[slot].pid ? &pass->by_slot.at[slot] :
									NULL;
}

void fd_pass_end(struct fd_pass *pass)
{
	vec_free(&pass->by_slot);
}
