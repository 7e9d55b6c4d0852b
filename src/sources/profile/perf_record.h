/* What the kernel has reported of a sampled process, copied out of its ring. */
#pragma once

#include "sources/profile/profile_kind.h"
#include "symbols/modules.h"
#include "symbols/user_stack.h"

/* Frames that lie further up than this are cut off. */
#define STACK_COPY_SIZE 16384

enum record_type {
	RECORD_SAMPLE,
	RECORD_LOSS,
	RECORD_MAPPING,
	RECORD_FORK,
	RECORD_EXEC,
	RECORD_RENAME,
	RECORD_EXIT,
};

struct perf_record {
	enum record_type type;
	uint64_t time_ns;
	pid_t pid, tid;
	union {
		/* Of a sample; the first also of a loss. */
		struct {
			uint64_t count; /* of the events that it stands for */
			uint64_t samples; /* that were merged into it */
			int64_t weight; /* of each event */
			uint32_t cpu, kernel_depth;
			bool has_user_mode; /* a kernel thread has none */
			struct registers registers;
		};
		struct mapping mapping;
		pid_t parent;
	};
	/*
	 * A sample's kernel addresses and then its user stack; a mapping's path; or a new name. A
	 * NUL follows.
	 */
	size_t length;
	char data[];
};

typedef VEC(struct perf_record *) perf_records;

/* Asks for the fields that perf_record_new reads. */
void perf_record_prepare_event(const struct profile_kind *kind, struct perf_event_attr *attr);
/* NULL for a record that does not matter. The caller frees it. */
struct perf_record *perf_record_new(const struct profile_kind *kind,
				    const struct perf_event_header *header);
/* Adds a sample to the one before it if both have the same stack, and then returns true. */
bool perf_record_merge(struct perf_record *earlier, const struct perf_record *record);
struct user_stack perf_record_user_stack(const struct perf_record *sample);
struct perf_record *perf_record_of_loss(uint64_t samples);
