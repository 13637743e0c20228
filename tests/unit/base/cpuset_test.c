// SPDX-License-Identifier: GPL-2.0
#include "base/cpuset.h"
#include "support/test.h"

TEST(a_list_gives_its_cpus_in_order)
{
	static const int expected[] = { 0, 30, 31, 32, 33, 96, 1023 };
	struct cpuset set;
	size_t seen = 0;

	assert_true(cpuset_parse(&set, "1023,30-33, 0,96,31\n"));
	assert_int_equal(cpuset_count(&set), ARRAY_SIZE(expected));
	for_each_cpu(cpu, &set)
		assert_int_equal(cpu, expected[seen++]);
	assert_int_equal(seen, ARRAY_SIZE(expected));
}

TEST(an_empty_list_is_the_empty_set)
{
	struct cpuset set = { { 1 } };

	assert_true(cpuset_parse(&set, ""));
	assert_int_equal(cpuset_next(&set, 0), -1);
}

TEST(malformed_lists_are_refused)
{
	static const char *const lists[] = { "1024", "3-1",	   "-1",
					     "1-",   "1-2-3",	   "a",
					     "0 1",  "4294967296", "0-18446744073709551615" };
	struct cpuset set;

	array_for_each(list, lists)
		assert_false(cpuset_parse(&set, *list));
}

TEST(an_intersection_keeps_what_both_have)
{
	struct cpuset set, other;

	assert_true(cpuset_parse(&set, "0-40") && cpuset_parse(&other, "40-50"));
	cpuset_intersect(&set, &other);
	assert_int_equal(cpuset_count(&set), 1);
	assert_true(cpuset_has(&set, 40));
}
