// SPDX-License-Identifier: GPL-2.0
#include "support/test.h"

#define DIGITS 40

/* Decimal, the lowest digit first. */
struct decimal {
	u32 digits[DIGITS];
};

static void add_product(struct decimal *sum, u64 a, u64 b)
{
	char left[21], right[21];
	int left_len = sprintf(left, "%llu", a), right_len = sprintf(right, "%llu", b);

	for (int i = 0; i < left_len; i++)
		for (int j = 0; j < right_len; j++)
			sum->digits[i + j] +=
				(left[left_len - 1 - i] - '0') * (right[right_len - 1 - j] - '0');
	for (int i = 0; i + 1 < DIGITS; i++) {
		sum->digits[i + 1] += sum->digits[i] / 10;
		sum->digits[i] %= 10;
	}
}

static const char *decimal_text(const struct decimal *number)
{
	char text[DIGITS + 1] = "";
	size_t zeroes;

	for (int i = 0; i < DIGITS; i++)
		text[DIGITS - 1 - i] = "0123456789"[number->digits[i]];
	zeroes = strspn(text, "0");
	return test_printf("%s", text + MIN(zeroes, DIGITS - 1));
}

TEST(values_past_32_53_and_64_bits_print_exactly)
{
	assert_u128(u128_from(0), "0");
	assert_u128(u128_from((1ULL << 32) + 5), "4294967301");
	assert_u128(u128_from((1ULL << 53) + 1), "9007199254740993");
	assert_u128(((struct u128){ 1, 0 }), "18446744073709551616");
	assert_u128(u128_product(U64_MAX, U64_MAX), "340282366920938463426481119284349108225");
}

TEST(sums_of_products_agree_with_long_multiplication)
{
	for (int round = 0; round < 200; round++) {
		struct decimal expected = {};
		struct u128 sum = {};

		for (int term = 0; term < 4; term++) {
			u64 a = random_wide(), b = (round % 2 ? random_wide() : random_u64()) / 4;

			add_product(&expected, a, b);
			u128_add(&sum, u128_product(a, b));
			assert_u128(sum, decimal_text(&expected));
		}
	}
}

TEST(a_sum_stops_at_the_top_and_never_wraps)
{
	static const struct u128 addends[] = { { 0, 1 }, { 1, 0 }, { U64_MAX, U64_MAX } };

	array_for_each(addend, addends) {
		struct u128 sum = { U64_MAX, U64_MAX };

		u128_add(&sum, *addend);
		assert_u128(sum, "340282366920938463463374607431768211455");
	}
}

TEST(the_high_half_decides_the_order)
{
	assert_true(u128_compare((struct u128){ 1, 0 }, u128_from(U64_MAX)) > 0);
	assert_true(u128_compare((struct u128){ 1, 1 }, (struct u128){ 1, 1ULL << 63 }) < 0);
	assert_int_equal(u128_compare((struct u128){ 2, 3 }, (struct u128){ 2, 3 }), 0);
}

TEST(percentages_hold_past_64_bits)
{
	assert_true(u128_percent(u128_from(1ULL << 63), (struct u128){ 2, 0 }) == 25);
}
