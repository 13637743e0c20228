// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "support/test.h"

/* The value is from Python's integers. A workstation and a board must agree on it. */
TEST(the_checksum_of_words_is_the_same_on_every_machine)
{
	const char *text = test_printf("The quick brown fox jumps over the lazy dog");

	assert_int_equal(hash_words(HASH_WORDS_START, text, strlen(text)), 0x7b09a24d23bb7399);
}

TEST(the_checksum_of_words_notices_any_two_flipped_bits_and_more_zeros)
{
	u8 *data = until_test_ends(mem_zalloc(40, 1));
	u64 sound = hash_words(HASH_WORDS_START, data, 39);

	assert_true(hash_words(HASH_WORDS_START, data, 40) != sound);
	for (u32 first = 0; first < 39 * 8; first++) {
		for (u32 second = 0; second <= first; second++) {
			data[first / 8] |= 1 << first % 8;
			data[second / 8] |= 1 << second % 8;
			assert_true(hash_words(HASH_WORDS_START, data, 39) != sound);
			data[first / 8] = data[second / 8] = 0;
		}
	}
}
