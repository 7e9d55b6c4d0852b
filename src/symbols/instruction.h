/* As much of a machine instruction as it takes to place a probe, or to size a frame. */
#pragma once

#include "base/alloc.h"

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_JUMP, /* conditional or not, to a known place */
	FLOW_INDIRECT_JUMP,
};

struct instruction {
	size_t length;
	enum flow flow;
	int64_t distance; /* from its start to a jump's target */
	bool is_conditional;
	/* A probe on it takes one trap. On any other, the kernel takes a second to step over it. */
	bool is_emulated;
	bool changes_only_flags; /* or nothing at all */

	/* These are decoded only on x86-64. */
	bool sets_frame_pointer;
	bool grows_stack_at_run_time; /* for alloca, or to align it */
	int32_t stack_growth;
};

/* Each fails on an instruction that it does not know, or that is cut short. */
bool instruction_decode_x86(const uint8_t *code, size_t size, struct instruction *out);
bool instruction_decode_arm64(const uint8_t *code, size_t size, struct instruction *out);

/*
 * If the code at this address jumps through a slot of the global offset table, as a stub of the
 * procedure linkage table does, each returns the slot's address. Otherwise it returns 0.
 */
uint64_t stub_slot_x86(const uint8_t *code, uint64_t address);
uint64_t stub_slot_arm64(const uint8_t *code, uint64_t address);
/* How much of the code they read. */
#define STUB_SIZE 12

#ifdef __aarch64__
#define instruction_decode instruction_decode_arm64
#define stub_slot stub_slot_arm64
#else
#define instruction_decode instruction_decode_x86
#define stub_slot stub_slot_x86
#endif
