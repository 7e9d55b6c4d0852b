/* The source of the tree of cgroups, and of the pressure of those that hold processes. */
#include "base/clock.h"
#include "model/diagnosis.h"
#include "sources/cgroup/cgroup.h"
#include "sources/cgroup/oom_kills.h"
#include "sources/cgroup/readings.h"

struct cgroups {
	struct source source;
	struct cgroup_reader reader;
};

static struct row *visit_row(struct snapshot *snapshot, const struct cgroup *cgroup)
{
	struct row_set *set = &snapshot->sets[ROWS_CGROUP_TREE];
	const struct row *above = cgroup->parent ? rows_find(&set->rows, cgroup->parent->id) : NULL;
	uint32_t parent = above ? row_slot(&set->rows, above) : 0;
	bool is_below_chosen = above && above->selected;
	struct row *row = rows_find(&set->rows, cgroup->id);

	if (row && cgroup->is_new)
		row_set_remove(set, row);
	if (!row || cgroup->is_new)
		row = row_set_add(set, cgroup->id);
	/* Reading thousands takes long enough to matter. */
	snapshot_set_time(snapshot, row, now_ns());
	row = snapshot_visit_named(snapshot, ROWS_CGROUP_TREE, cgroup->path);
	row->parent = parent;
	row->depth = cgroup->depth;
	row->newborn = cgroup->is_newborn;
	row->is_folded = cgroup->is_folded;
	row->selected = target_has_cgroup(snapshot->target, cgroup->path);
	row->not_in_totals = is_below_chosen;
	return row;
}

static void explain_if_unmounted(struct cgroups *cgroups, struct row_set *set)
{
	raw_columns_for_each(column, set, &cgroups->source) {
		if (!cgroups->reader.tree.cgroups.len)
			raw_column_explain_gaps(column, NO_CGROUPS_NOTE);
	}
}

static void read_tree(struct cgroups *cgroups, struct snapshot *snapshot)
{
	struct row_set *set = &snapshot->sets[ROWS_CGROUP_TREE];
	struct cgroup_reader *reader = &cgroups->reader;
	bool wants_oom_kills = false;

	raw_columns_for_each(column, set, &cgroups->source)
		wants_oom_kills |= cgroup_event_is_of_oom_kills(column->spec);
	if (wants_oom_kills)
		oom_kills_read(&reader->files);
	vec_for_each(cgroup, &reader->tree.cgroups) {
		struct row *row = visit_row(snapshot, *cgroup);

		cgroup_reader_begin(reader, *cgroup);
		row->ran = !(*cgroup)->is_idle;
		row->has_tasks = cgroup_reader_finds_tasks(reader);
		raw_columns_for_each(column, set, &cgroups->source)
			cgroup_reader_store(reader, column, row_slot(&set->rows, row));
	}
	snapshot_remove_unvisited(snapshot, ROWS_CGROUP_TREE);
	set->rows.incomplete =
		reader->tree.hierarchies.is_outside_namespace ? OUTER_CGROUPS_NOTE : NULL;
	explain_if_unmounted(cgroups, set);
}

static void cgroups_read(struct source *source, struct snapshot *snapshot,
			 const struct request *request)
{
	struct cgroups *cgroups = (struct cgroups *)source;
	struct cgroup_tree *tree = &cgroups->reader.tree;

	if (!snapshot->sets[ROWS_CGROUP_TREE].wanted &&
	    !row_set_has_columns(&snapshot->sets[ROWS_CGROUP], source)) {
		cgroup_reader_free(&cgroups->reader);
		return;
	}
	cgroup_tree_open(tree);
	cgroup_tree_list(tree, snapshot->target, request);
	if (snapshot->sets[ROWS_CGROUP_TREE].wanted)
		read_tree(cgroups, snapshot);
	cgroup_tree_close(tree);
}

/* These rows come from the processes, so they are read after those. */
static void cgroups_read_groups(struct source *source, struct snapshot *snapshot,
				const struct request *request)
{
	struct cgroups *cgroups = (struct cgroups *)source;
	struct cgroup_reader *reader = &cgroups->reader;
	struct row_set *set = &snapshot->sets[ROWS_CGROUP];

	if (!row_set_has_columns(set, source))
		return;
	snapshot_list_groups(snapshot, ROWS_CGROUP);
	cgroup_tree_open(&reader->tree);
	rows_for_each(row, &set->rows) {
		struct cgroup *cgroup = cgroup_tree_find(&reader->tree, row_set_name(set, row));
		uint32_t slot = row_slot(&set->rows, row);

		cgroup_files_begin(&reader->files, cgroup);
		raw_columns_for_each(column, set, source) {
			if (cgroup)
				cgroup_reader_store(reader, column, slot);
			else
				raw_column_set_unknown(column, slot, UNKNOWN_INAPPLICABLE);
			if (cgroup && cgroup->is_new)
				raw_column_mark(column, slot, MARK_RESTARTED);
		}
	}
	cgroup_tree_close(&reader->tree);
	explain_if_unmounted(cgroups, set);
}

static void cgroups_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	const struct hierarchies *hierarchies =
		&((struct cgroups *)source)->reader.tree.hierarchies;

	diagnosis_add_event(diagnosis, "cgroups (cgroup_ events)",
			    BUILTIN_PREFIX "cgroup_cpu_limit");
	if (hierarchies->top)
		diagnosis_add(diagnosis, "processes in the tree of cgroups",
			      hierarchies->is_outside_namespace ? OUTER_CGROUPS_NOTE : NULL);
}

static void cgroups_free(struct source *source)
{
	cgroup_reader_free(&((struct cgroups *)source)->reader);
	free(source);
}

void cgroups_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = cgroups_free,
		.read = { [PHASE_SYSTEM_ROWS] = cgroups_read, [PHASE_TASKS] = cgroups_read_groups },
		.diagnose = cgroups_diagnose,
		.can_rest = true,
	};
	struct cgroups *cgroups = NEW(struct cgroups);

	cgroups->source.ops = &ops;
	cgroup_reader_init(&cgroups->reader, host);
	events_add_source(events, &cgroups->source);
	cgroup_events_declare(events, &cgroups->source);
}
