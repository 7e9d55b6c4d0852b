/* /proc/interrupts and /proc/softirqs: a row for each line, with the CPUs that took it. */
#include "sources/procfs/file_source.h"
#include "sources/system/system.h"

#include <ctype.h>

enum {
	PART_HARD,
	PART_SOFT,
	PART_KEY,
	PART_NAME,
	PART_CPUS,
};

enum {
	COUNT,
	TOP_COUNT
};

/* clang-format off */
static const struct event_spec specs[] = {
	{ "irq", "IRQ", EVENT_PROPERTY, UNIT_TEXT, ON_IRQ, PART_KEY,
	  .description = "The interrupt's number, or its short name" },
	{ "irq_name", "NAME", EVENT_PROPERTY, UNIT_TEXT, ON_IRQ, PART_NAME,
	  .description = "Its devices or its purpose; softirq for a soft interrupt" },
	{ "irq_cpus", "CPUS", EVENT_PROPERTY, UNIT_TEXT, ON_IRQ, PART_CPUS,
	  .description = "The CPUs that took it during the interval", .flags = EVENT_CHANGING_TEXT },
	{ "irq_count", "COUNT", EVENT_COUNTER, UNIT_COUNT, ON_IRQ, PART_HARD, FIELD(COUNT),
	  .description = "Times that it was taken; the total is of hardware interrupts alone" },
	{ "irq_top_count", "TOP-COUNT", EVENT_COUNTER, UNIT_COUNT, ON_IRQ, PART_HARD, FIELD(TOP_COUNT),
	  .description = "Times that it was taken by the CPU that took it most", .flags = EVENT_NO_TOTAL },
};
/* clang-format on */

/* Each CPU's count has 32 bits and wraps by itself, so their growth is added up here. */
struct irq {
	uint32_t serial; /* of its row */
	uint64_t id_of_heading; /* which says what the columns are */
	VEC(uint32_t) counts; /* by column */
	uint64_t count, top_count;
};

struct interrupts {
	struct file_source file;
	VEC(struct irq) irqs; /* by slot */

	/* Of the file that is being read. Only online CPUs have a column. */
	VEC(unsigned long) cpus;
	uint64_t id_of_heading;
	struct buffer takers;
	long run_start, run_end; /* the CPUs that have yet to be written to that; -1 for none */
};

static void parse_heading(struct interrupts *interrupts, const char *text)
{
	AUTO_FREE char *heading = xstrndup(text, strcspn(text, "\n"));

	interrupts->id_of_heading = id_of_text(heading);
	interrupts->cpus.len = 0;
	for (char *word = heading; (word = strstr(word, "CPU"));)
		vec_push(&interrupts->cpus, strtoul(word + strlen("CPU"), &word, 10));
}

/* Writes a list such as 0-3,7. -1 ends it. */
static void add_taker(struct interrupts *interrupts, long cpu)
{
	struct buffer *list = &interrupts->takers;

	if (interrupts->run_start >= 0 && cpu != interrupts->run_end + 1) {
		buffer_printf(list, "%s%ld", list->len ? "," : "", interrupts->run_start);
		if (interrupts->run_end > interrupts->run_start)
			buffer_printf(list, "-%ld", interrupts->run_end);
		interrupts->run_start = -1;
	}
	if (interrupts->run_start < 0)
		interrupts->run_start = cpu;
	interrupts->run_end = cpu;
}

/* Moves `text` past the counts. Returns whether they follow on from the last ones. */
static bool add_counts(struct interrupts *interrupts, struct irq *irq, bool continues,
		       const char **text)
{
	uint64_t most = 0;

	buffer_truncate(&interrupts->takers, 0);
	interrupts->run_start = -1;
	vec_grow(&irq->counts, interrupts->cpus.len);
	for (size_t i = 0; i < interrupts->cpus.len; i++) {
		uint64_t before = irq->counts.at[i], now;
		char *end;

		*text += strspn(*text, " ");
		if (!isdigit((unsigned char)**text))
			break;
		now = unwrap_32_bits(before, (uint32_t)strtoull(*text, &end, 10));
		*text = end;
		irq->counts.at[i] = (uint32_t)now;
		continues &= now >= before;
		if (now <= before)
			continue;
		irq->count += now - before;
		most = MAX(most, now - before);
		add_taker(interrupts, (long)(interrupts->cpus.at[i] & INT_MAX));
	}
	add_taker(interrupts, -1);
	irq->top_count += most;
	return continues;
}

/* A numbered line has its controller and trigger first, and its devices after a wider gap. */
static char *name_in(const char *key, const char *text)
{
	AUTO_FREE char *copy = xstrndup(text, strcspn(text, "\n"));
	char *name = text_trim(copy);

	for (char *gap; isdigit((unsigned char)*key) && (gap = strstr(name, "  "));)
		name = gap + strspn(gap, " ");
	return xstrdup(name);
}

static void store(struct interrupts *interrupts, struct row_set *set, const struct row *row,
		  const struct irq *irq, bool continues)
{
	uint32_t slot = row_slot(&set->rows, row);

	raw_columns_for_each(column, set, &interrupts->file.source) {
		uint64_t count = column->spec->fields == FIELD(COUNT) ? irq->count : irq->top_count;

		if (column->spec->part == PART_HARD)
			raw_column_store(column, slot,
					 (struct reading){ { count },
							   KNOWN,
							   continues ? 0 : MARK_RESTARTED });
		else if (column->spec->part == PART_CPUS && continues)
			raw_column_set_text(column, slot, buffer_text(&interrupts->takers));
		else if (column->spec->part == PART_CPUS)
			raw_column_set_unknown(column, slot, UNKNOWN_YET);
	}
}

static void read_line(struct interrupts *interrupts, struct snapshot *snapshot, const char *line,
		      bool is_soft)
{
	struct row_set *set = &snapshot->sets[ROWS_IRQ];
	const char *start = line + strspn(line, " "), *text = start + strcspn(start, ":\n");
	AUTO_FREE char *key = xstrndup(start, text - start), *name = NULL;
	struct row *row;
	struct irq *irq;
	bool continues;

	if (*text++ != ':')
		return;
	row = snapshot_visit(snapshot, ROWS_IRQ, id_combine(is_soft, id_of_text(key)));
	/* Most are raised by a hardware interrupt, which is counted already. */
	row->not_in_totals = is_soft;
	vec_grow(&interrupts->irqs, set->rows.slots.len);
	irq = &interrupts->irqs.at[row_slot(&set->rows, row)];
	continues = add_counts(interrupts, irq,
			       irq->serial == row->serial &&
				       irq->id_of_heading == interrupts->id_of_heading,
			       &text);
	irq->serial = row->serial;
	irq->id_of_heading = interrupts->id_of_heading;
	name = name_in(key, text);
	store(interrupts, set, row, irq, continues);
	file_source_store_text(&interrupts->file, set, PART_KEY, row, key);
	file_source_store_text(&interrupts->file, set, PART_NAME, row, is_soft ? "softirq" : name);
}

static void read_file(struct interrupts *interrupts, struct snapshot *snapshot, bool is_soft)
{
	struct file_source *file = &interrupts->file;

	if (!file_source_read(file, &snapshot->sets[ROWS_IRQ], is_soft ? PART_SOFT : PART_HARD,
			      is_soft ? "/proc/softirqs" : "/proc/interrupts", NULL))
		return;
	parse_heading(interrupts, file->contents.data);
	for (const char *line = file->contents.data; (line = next_line(line));)
		read_line(interrupts, snapshot, line, is_soft);
}

static void interrupts_read(struct source *source, struct snapshot *snapshot,
			    const struct request *request)
{
	if (!snapshot->sets[ROWS_IRQ].wanted)
		return;
	read_file((struct interrupts *)source, snapshot, false);
	read_file((struct interrupts *)source, snapshot, true);
	snapshot_remove_unvisited(snapshot, ROWS_IRQ);
}

static void interrupts_diagnose(struct source *source, struct diagnosis *diagnosis)
{
	diagnosis_add_event(diagnosis, "interrupts (irq_ events)", BUILTIN_PREFIX "irq_count");
}

static void interrupts_free(struct source *source)
{
	struct interrupts *interrupts = (struct interrupts *)source;

	vec_for_each(irq, &interrupts->irqs)
		vec_free(&irq->counts);
	vec_free(&interrupts->irqs);
	vec_free(&interrupts->cpus);
	buffer_free(&interrupts->takers);
	file_source_free(source);
}

void interrupts_register(struct events *events, const struct host *host)
{
	static const struct source_ops ops = {
		.free = interrupts_free,
		.read[PHASE_SYSTEM_ROWS] = interrupts_read,
		.diagnose = interrupts_diagnose,
		.can_rest = true,
	};

	events_declare_yielding(events,
				file_source_register(events, host, sizeof(struct interrupts), &ops),
				specs, ARRAY_SIZE(specs));
}
