/* SPDX-License-Identifier: GPL-2.0 */
/* base/types.h: the kernel's short names, and a few of its macros. */
#ifndef BASE_TYPES_H
#define BASE_TYPES_H

#include <stdbool.h>
#include <stddef.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long s64;

#define U32_MAX 0xffffffffU
#define U64_MAX 0xffffffffffffffffULL

#ifdef __OPTIMIZE_SIZE__
#define BUILT_SMALL true
#define ALWAYS_INLINE inline
/* For 64-bit arithmetic, which the compiler takes to be small even on a 32-bit CPU. */
#define ONE_COPY NOINLINE
#else
#define BUILT_SMALL false
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define ONE_COPY
#endif
#define NOINLINE __attribute__((noinline))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define array_for_each(item, array) \
	for (__typeof__(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define pick_named(a, op, b, x, y)                      \
	({                                              \
		__typeof__((a) + (b)) x = (a), y = (b); \
		x op y ? x : y;                         \
	})
#define pick_numbered(a, op, b, n) pick_named(a, op, b, left_##n, right_##n)
#define pick(a, op, b, n) pick_numbered(a, op, b, n)
#define MIN(a, b) pick(a, <, b, __COUNTER__)
#define MAX(a, b) pick(a, >, b, __COUNTER__)
/* This one evaluates its arguments twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
