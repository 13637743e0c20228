// SPDX-License-Identifier: GPL-2.0
#include "format/bytes.h"
#include "support/test.h"

#define cursor_of(literal)                                                                    \
	((struct cursor){ (const u8 *)(literal), (const u8 *)(literal) + sizeof(literal) - 1, \
			  false })

TEST(varints_deltas_and_strings_have_the_documented_bytes)
{
	static const u8 expected[] = { 0x7f, 0xac, 0x02, 0x0a, 0x03, 2, 'h', 'i' };
	u64 previous = 0;
	bytes out = {};

	put_varint(&out, 127);
	put_varint(&out, 300);
	put_delta(&out, &previous, 5);
	put_delta(&out, &previous, 3);
	put_string(&out, "hi");
	assert_int_equal(out.len, sizeof(expected));
	assert_memory_equal(out.at, expected, sizeof(expected));
	vec_free(&out);
}

TEST(numbers_of_any_width_read_back)
{
	u64 values[500] = { 0, U64_MAX, 1ULL << 63, 0 }, previous = 0;
	struct cursor in;
	bytes out = {};

	for (size_t i = 4; i < ARRAY_SIZE(values); i++)
		values[i] = random_wide();
	array_for_each(value, values) {
		put_varint(&out, *value);
		put_delta(&out, &previous, *value);
	}
	in = (struct cursor){ out.at, out.at + out.len, false };
	previous = 0;
	array_for_each(value, values) {
		assert_int_equal(get_varint(&in), *value);
		assert_int_equal(get_delta(&in, &previous), *value);
	}
	assert_true(!in.bad && in.at == in.end);
	vec_free(&out);
}

TEST(a_varint_that_is_unfinished_or_past_64_bits_fails)
{
	struct cursor cursors[] = {
		cursor_of(""),
		cursor_of("\x80"),
		cursor_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02"),
		cursor_of("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"),
	};

	array_for_each(in, cursors) {
		assert_int_equal(get_varint(in), 0);
		assert_true(in->bad);
	}
}

TEST(a_string_that_is_unfinished_or_holds_a_zero_fails)
{
	struct cursor cursors[] = { cursor_of("\3ab"), cursor_of("\3a\0b"),
				    cursor_of("\x81\x80\x80\x80\x10x") };

	array_for_each(in, cursors) {
		assert_string_equal(until_test_ends(get_string(in)), "");
		assert_true(in->bad);
	}
}
