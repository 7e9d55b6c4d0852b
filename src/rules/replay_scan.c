#include "rules/replay_scan.h"

#include "rules/rules.h"
#include "view/table.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* More than any screen has columns. */
#define PARTS 2048
#define MAX_BEGINNINGS 65536
#define LOWEST_PRIORITY 19

/* It is shared with the child, which writes all but the first three. */
struct replay_scan {
	pid_t child; /* 0 once it has been reaped */
	int64_t first, last; /* places */
	struct {
		_Atomic uint64_t busy_sum; /* of whole percentages */
		_Atomic uint32_t intervals;
		_Atomic uint8_t severities; /* a BIT() for each that a finding had */
	} parts[PARTS];
	_Atomic size_t beginning_count;
	int64_t beginnings[MAX_BEGINNINGS];
};

static size_t part_at(const struct replay_scan *scan, int64_t place)
{
	double share = (double)(place - scan->first) / (double)MAX(scan->last - scan->first, 1);

	return (size_t)fmin(fmax(share * PARTS, 0), PARTS - 1);
}

/* Returns their severities. `seen` has the numbers of the findings of the interval before. */
static uint8_t note_findings(struct replay_scan *scan, const struct engine *engine,
			     struct idmap *seen)
{
	const findings *list =
		rules_of(engine) ? rules_findings(rules_of(engine)) : &(findings){ 0 };
	struct idmap before = *seen;
	uint8_t severities = 0;
	bool has_new = false;

	*seen = (struct idmap){ 0 };
	vec_for_each(finding, list) {
		if ((*finding)->has_ended)
			continue;
		idmap_put(seen, (*finding)->number, 0);
		has_new |= idmap_get(&before, (*finding)->number) == NO_INDEX;
		severities |= (*finding)->holds ? BIT((*finding)->rule->severity) : 0;
	}
	idmap_free(&before);
	if (has_new && scan->beginning_count < MAX_BEGINNINGS) {
		scan->beginnings[scan->beginning_count] = engine->timeline->place;
		scan->beginning_count++;
	}
	return severities;
}

static void scan_all(struct replay_scan *scan, struct engine *engine)
{
	const struct column_spec load = { COLUMN_METRIC,
					  { "host_cpu_pct", { "built in", .is_sealed = true } } };
	AUTO_ERROR struct error ignored = { 0 };
	int64_t before = scan->first;
	struct idmap seen = { 0 };
	columns list = { 0 };
	struct table *table;

	if (!columns_add(&list, engine, ROWS_MACHINE, &load, &ignored))
		return;
	table = table_new(engine, "timeline", ROWS_MACHINE, &list);
	table_watch(table);
	while (engine_step(engine) && engine->timeline->place <= scan->last) {
		struct value busy = table_evaluate(table, table->columns.at, 0);
		size_t end = part_at(scan, engine->timeline->place);
		uint8_t severities = note_findings(scan, engine, &seen);

		for (size_t i = MIN(part_at(scan, before) + 1, end); i <= end; i++) {
			scan->parts[i].severities |= severities;
			if (busy.state != KNOWN || engine->refresh != REFRESH_SAMPLE)
				continue;
			scan->parts[i].busy_sum += (uint64_t)lround(fmax(busy.number, 0));
			scan->parts[i].intervals++;
		}
		before = engine->timeline->place;
	}
}

struct replay_scan *replay_scan_start(struct engine *engine)
{
	struct replay_scan *scan = mmap(NULL, sizeof(*scan), PROT_READ | PROT_WRITE,
					MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t parent = getpid(), child;

	if (scan == MAP_FAILED)
		return NULL;
	scan->first = engine->timeline->first.place;
	scan->last = engine->timeline->last.place;
	child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
		if (getppid() == parent)
			scan_all(scan, engine);
		_exit(EXIT_SUCCESS);
	}
	scan->child = MAX(child, 0);
	return scan;
}

void replay_scan_free(struct replay_scan *scan)
{
	if (scan && scan->child) {
		kill(scan->child, SIGKILL);
		waitpid(scan->child, NULL, 0);
	}
	if (scan)
		munmap(scan, sizeof(*scan));
}

bool replay_scan_is_done(struct replay_scan *scan)
{
	if (scan && scan->child && waitpid(scan->child, NULL, WNOHANG) != 0)
		scan->child = 0;
	return !scan || !scan->child;
}

bool replay_scan_lacks_end(const struct replay_scan *scan, const struct timeline *timeline)
{
	return scan && timeline->last.place > scan->last;
}

struct scanned_part replay_scan_part(const struct replay_scan *scan, int64_t from, int64_t to)
{
	struct scanned_part part = { 0 };
	double sum = 0, intervals = 0;
	uint8_t severities = 0;

	if (!scan || from > scan->last)
		return part;
	for (size_t i = part_at(scan, from); i <= part_at(scan, to); i++) {
		sum += (double)scan->parts[i].busy_sum;
		intervals += scan->parts[i].intervals;
		severities |= scan->parts[i].severities;
	}
	return (struct scanned_part){
		intervals > 0 ? value_of(sum / intervals) : value_unknown(UNKNOWN_YET), severities,
		severities & BIT(SEVERITY_CRITICAL) ? SEVERITY_CRITICAL : SEVERITY_WARNING
	};
}

int64_t replay_scan_next_finding(const struct replay_scan *scan, int64_t after)
{
	for (size_t i = 0; scan && i < scan->beginning_count; i++) {
		if (scan->beginnings[i] > after)
			return scan->beginnings[i];
	}
	return PLACE_NONE;
}
