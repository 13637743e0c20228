/* SPDX-License-Identifier: GPL-2.0 */
/* base/u128.h: sums of 64-bit counts. 32-bit compilers have no __int128. */
#ifndef BASE_U128_H
#define BASE_U128_H

#include "base/types.h"

struct u128 {
	u64 high;
	u64 low;
};

#define U128_TEXT_BYTES 40

static inline struct u128 u128_from(u64 value)
{
	return (struct u128){ .low = value };
}

static inline bool u128_is_zero(struct u128 value)
{
	return !value.high && !value.low;
}

/* Stops at 2^128 - 1, which only a forged file can reach. */
static inline void u128_add(struct u128 *sum, struct u128 value)
{
	bool carry = __builtin_add_overflow(sum->low, value.low, &sum->low);

	if (__builtin_add_overflow(sum->high, value.high, &sum->high) ||
	    __builtin_add_overflow(sum->high, (u64)carry, &sum->high))
		*sum = (struct u128){ U64_MAX, U64_MAX };
}

struct u128 u128_product(u64 a, u64 b);
int u128_compare(struct u128 a, struct u128 b);
double u128_to_double(struct u128 value);
/* @whole is not zero. */
double u128_percent(struct u128 part, struct u128 whole);
/* Returns a pointer into @buffer. */
const char *u128_format(struct u128 value, char buffer[U128_TEXT_BYTES]);

/* The decimal digits, until the end of the enclosing block. */
#define u128_text(value) u128_format(value, (char[U128_TEXT_BYTES]){})

#endif
