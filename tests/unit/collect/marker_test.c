// SPDX-License-Identifier: GPL-2.0
#include "collect/marker.h"
#include "support/test.h"

static int set(struct marker *marker, enum mark_kind kind, u64 seconds)
{
	struct error err;

	return marker_admit(marker, &(struct mark){ "glitch", kind, seconds * NS_PER_S }, &err);
}

TEST(manual_marks_are_5_seconds_apart_and_after_ten_an_hour)
{
	struct marker marker = {};

	assert_int_equal(set(&marker, MARK_MANUAL, 1), 0);
	assert_int_equal(set(&marker, MARK_MANUAL, 5), -EAGAIN);
	for (u64 i = 1; i < 10; i++)
		assert_int_equal(set(&marker, MARK_MANUAL, 1 + 5 * i), 0);
	assert_int_equal(set(&marker, MARK_MANUAL, 3600), -EAGAIN);
	assert_int_equal(set(&marker, MARK_MANUAL, 3601), 0);
	assert_int_equal(set(&marker, MARK_MANUAL, 7200), -EAGAIN);
	assert_int_equal(set(&marker, MARK_MANUAL, 7201), 0);
}

TEST(automatic_marks_neither_use_the_budget_nor_wait_for_it)
{
	struct marker marker = {};

	for (u64 i = 0; i < 10; i++) {
		assert_int_equal(set(&marker, MARK_TRIGGER, 1 + 5 * i), 0);
		assert_int_equal(set(&marker, MARK_MANUAL, 1 + 5 * i), 0);
		assert_int_equal(set(&marker, MARK_RESET, 1 + 5 * i), 0);
	}
	assert_int_equal(set(&marker, MARK_MANUAL, 100), -EAGAIN);
	assert_int_equal(set(&marker, MARK_TRIGGER, 100), 0);
}

TEST(a_text_is_one_short_line)
{
	struct error err;

	assert_int_equal(mark_check(test_printf("%200s", "x"), &err), 0);
	assert_int_equal(mark_check(test_printf("%201s", "x"), &err), -EINVAL);
	assert_int_equal(mark_check("", &err), -EINVAL);
	assert_int_equal(mark_check("a\nb", &err), -EINVAL);
}
