/* SPDX-License-Identifier: GPL-2.0 */
/* sorting.h: a library between a program and the C library's qsort(). */
#ifndef SORTING_H
#define SORTING_H

#include <stddef.h>

/* Of a size that makes qsort() copy with memcpy(). */
struct item {
	unsigned int key;
	char rest[6];
} __attribute__((packed));

/* Returns 1 if the first item then comes before the last. */
int sort_through(struct item *items, size_t count, int (*compare)(const void *, const void *));

#endif
