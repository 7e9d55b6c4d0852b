/* Growable arrays. A zeroed one is empty. */
#pragma once

#include "base/alloc.h"

#define VEC(type)                \
	struct {                 \
		type *at;        \
		size_t len, cap; \
	}

void *vec_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size);
void *vec_extend(void *items, size_t *length, size_t *capacity, size_t wanted, size_t item_size);

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->at))

#define vec_push(vec, ...)                                                                       \
	do {                                                                                     \
		__typeof__(*(vec)->at) pushed_ = (__VA_ARGS__);                                  \
		(vec)->at =                                                                      \
			vec_reserve((vec)->at, &(vec)->cap, (vec)->len + 1, vec_item_size(vec)); \
		(vec)->at[(vec)->len++] = pushed_;                                               \
	} while (0)

/* Lengthens the array to at least `wanted` items, with zeroed ones. */
#define vec_grow(vec, wanted)                                                                 \
	do {                                                                                  \
		if ((vec)->len < (wanted))                                                    \
			(vec)->at = vec_extend((vec)->at, &(vec)->len, &(vec)->cap, (wanted), \
					       vec_item_size(vec));                           \
	} while (0)

#define vec_last(vec) (&(vec)->at[(vec)->len - 1])

/* Removes an item by moving the last one into its place. */
#define vec_swap_remove(vec, index) ((vec)->at[index] = (vec)->at[--(vec)->len])

#define vec_free(vec) (free((vec)->at), (vec)->at = NULL, (void)((vec)->len = (vec)->cap = 0))

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define vec_for_each(item, vec) \
	for (__auto_type item = (vec)->at; (item) && (item) < (vec)->at + (vec)->len; (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A list of strings that owns them. */
typedef VEC(char *) strings;

#define AUTO_STRINGS __attribute__((cleanup(strings_free)))

void strings_add(strings *list, const char *text);
void strings_add_once(strings *list, const char *text);
void strings_remove(strings *list, const char *text);
bool strings_contain(const strings *list, const char *text);
/* Adds each piece of text between separators, trimmed; empty pieces are left out. */
void strings_split(strings *list, const char *text, const char *separators);
char *strings_join(const strings *list, const char *separator);
void strings_free(strings *list);
