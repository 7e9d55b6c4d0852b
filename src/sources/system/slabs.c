/* /proc/slabinfo: a row for each of the kernel's caches of objects. */
#include "sources/procfs/file_source.h"
#include "sources/system/system.h"

enum {
	PART_NUMBERS,
	PART_KEY
};

/* Positions after the name. The last is not the kernel's. */
enum {
	ACTIVE_OBJECTS = 0,
	OBJECT_SIZE = 2,
	PAGES_PER_SLAB = 4,
	SLABS = 13,
	BYTES = 20,
};

#define SLAB(name, title, unit, position, more_flags, text)                                     \
	{                                                                                       \
		"slab_" name, title, EVENT_LEVEL, unit, ON_SLAB, PART_NUMBERS, FIELD(position), \
			.description = (text), .flags = EVENT_SLOW | (more_flags)               \
	}

/* clang-format off */
static const struct event_spec specs[] = {
	{ "slab", "SLAB", EVENT_PROPERTY, UNIT_TEXT, ON_SLAB, PART_KEY,
	  .description = "The cache's name; it may hold other objects of the same size too" },
	SLAB("size", "SIZE", UNIT_BYTES, BYTES, 0, "Memory that the cache takes"),
	SLAB("objects", "OBJECTS", UNIT_COUNT, ACTIVE_OBJECTS, 0, "Objects in use"),
	SLAB("object_size", "EACH", UNIT_BYTES, OBJECT_SIZE, EVENT_NO_TOTAL, "The size of one object"),
};
/* clang-format on */

static void read_slab(struct file_source *file, struct snapshot *snapshot, const char *line)
{
	struct row_set *set = &snapshot->sets[ROWS_SLAB];
	AUTO_FREE char *name = xstrndup(line, strcspn(line, " \n"));
	const uint64_t needed = FIELD(SLABS) | FIELD(PAGES_PER_SLAB);
	uint64_t id = id_of_text(name);
	struct record record;
	const struct row *row;

	record.text = NULL;
	record_parse(&record, line + strlen(name), 0, true);
	/* The headings have no numbers. */
	if ((record.valid & needed) != needed)
		return;
	record_set(&record, BYTES,
		   record.numbers[SLABS] * record.numbers[PAGES_PER_SLAB] * getpagesize());
	/* Two caches can have one name. */
	while ((row = rows_find(&set->rows, id)) && snapshot_has_visited(snapshot, row))
		id++;
	row = snapshot_visit(snapshot, ROWS_SLAB, id);
	file_source_store(file, set, PART_NUMBERS, row, &record);
	file_source_store_text(file, set, PART_KEY, row, name);
}

static void slabs_read(struct source *source, struct snapshot *snapshot,
		       const struct request *request)
{
	struct file_source *file = file_source_of(source);
	struct row_set *set = &snapshot->sets[ROWS_SLAB];
	bool is_read =
		set->wanted && file_source_read(file, set, PART_NUMBERS, "/proc/slabinfo", NULL);

	for (const char *line = file->contents.data; is_read && line; line = next_line(line))
		read_slab(file, snapshot, line);
	snapshot_remove_unvisited(snapshot, ROWS_SLAB);
	raw_columns_for_each(column, set, source) {
		if (column->blank == UNKNOWN_DENIED)
			raw_column_set_note(column, "only root may read /proc/slabinfo");
	}
}

static void slabs_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	diagnosis_add_event(diagnosis, "slab caches (slab_ events)", BUILTIN_PREFIX "slab_size");
}

void slabs_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = file_source_free,
		.read[PHASE_SLOW] = slabs_read,
		.diagnose = slabs_diagnose,
		.can_rest = true,
	};

	events_declare_yielding(
		events, file_source_register(events, host, sizeof(struct file_source), &ops), specs,
		ARRAY_SIZE(specs));
}
