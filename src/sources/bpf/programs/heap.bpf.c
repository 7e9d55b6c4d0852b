/*
 * Reports each hit of a probe in an allocator, with the registers and perhaps the stack. The ring
 * keeps the hits of all threads in order, so a block's free comes before its next use.
 */
#include "shared.h"

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#define PAGE 4096
#define MOST_STACK (4 * PAGE)
#define ROOM_FOR_PAGES (MOST_STACK + PAGE)
#define WAKING_FILL (1 << 20)

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct mm_struct {
	unsigned long start_stack;
};

struct thread_struct {
#ifdef __TARGET_ARCH_arm64
#define THREAD_POINTER uw.tp_value
	struct {
		unsigned long tp_value;
	} uw;
#else
#define THREAD_POINTER fsbase
	unsigned long fsbase;
#endif
};

struct task_struct {
	struct mm_struct *mm;
	int tgid;
	__u64 self_exec_id;
	struct thread_struct thread;
};

#pragma clang attribute pop

char licence[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, HEAP_RING_SIZE);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, __u32);
	__type(value, struct heap_state);
} state SEC(".maps");

/* Where each thread's posix_memalign is to put its result. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, __u32);
	__type(value, __u64);
} pointers SEC(".maps");

/*
 * The main thread's frames end at its arguments, and another's below its thread-local data. Any
 * other stack is taken up to the last page that can be read.
 */
static __always_inline __u64 stack_size(__u64 sp)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	__u64 to_arguments = task->mm->start_stack - sp,
	      to_locals = task->thread.THREAD_POINTER - sp;

	if (to_arguments <= MOST_STACK || to_locals <= MOST_STACK)
		return to_arguments < to_locals ? to_arguments : to_locals;
	for (__u64 size = MOST_STACK - sp % PAGE; size <= MOST_STACK; size -= PAGE) {
		char byte;

		if (bpf_probe_read_user(&byte, 1, (void *)(sp + size - 1)) == 0)
			return size;
	}
	return 0;
}

/* Returns whether it could. One page that a large array has never touched fails a whole copy. */
static __always_inline bool copy_stack(char *out, __u64 room, __u64 sp, __u64 size)
{
	__u64 first = room == ROOM_FOR_PAGES ? PAGE - sp % PAGE : size;

	asm volatile("" : "+r"(first)); /* or the compiler hides its range from the verifier */
	if (room != ROOM_FOR_PAGES)
		return first <= room && bpf_probe_read_user(out, first, (void *)sp) == 0;
	if (first > PAGE)
		return false;
	bpf_probe_read_user(out, first, (void *)sp);
	for (__u64 done = 0; done < MOST_STACK && first + done < size; done += PAGE)
		bpf_probe_read_user(out + first + done, PAGE, (void *)(sp + first + done));
	return true;
}

/* Returns false if the stack could not be copied. The verifier wants `room` to be a constant. */
static __always_inline bool report(const __u64 *registers, __u32 cookie, __u64 room, __u64 size)
{
	struct probe_record *record = bpf_ringbuf_reserve(&ring, sizeof(*record) + room, 0);
	__u64 ids = bpf_get_current_pid_tgid(), *found;
	__u32 tid = ids;

	if (!record) {
		struct heap_state *shared = bpf_map_lookup_elem(&state, &(__u32){ 0 });

		if (shared)
			__sync_fetch_and_add(&shared->dropped, 1);
		return true;
	}
	record->pid = ids >> 32;
	record->tid = tid;
	record->cookie = cookie;
	record->stack_size = size;
	record->execs = bpf_get_current_task_btf()->self_exec_id;
	record->stack_start = bpf_get_current_task_btf()->mm->start_stack;
	record->pointed_to = 0;
	bpf_probe_read_kernel(record->registers, sizeof(record->registers), registers);
	if (cookie & PROBE_SAVES_POINTER)
		bpf_map_update_elem(&pointers, &tid,
				    &(__u64){ record->registers[PT_REGS_ARGUMENT] }, BPF_ANY);
	found = cookie & PROBE_RETURNS ? bpf_map_lookup_elem(&pointers, &tid) : NULL;
	if (found)
		bpf_probe_read_user(&record->pointed_to, sizeof(record->pointed_to),
				    (void *)*found);
	if (room && !copy_stack(record->stack, room, record->registers[PT_REGS_SP], size)) {
		bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
		return false;
	}
	bpf_ringbuf_submit(record, bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > WAKING_FILL ?
					   BPF_RB_FORCE_WAKEUP :
					   BPF_RB_NO_WAKEUP);
	return true;
}

static __always_inline bool report_in_least_room(const __u64 *registers, __u32 cookie, __u64 size)
{
	for (__u64 room = PAGE / 4; room <= MOST_STACK; room += PAGE / 4) {
		asm volatile("" : "+r"(room)); /* so that the verifier follows each value */
		if (size <= room)
			return report(registers, cookie, room, size);
	}
	return false;
}

SEC("uprobe")
int evtop_heap(const __u64 *registers)
{
	__u32 cookie = bpf_get_attach_cookie((void *)registers);
	/* Stacks give way first. One lost free would show as a leak. */
	bool has_room = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) < HEAP_RING_SIZE / 4 * 3;
	__u64 size =
		(cookie & PROBE_COPIES_STACK) && has_room ? stack_size(registers[PT_REGS_SP]) : 0;

	if (cookie & PROBE_IS_SILENT)
		return 0;
	if (!size)
		report(registers, cookie, 0, 0);
	else if (!report_in_least_room(registers, cookie, size))
		report(registers, cookie, ROOM_FOR_PAGES, size);
	return 0;
}

/* A child gets a copy of the probed code, breakpoints included. */
SEC("tp_btf/sched_process_fork")
int evtop_heap_fork(const __u64 *arguments)
{
	const struct task_struct *parent = (void *)arguments[0], *child = (void *)arguments[1];
	struct heap_state *shared = bpf_map_lookup_elem(&state, &(__u32){ 0 });

	if (!shared || parent->tgid != shared->pid || child->mm == parent->mm)
		return 0;
	shared->children[shared->forks % (sizeof(shared->children) / sizeof(__u32))] = child->tgid;
	__sync_fetch_and_add(&shared->forks, 1);
	return 0;
}
