/* SPDX-License-Identifier: GPL-2.0 */
/* base/vec.h: growing arrays. A zeroed one is empty; growth moves the items. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include <stdint.h>

#include "base/mem.h"

#define VEC(type)           \
	struct {            \
		type *at;   \
		size_t len; \
		size_t cap; \
	}

/* Returns @at with room for @want items. */
NEVER_NULL void *vec_grow(void *at, size_t *cap, size_t want, size_t size);
/* The same, and zeroes items until there are @want. */
NEVER_NULL void *vec_extend(void *at, size_t *len, size_t *cap, size_t want, size_t size);
/* These take any VEC. The first adds an item and returns it, to be filled in. */
NEVER_NULL void *vec_append(void *vec, size_t size);
void vec_append_copy(void *vec, const void *item, size_t size);
void vec_release(void *vec);

/* Refuses to compile unless @v points to a VEC. */
#define vec_checked(v) ((void)sizeof(char[sizeof(*(v)) == 3 * sizeof((v)->cap) ? 1 : -1]), (v))

#define vec_reserve(v, want) \
	((v)->at = vec_grow((v)->at, &(v)->cap, (want), sizeof(__typeof__(*(v)->at))))

#define vec_push(v, ...)                                                                 \
	do {                                                                             \
		__typeof__(*(v)->at) item_ = (__VA_ARGS__);                              \
		size_t size_ = sizeof(__typeof__(item_));                                \
		if (BUILT_SMALL && size_ > sizeof(u64))                                  \
			vec_append_copy(vec_checked(v), &item_, size_);                  \
		else                                                                     \
			*(__typeof__((v)->at))vec_append(vec_checked(v), size_) = item_; \
	} while (0)

#define vec_last(v) (&(v)->at[(v)->len - 1])

/* The item at @index, for which it first grows by zeroed items if need be. */
#define vec_reach(v, index)                                                             \
	({                                                                              \
		size_t index_ = (index);                                                \
		if (index_ >= (v)->len)                                                 \
			(v)->at = vec_extend((v)->at, &(v)->len, &(v)->cap, index_ + 1, \
					     sizeof(__typeof__(*(v)->at)));             \
		&(v)->at[index_];                                                       \
	})

/* It compares numbers, as an empty one has no pointer to add to. */
#define vec_for_each(item, v)                        \
	for (__typeof__((v)->at[0]) *item = (v)->at; \
	     (uintptr_t)item < (uintptr_t)(v)->at + (v)->len * sizeof(__typeof__(*item)); item++)

#define vec_sort(v, compare)                                                             \
	do {                                                                             \
		if ((v)->len)                                                            \
			qsort((v)->at, (v)->len, sizeof(__typeof__(*(v)->at)), compare); \
	} while (0)

#define vec_drop_first(v, count)                                                    \
	do {                                                                        \
		size_t count_ = (count);                                            \
		(v)->len -= count_;                                                 \
		if ((v)->len)                                                       \
			__builtin_memmove((v)->at, (v)->at + count_,                \
					  (v)->len * sizeof(__typeof__(*(v)->at))); \
	} while (0)

#define vec_free(v) vec_release(vec_checked(v))

typedef VEC(u32) u32_vec;
typedef VEC(char) char_vec;
/* Borrows its strings. */
typedef VEC(const char *) name_vec;
/* Owns its strings. */
typedef VEC(char *) string_vec;

void string_vec_free(string_vec *strings);

#endif
