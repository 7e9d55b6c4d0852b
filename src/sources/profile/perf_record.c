#include "sources/profile/perf_record.h"

#include <sys/sysmacros.h>
#include <time.h>

void perf_record_prepare_event(const struct profile_kind *kind, struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			    PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
			    kind->sample_type;
	attr->exclude_callchain_user = true;
	attr->sample_regs_user = SAMPLED_REGISTERS;
	attr->sample_stack_user = STACK_COPY_SIZE;
	attr->sample_id_all = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
}

/* The layouts of perf_event_open(2), after the header. */

struct ids {
	uint32_t pid, tid;
};

struct mmap_record {
	struct ids ids;
	uint64_t start, length, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char path[];
};

struct task_record {
	uint32_t pid, parent, tid, parent_tid;
};

static struct perf_record *make(enum record_type type, struct ids ids, const void *data,
				size_t length)
{
	struct perf_record *record = allocated(malloc(sizeof(*record) + length + 1));

	*record = (struct perf_record){ type, .pid = (pid_t)ids.pid, .tid = (pid_t)ids.tid,
					.length = length };
	if (data)
		memcpy(record->data, data, length);
	record->data[length] = '\0';
	return record;
}

static struct perf_record *of_sample(const struct profile_kind *kind, const struct ids *ids)
{
	const uint64_t *word = (const void *)(ids + 1), *chain, *registers, *stack;
	uint64_t time_ns = *word++, period, depth, abi, room, used;
	struct sample_fields fields = { 0 };
	struct perf_record *record;
	uint32_t cpu;

	fields.address = kind->sample_type & PERF_SAMPLE_ADDR ? *word++ : 0;
	memcpy(&cpu, word++, sizeof(cpu));
	period = *word++;
	depth = kind->sample_type & PERF_SAMPLE_CALLCHAIN ? *word++ : 0;
	chain = word;
	word += depth;
	abi = *word++;
	registers = word;
	word += abi ? REGISTER_COUNT : 0;
	room = *word++;
	stack = word;
	word += room / sizeof(*word);
	used = room ? *word++ : 0;
	fields.page_size = kind->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE ? *word : 0;

	record = make(RECORD_SAMPLE, *ids, NULL, depth * sizeof(*chain) + used);
	memcpy(mempcpy(record->data, chain, depth * sizeof(*chain)), stack, used);
	record->time_ns = time_ns;
	record->count = period;
	record->samples = 1;
	record->weight = profile_weigh(kind, &fields);
	record->cpu = cpu;
	record->kernel_depth = depth;
	/* A process that is exiting, or in an exec, has let go of its stack. */
	record->has_user_mode = abi && used;
	record->registers = abi == PERF_SAMPLE_REGS_ABI_64 ? registers_of_sample(registers) :
							     (struct registers){ .known = 0 };
	return record;
}

struct user_stack perf_record_user_stack(const struct perf_record *sample)
{
	size_t start = sample->kernel_depth * sizeof(uint64_t);

	return (struct user_stack){ sample->tid, sample->registers, &sample->data[start],
				    sample->length - start };
}

static struct perf_record *of_mapping(const struct mmap_record *mmap)
{
	struct perf_record *record =
		make(RECORD_MAPPING, mmap->ids, mmap->path, strlen(mmap->path));

	record->mapping = (struct mapping){ mmap->start, mmap->start + mmap->length, mmap->offset,
					    makedev(mmap->major, mmap->minor), mmap->inode };
	return record;
}

/* Threads share their process's code, so only a process's beginning and end matter. */
static struct perf_record *of_task(enum record_type type, const struct task_record *task)
{
	struct perf_record *record =
		task->pid == task->tid ? make(type, (struct ids){ task->pid, task->tid }, "", 0) :
					 NULL;

	if (record)
		record->parent = (pid_t)task->parent;
	return record;
}

struct perf_record *perf_record_of_loss(uint64_t samples)
{
	struct perf_record *record = make(RECORD_LOSS, (struct ids){ 0 }, "", 0);

	record->count = samples;
	return record;
}

static struct perf_record *of_other(const struct perf_event_header *header)
{
	const struct ids *ids = (const void *)(header + 1);
	const char *name = (const char *)(ids + 1);

	switch (header->type) {
	case PERF_RECORD_MMAP2:
		return of_mapping((const void *)ids);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return of_task(header->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT,
			       (const void *)ids);
	case PERF_RECORD_COMM:
		return ids->pid != ids->tid ?
			       NULL :
			       make(header->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC :
										RECORD_RENAME,
				    *ids, name, strlen(name));
	case PERF_RECORD_LOST:
		return perf_record_of_loss(((const uint64_t *)ids)[1]);
	default:
		return NULL;
	}
}

struct perf_record *perf_record_new(const struct profile_kind *kind,
				    const struct perf_event_header *header)
{
	struct perf_record *record;

	if (header->type == PERF_RECORD_SAMPLE)
		return of_sample(kind, (const void *)(header + 1));
	record = of_other(header);
	/* Every record ends with its time and its CPU. */
	if (record)
		record->time_ns = ((const uint64_t *)header)[header->size / sizeof(uint64_t) - 2];
	return record;
}

bool perf_record_merge(struct perf_record *earlier, const struct perf_record *record)
{
	static const uint8_t deciding[] = { REGISTER_PC, REGISTER_SP, REGISTER_FP, REGISTER_LINK };

	if (earlier->type != RECORD_SAMPLE || record->type != RECORD_SAMPLE ||
	    earlier->tid != record->tid || earlier->weight != record->weight ||
	    earlier->length != record->length || earlier->kernel_depth != record->kernel_depth)
		return false;
	array_for_each(index, deciding) {
		if (earlier->registers.values[*index] != record->registers.values[*index])
			return false;
	}
	if (memcmp(earlier->data, record->data, record->length) != 0)
		return false;
	earlier->count += record->count;
	earlier->samples += record->samples;
	return true;
}
