/* /proc/PID/smaps_rollup: a process's memory, counted page by page. */
#include "sources/tasks/slow_files.h"
#include "sources/tasks/tasks.h"

#define MEMORY(name, title, keys, text)                                           \
	{                                                                         \
		"memory_" name, title, EVENT_LEVEL, UNIT_BYTES, ON_PROCESS,       \
			.key = (keys), .flags = EVENT_SLOW, .description = (text) \
	}

/* clang-format off */
static const struct event_spec specs[] = {
	MEMORY("rss", "RSS", "Rss", "Resident memory, with shared pages counted in full"),
	MEMORY("pss", "PSS", "Pss", "Resident memory, with each shared page split among its users"),
	MEMORY("uss", "USS", "Private_Clean+Private_Dirty", "Resident memory that no other process maps"),
	MEMORY("pss_anon", "PSS-ANON", "Pss_Anon", "The anonymous part of PSS"),
	MEMORY("pss_dirty", "PSS-DIRTY", "Pss_Dirty", "The modified part of PSS"),
	MEMORY("pss_file", "PSS-FILE", "Pss_File", "The part of PSS that is backed by files"),
	MEMORY("pss_shmem", "PSS-SHMEM", "Pss_Shmem", "The part of PSS that is shared memory or tmpfs"),
	MEMORY("shared_clean", "SHR-CLEAN", "Shared_Clean", "Unmodified pages that others map too"),
	MEMORY("shared_dirty", "SHR-DIRTY", "Shared_Dirty", "Modified pages that others map too"),
	MEMORY("shared_hugetlb", "SHR-HUGE", "Shared_Hugetlb", "hugetlbfs pages that others map too"),
	MEMORY("private_clean", "PRV-CLEAN", "Private_Clean", "Unmodified pages mapped only here"),
	MEMORY("private_dirty", "PRV-DIRTY", "Private_Dirty", "Modified pages mapped only here"),
	MEMORY("private_hugetlb", "PRV-HUGE", "Private_Hugetlb", "hugetlbfs pages mapped only here"),
	MEMORY("referenced", "REFD", "Referenced", "Pages that are marked as recently used"),
	MEMORY("anonymous", "RSS-ANON", "Anonymous", "Resident memory that no file backs: heap and stacks"),
	MEMORY("ksm", "KSM", "KSM", "Pages that KSM has merged (Linux 6.6)"),
	MEMORY("lazyfree", "LAZYFREE", "LazyFree", "Pages given up with MADV_FREE, not yet reclaimed"),
	MEMORY("locked", "LOCKED", "Locked", "Pages locked in memory"),
	MEMORY("anon_huge_pages", "THP", "AnonHugePages", "Anonymous memory in transparent huge pages"),
	MEMORY("shmem_pmd_mapped", "SHM-THP", "ShmemPmdMapped", "Shared memory mapped as huge pages"),
	MEMORY("file_pmd_mapped", "FILE-THP", "FilePmdMapped", "Files mapped as huge pages"),
	MEMORY("swap", "SWAP", "Swap", "Memory that is swapped out"),
	MEMORY("swap_pss", "SWAP-PSS", "SwapPss", "Swap, with each shared page split among its users"),
};
/* clang-format on */

static void rollup_parse(struct reading *readings, struct buffer *contents,
			 const struct task_stat *stat)
{
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		uint64_t bytes;

		if (!contents || !contents->len)
			readings[i].state = UNKNOWN_INAPPLICABLE;
		else if (record_find_key(contents->data, specs[i].key, &bytes))
			readings[i] = (struct reading){ { bytes }, KNOWN };
		else
			readings[i].state = UNKNOWN_UNSUPPORTED;
	}
}

static void rollup_diagnose(struct diagnosis *diagnosis)
{
	const struct raw_column *pss =
		row_set_find_column(&diagnosis->snapshot->sets[ROWS_PROCESS],
				    events_find(diagnosis->events, "memory_pss"));

	diagnosis_add_event(diagnosis, "memory page by page (smaps_rollup)", "memory_pss");
	diagnosis_add_denied(
		diagnosis, "other users' memory and I/O",
		pss && pss->note ? "that takes CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH" : NULL);
}

void rollup_register(struct events *events, const struct host *host)
{
	static const struct slow_file file = {
		.name = "smaps_rollup",
		.limit = 65536,
		.privilege = PRIVILEGE_INSPECT,
		.counts_memory = true,
		.specs = specs,
		.spec_count = ARRAY_SIZE(specs),
		.parse = rollup_parse,
		.diagnose = rollup_diagnose,
	};

	slow_file_register(events, host, &file);
}
