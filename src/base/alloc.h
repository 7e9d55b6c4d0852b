/*
 * Allocation that cannot fail, and scope-bound cleanup.
 *
 * Running out of memory ends the program with status 1: a monitor can do
 * nothing useful without it, and exit handlers still restore the terminal.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define BIT(n) (1U << (n))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
/* For structs that are kept by the ten thousand, whose padding would be much of evtop's memory. */
#define PACKED __attribute__((packed))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define array_for_each(item, array) \
	for (__auto_type item = &(array)[0]; (item) < (array) + ARRAY_SIZE(array); (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define AUTO_FREE __attribute__((cleanup(free_indirect)))
#define AUTO_CLOSE __attribute__((cleanup(close_indirect)))

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_indirect(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

/* Returns the result of a library's allocation, or exits if that is NULL. */
void *allocated(void *pointer) __attribute__((returns_nonnull));

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* NULL gives NULL. */
char *xstrdup(const char *text);

/* Frees *slot and stores a copy of text there. */
void string_replace(char **slot, const char *text);

/* Returns free pages to the kernel. By itself, glibc does so only for those at the heap's end. */
void heap_trim(void);

#define NEW(type) ((type *)xcalloc(1, sizeof(type)))
