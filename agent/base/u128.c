// SPDX-License-Identifier: GPL-2.0
#include "base/u128.h"

struct u128 u128_product(u64 a, u64 b)
{
	u64 a_low = (u32)a, a_high = a >> 32, b_low = (u32)b, b_high = b >> 32;
	u64 low = a_low * b_low;
	u64 middle = a_high * b_low + (low >> 32);
	u64 other_middle = a_low * b_high + (u32)middle;

	return (struct u128){
		.high = a_high * b_high + (middle >> 32) + (other_middle >> 32),
		.low = other_middle << 32 | (u32)low,
	};
}

int u128_compare(struct u128 a, struct u128 b)
{
	return COMPARE(a.high, b.high) ?: COMPARE(a.low, b.low);
}

ONE_COPY double u128_to_double(struct u128 value)
{
	return (double)value.high * 0x1p64 + (double)value.low;
}

double u128_percent(struct u128 part, struct u128 whole)
{
	return u128_to_double(part) * 100 / u128_to_double(whole);
}

/* Long division in 32-bit digits. Returns the remainder. */
static unsigned int divide_by_ten(struct u128 *value)
{
	u64 upper = (value->high % 10) << 32 | value->low >> 32;
	u64 lower = (upper % 10) << 32 | (u32)value->low;

	value->high /= 10;
	value->low = (upper / 10) << 32 | lower / 10;
	return lower % 10;
}

const char *u128_format(struct u128 value, char buffer[U128_TEXT_BYTES])
{
	char *digit = buffer + U128_TEXT_BYTES - 1;

	*digit = '\0';
	do
		*--digit = "0123456789"[divide_by_ten(&value)];
	while (!u128_is_zero(value));
	return digit;
}
