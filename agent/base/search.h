/* SPDX-License-Identifier: GPL-2.0 */
/* base/search.h: finds where a value belongs among sorted items, which it need not equal. */
#ifndef BASE_SEARCH_H
#define BASE_SEARCH_H

#include "base/types.h"

/* Returns what the items are sorted by. They may be in a file rather than in memory. */
typedef u64 search_reader(void *items, size_t index);

/* How many of @count items are at most @value. */
size_t search_count_up_to(void *items, size_t count, search_reader *read, u64 value);

/* The same for an array of structs of @size that are sorted by the u64 at @offset in each. */
size_t search_array(const void *items, size_t count, size_t size, size_t offset, u64 value);

#define array_count_up_to(items, count, member, value) \
	search_array(items, count, sizeof(*(items)), offsetof(__typeof__(*(items)), member), value)

#define array_count_below(items, count, member, value) \
	((value) ? array_count_up_to(items, count, member, (value)-1) : 0)

#define vec_count_up_to(v, member, value) array_count_up_to((v)->at, (v)->len, member, value)
#define vec_count_below(v, member, value) array_count_below((v)->at, (v)->len, member, value)

#endif
