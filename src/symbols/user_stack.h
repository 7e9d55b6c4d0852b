/* A thread's registers and the top of its stack. Registers go by their numbers in DWARF. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The two orders give each register's place in a perf sample, and in the kernel's pt_regs. */
/* clang-format off */
#if defined(__x86_64__)
#define REGISTER_COUNT 17
#define REGISTER_SPARE 3 /* the dynamic linker finds its frame by this one */
#define REGISTER_FP 6
#define REGISTER_SP 7
#define REGISTER_PC 16
#define REGISTER_LINK REGISTER_PC /* there is none: a call leaves its address on the stack */
#define ARGUMENT_REGISTERS { 5, 4, 1 }
#define SAMPLED_REGISTERS 0xff01ff
#define SAMPLE_ORDER { 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8 }
#define PT_REGS_ORDER { 10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16 }
#elif defined(__aarch64__)
#define REGISTER_COUNT 33
#define REGISTER_SPARE 19
#define REGISTER_FP 29
#define REGISTER_LINK 30
#define REGISTER_SP 31
#define REGISTER_PC 32
#define ARGUMENT_REGISTERS { 0, 1, 2 }
#define SAMPLED_REGISTERS 0x1ffffffff
#define SAMPLE_ORDER { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, \
		       21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 }
#define PT_REGS_ORDER SAMPLE_ORDER
#endif
/* clang-format on */
#define REGISTER_RESULT 0

/* A zeroed one has none, as for a kernel thread or a 32-bit program. */
struct registers {
	uint64_t values[REGISTER_COUNT];
	uint64_t known; /* a bit for each */
};

struct user_stack {
	pid_t tid;
	struct registers registers;
	const char *data; /* from the stack pointer up */
	size_t length;
};

static inline bool register_is_known(const struct registers *registers, unsigned int number)
{
	return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void register_set(struct registers *registers, unsigned int number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static inline struct registers registers_in_order(const uint64_t *words, const uint8_t *order)
{
	struct registers registers = { .known = 0 };

	for (unsigned int number = 0; number < REGISTER_COUNT; number++)
		register_set(&registers, number, words[order[number]]);
	return registers;
}

static inline struct registers registers_of_sample(const uint64_t *words)
{
	return registers_in_order(words, (const uint8_t[])SAMPLE_ORDER);
}

static inline struct registers registers_of_pt_regs(const void *words)
{
	return registers_in_order(words, (const uint8_t[])PT_REGS_ORDER);
}
