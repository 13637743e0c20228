// SPDX-License-Identifier: GPL-2.0
#include "base/name_guess.h"
#include "support/test.h"

static const char *suggest(const char *wanted)
{
	static const char *const names[] = { "branches", "branch-misses", "cycles", "bus-cycles" };
	struct guess guess = { .wanted = wanted };

	array_for_each(name, names)
		guess_offer(&guess, *name);
	return test_printf("%s", guess.best);
}

TEST(the_nearest_name_is_suggested_whatever_its_case_and_dashes)
{
	assert_string_equal(suggest("cylces"), "cycles");
	assert_string_equal(suggest("BUS_CYCLE"), "bus-cycles");
	assert_string_equal(suggest("branch_mises"), "branch-misses");
}

TEST(a_name_that_is_far_from_all_gets_no_suggestion)
{
	assert_string_equal(suggest("faults"), "");
	assert_string_equal(suggest(""), "");
	assert_string_equal(suggest(test_printf("cycles%200s", "")), "");
}
