/* How to get from a frame to its caller's, at one instruction. */
#pragma once

#include "symbols/user_stack.h"

#include <elfutils/libdw.h>

/* As a base: the canonical frame address, which is the caller's stack pointer. */
#define BASE_CFA UINT8_MAX

/* Where one of the caller's registers is. */
struct location {
	enum {
		LOCATION_SAME, /* still in that register */
		LOCATION_VALUE, /* it is base + offset */
		LOCATION_MEMORY, /* it is the word at base + offset, plus the addend */
	} type : 8;
	uint8_t base;
	int16_t addend;
	int32_t offset;
};

struct frame_rule {
	enum {
		FRAME_UNDESCRIBED,
		FRAME_CALLED,
		FRAME_SIGNAL, /* its caller was interrupted, and has no call to return to */
		FRAME_OUTERMOST,
	} type;
	struct location cfa, return_address, frame_pointer, spare;
};

static inline struct location location_at_cfa(int32_t offset)
{
	return (struct location){ LOCATION_MEMORY, BASE_CFA, .offset = offset };
}

/* The rule of a frame that ends with the caller's frame pointer and the return address. */
static inline struct frame_rule frame_rule_of_record(uint8_t base, int32_t offset)
{
	return (struct frame_rule){ FRAME_CALLED,
				    { LOCATION_VALUE, base, .offset = offset + 16 },
				    location_at_cfa(-8),
				    location_at_cfa(-16) };
}

/* From call frame information, which may be NULL. */
struct frame_rule frame_rule_from_cfi(Dwarf_CFI *cfi, uint64_t address);

/*
 * How far the frame pointer is above the stack pointer once a function has run up to the end of
 * this much of its code. Negative if its instructions do not say.
 */
int64_t frame_pointer_offset(const uint8_t *code, size_t size);
