/*
 * Reports each hit of a probe in an allocator, with the registers and perhaps the stack. The ring
 * keeps the hits of all threads in order, so a block's free comes before its next use.
 */
#include "shared.h"

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#define PAGE 4096
#define MOST_STACK (4 * PAGE)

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
	__type(key, __u32);
	__type(value, __u64);
} dropped SEC(".maps");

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

/* A page at a time, since one that a large array has never touched cannot be read. */
static __always_inline void copy_stack(char *out, __u64 room, __u64 sp, __u64 size)
{
	__u64 first = room < PAGE ? size : PAGE - sp % PAGE;

	asm volatile("" : "+r"(first)); /* or the compiler hides its range from the verifier */
	if (first > PAGE || first > room)
		return;
	bpf_probe_read_user(out, first, (void *)sp);
	for (__u64 done = 0; done + PAGE < room && first + done < size; done += PAGE)
		bpf_probe_read_user(out + first + done, PAGE, (void *)(sp + first + done));
}

/* The verifier wants `room` to be a constant. A copy by pages takes one more than the size. */
static __always_inline void report(const __u64 *registers, __u32 cookie, __u64 room, __u64 size)
{
	struct probe_record *record = bpf_ringbuf_reserve(&ring, sizeof(*record) + room, 0);
	__u64 ids = bpf_get_current_pid_tgid(), *found;
	__u32 tid = ids;

	if (!record) {
		found = bpf_map_lookup_elem(&dropped, &(__u32){ 0 });
		if (found)
			__sync_fetch_and_add(found, 1);
		return;
	}
	record->pid = ids >> 32;
	record->tid = tid;
	record->cookie = cookie;
	record->stack_size = size;
	record->execs = bpf_get_current_task_btf()->self_exec_id;
	record->pointed_to = 0;
	bpf_probe_read_kernel(record->registers, sizeof(record->registers), registers);
	if (cookie & PROBE_SAVES_POINTER)
		bpf_map_update_elem(&pointers, &tid,
				    &(__u64){ record->registers[PT_REGS_ARGUMENT] }, BPF_ANY);
	found = cookie & PROBE_RETURNS ? bpf_map_lookup_elem(&pointers, &tid) : NULL;
	if (found)
		bpf_probe_read_user(&record->pointed_to, sizeof(record->pointed_to),
				    (void *)*found);
	if (room)
		copy_stack(record->stack, room, record->registers[PT_REGS_SP], size);
	bpf_ringbuf_submit(record,
			   bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > HEAP_RING_SIZE / 16 ?
				   BPF_RB_FORCE_WAKEUP :
				   BPF_RB_NO_WAKEUP);
}

SEC("uprobe")
int evtop_heap(const __u64 *registers)
{
	__u32 cookie = bpf_get_attach_cookie((void *)registers);
	/* Stacks give way first. One lost free would show as a leak. */
	__u64 size = (cookie & PROBE_COPIES_STACK) && bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) <
							      HEAP_RING_SIZE / 2 ?
			     stack_size(registers[PT_REGS_SP]) :
			     0;

	if (!size)
		report(registers, cookie, 0, 0);
	else if (size <= PAGE / 4)
		report(registers, cookie, PAGE / 4, size);
	else if (size <= PAGE * 3 / 4)
		report(registers, cookie, PAGE * 3 / 4, size);
	else if (size <= 2 * PAGE)
		report(registers, cookie, 3 * PAGE, size);
	else
		report(registers, cookie, MOST_STACK + PAGE, size);
	return 0;
}
