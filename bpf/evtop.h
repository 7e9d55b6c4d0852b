/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Makes a few lines of C into an event of evtop's; see evtop-bpf(7).
 *
 *	#include <evtop.h>
 *
 *	EVTOP_PROCESS_COUNTER(syscalls);
 *
 *	EVTOP_ON(sys_enter) { evtop_add(syscalls, 1); }
 *
 * It needs no other header, and can be used beside vmlinux.h and libbpf's.
 */
#pragma once

/* How many processes can have a value. Past that, evtop marks the event as partial. */
#ifndef EVTOP_MAX_PROCESSES
#define EVTOP_MAX_PROCESSES 65536
#endif

/* The kernel lets only programs under the GPL read its memory. */
#ifndef EVTOP_LICENSE
#define EVTOP_LICENSE "GPL"
#endif

#ifndef NULL
#define NULL ((void *)0)
#endif

typedef unsigned long long evtop_u64;

/* A counter is shown as its growth over each interval, and a level as it is. */
#define EVTOP_PROCESS_COUNTER(name) EVTOP_BY_PROCESS(counter_##name, name)
#define EVTOP_PROCESS_LEVEL(name) EVTOP_BY_PROCESS(level_##name, name)
#define EVTOP_CPU_COUNTER(name) EVTOP_BY_CPU(counter_##name, name)
#define EVTOP_CPU_LEVEL(name) EVTOP_BY_CPU(level_##name, name)

/* Begins a function that runs at a tracepoint. Its arguments are args[0], args[1] and so on. */
#define EVTOP_ON(tracepoint)                                                            \
	EVTOP_INLINE void evtop_at_##tracepoint(const evtop_u64 *args);                 \
	EVTOP_SECTION("raw_tp/" #tracepoint) int on_##tracepoint(const evtop_u64 *args) \
	{                                                                               \
		evtop_at_##tracepoint(args);                                            \
		return 0;                                                               \
	}                                                                               \
	EVTOP_INLINE void evtop_at_##tracepoint(const evtop_u64 *args)

/* These change the value of the running process, or of this CPU. Only a level may fall. */
#define evtop_add(name, amount) evtop_add_to(evtop_value_of_##name(), (amount))
#define evtop_set(name, value) evtop_store_in(evtop_value_of_##name(), (value))

/* Declares some fields of one of the kernel's structs. They are found by name, in any kernel. */
#define EVTOP_KERNEL_STRUCT struct __attribute__((preserve_access_index))
/* Reads one, as in evtop_read(bio->bi_iter.bi_size). It gives 0 if the pointer is bad. */
#define evtop_read(field)                                                                         \
	({                                                                                        \
		__typeof__(field) evtop_copy;                                                     \
		if (__builtin_preserve_field_info(field, EVTOP_FIELD_SIZE) != sizeof(evtop_copy)) \
			evtop_refuse_size();                                                      \
		evtop_copy_in((void *)&evtop_copy, sizeof(evtop_copy), &(field));                 \
		evtop_copy;                                                                       \
	})

/* The rest is how that is done. The numbers are those of linux/bpf.h, and never change. */

#define EVTOP_INLINE static inline __attribute__((always_inline))
#define EVTOP_SECTION(name) __attribute__((section(name), used))

static void *(*const evtop_lookup)(void *map, const void *key) = (void *)1;
static long (*const evtop_update)(void *map, const void *key, const void *value,
				  evtop_u64 flags) = (void *)2;
static evtop_u64 (*const evtop_current_ids)(void) = (void *)14;
static long (*const evtop_copy_in)(void *to, unsigned int size, const void *from) = (void *)113;
/* No kernel has this one, so the verifier refuses a program that can reach it. */
static void (*const evtop_refuse_size)(void) = (void *)999999;

enum {
	EVTOP_FIELD_SIZE = 1,
	EVTOP_HASH = 1,
	EVTOP_PERCPU_ARRAY = 6,
	EVTOP_IF_ABSENT = 1
};

#define EVTOP_MAP(map, map_type, size)    \
	struct {                          \
		int (*type)[map_type];    \
		int (*max_entries)[size]; \
		unsigned int *key;        \
		evtop_u64 *value;         \
	} map EVTOP_SECTION(".maps")

#define EVTOP_BY_PROCESS(map, name)                         \
	EVTOP_MAP(map, EVTOP_HASH, EVTOP_MAX_PROCESSES);    \
	EVTOP_INLINE evtop_u64 *evtop_value_of_##name(void) \
	{                                                   \
		return evtop_process_value(&(map));         \
	}

#define EVTOP_BY_CPU(map, name)                                    \
	EVTOP_MAP(map, EVTOP_PERCPU_ARRAY, 1);                     \
	EVTOP_INLINE evtop_u64 *evtop_value_of_##name(void)        \
	{                                                          \
		return evtop_lookup(&(map), &(unsigned int){ 0 }); \
	}

EVTOP_INLINE evtop_u64 *evtop_process_value(void *map)
{
	unsigned int pid = evtop_current_ids() >> 32;
	evtop_u64 *value = evtop_lookup(map, &pid);

	if (value)
		return value;
	evtop_update(map, &pid, &(evtop_u64){ 0 }, EVTOP_IF_ABSENT);
	return evtop_lookup(map, &pid);
}

EVTOP_INLINE void evtop_add_to(evtop_u64 *value, evtop_u64 amount)
{
	if (value)
		__sync_fetch_and_add(value, amount);
}

EVTOP_INLINE void evtop_store_in(evtop_u64 *value, evtop_u64 number)
{
	if (value)
		*value = number;
}

char evtop_license[] EVTOP_SECTION("license") = EVTOP_LICENSE;
