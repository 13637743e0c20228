// SPDX-License-Identifier: GPL-2.0
#include "base/search.h"
#include "base/vec.h"
#include "support/test.h"

struct item {
	u32 other;
	u64 key;
};

TEST(counts_agree_with_a_scan_for_any_length_and_with_equal_items)
{
	VEC(struct item) items = {};

	for (u64 key = 0; items.len < 70; key += random_below(3)) {
		for (u64 value = 0; value <= key + 1; value++) {
			size_t up_to = 0, below = 0;

			vec_for_each(item, &items) {
				up_to += item->key <= value;
				below += item->key < value;
			}
			assert_int_equal(vec_count_up_to(&items, key, value), up_to);
			assert_int_equal(vec_count_below(&items, key, value), below);
		}
		assert_int_equal(vec_count_up_to(&items, key, U64_MAX), items.len);
		vec_push(&items, (struct item){ U32_MAX, key });
	}
	vec_free(&items);
}

static u64 read_double(void *reads, size_t index)
{
	++*(unsigned int *)reads;
	return 2 * (u64)index;
}

TEST(a_table_that_is_not_in_memory_takes_a_read_for_each_halving)
{
	unsigned int reads = 0;

	assert_int_equal(search_count_up_to(&reads, (1U << 30) - 1, read_double, 2001), 1001);
	assert_int_equal(reads, 30);
}
