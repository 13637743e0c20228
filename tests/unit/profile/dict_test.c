// SPDX-License-Identifier: GPL-2.0
#include "profile/dict.h"
#include "support/test.h"

static const char *value_of(const struct dict *dict, u32 list, const char *key)
{
	return dict_string(dict, dict_find_property(dict, list, key));
}

TEST(equal_entries_share_an_id_and_others_do_not)
{
	struct dict dict;

	dict_init(&dict);
	for (int round = 0; round < 2; round++) {
		assert_int_equal(dict_add_binary(&dict, "", ""), ID_NONE);
		assert_int_equal(dict_add_binary(&dict, "/bin/a", "01"), 2);
		assert_int_equal(dict_add_binary(&dict, "/bin/a", "02"), 3);
		assert_int_equal(dict_add_offset_frame(&dict, 2, 5), 2);
		assert_int_equal(dict_add_offset_frame(&dict, 2, 5 + (1ULL << 32)), 3);
		assert_int_equal(dict_add_stack(&dict, ID_NONE, 2), 2);
		assert_int_equal(dict_add_stack(&dict, 2, 2), 3);
	}
	assert_int_equal(frame_offset(&dict_frame(&dict, 3)), 4294967301ULL);
	dict_free(&dict);
}

TEST(the_property_added_last_wins)
{
	struct dict dict;
	u32 old, list;

	dict_init(&dict);
	old = dict_add_property(&dict, ID_NONE, "mark", "before");
	list = dict_add_property(&dict, dict_add_property(&dict, old, "mark", "after"), "a", "b");
	assert_string_equal(value_of(&dict, list, "mark"), "after");
	assert_string_equal(value_of(&dict, old, "mark"), "before");
	assert_string_equal(value_of(&dict, list, "board"), "");
	dict_free(&dict);
}

TEST(a_property_that_may_have_been_lost_is_damaged_not_absent)
{
	static const char *const keys[] = { "source", "[damaged]" };
	struct dict dict;

	dict_init(&dict);
	for (int i = 0; i < 2; i++) {
		u32 list = dict_add_property(&dict, i ? ID_NONE : ID_DAMAGED, keys[i], "kmod");

		list = dict_add_property(&dict, list, "mark", "start");
		assert_string_equal(value_of(&dict, list, "mark"), "start");
		assert_string_equal(value_of(&dict, list, "board"), "[damaged]");
	}
	dict_free(&dict);
}
