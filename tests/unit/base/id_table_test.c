// SPDX-License-Identifier: GPL-2.0
#include "base/id_table.h"
#include "support/test.h"

struct entry {
	u32 key[2];
	u32 visits;
};

TEST(keys_are_numbered_as_they_come_and_keep_their_values)
{
	u32 numbers[1000], visits[1000] = {}, next = 0;
	struct id_table table;

	id_table_init(&table, sizeof(u32[2]), sizeof(struct entry));
	for (int i = 0; i < 4000; i++) {
		u32 pick = random_below(1000), key[2] = { pick % 7, pick / 7 << 20 };
		struct entry *entry;

		assert_int_equal(id_table_find(&table, key),
				 visits[pick] ? numbers[pick] : ID_TABLE_ABSENT);
		if (!visits[pick])
			numbers[pick] = next++;
		assert_int_equal(id_table_add(&table, key), numbers[pick]);
		entry = id_table_at(&table, numbers[pick]);
		assert_int_equal(entry->visits++, visits[pick]++);
	}
	assert_int_equal(table.len, next);
	id_table_free(&table);
}

TEST(a_cleared_table_starts_again_from_zero)
{
	const u32 key[2] = { 1, 2 };
	struct id_table table;

	id_table_init(&table, sizeof(key), sizeof(struct entry));
	((struct entry *)id_table_entry(&table, key))->visits = 9;
	id_table_clear(&table);
	assert_int_equal(id_table_find(&table, key), ID_TABLE_ABSENT);
	assert_int_equal(((struct entry *)id_table_entry(&table, key))->visits, 0);
	id_table_free(&table);
}
