// SPDX-License-Identifier: GPL-2.0
#include "collect/marker.h"
#include "collect/slicer.h"
#include "support/test.h"

static int set(struct marker *marker, u64 seconds)
{
	struct error err;

	return marker_set(marker, "glitch", seconds * NS_PER_S, &err);
}

static bool takes(struct marker *marker, u64 number)
{
	struct range range = { number, number };
	struct window slice = { .id.ranges = { &range, 1, 1 },
				.start_ns = number * SLICE_NS,
				.end_ns = (number + 1) * SLICE_NS };

	return marker_takes(marker, &slice);
}

TEST(a_span_is_the_last_30_seconds_and_the_next_5)
{
	struct marker marker = {};

	assert_int_equal(set(&marker, 100), 0);
	for (u64 number = 0; number < 1100; number++) {
		assert_int_equal(takes(&marker, number), number >= 700 && number < 1050);
		assert_int_equal(marker.open, number < 1049);
	}
}

TEST(a_gap_after_the_mark_ends_its_span)
{
	struct marker marker = {};

	assert_int_equal(set(&marker, 100), 0);
	assert_false(takes(&marker, 5000));
	assert_false(marker.open);
}

TEST(marks_are_35_seconds_apart_and_after_ten_an_hour)
{
	struct marker marker = {};

	assert_int_equal(set(&marker, 1), 0);
	assert_int_equal(set(&marker, 35), -EAGAIN);
	for (u64 i = 1; i < 10; i++)
		assert_int_equal(set(&marker, 1 + 35 * i), 0);
	assert_int_equal(set(&marker, 3600), -EAGAIN);
	assert_int_equal(set(&marker, 3601), 0);
	assert_int_equal(set(&marker, 7200), -EAGAIN);
	assert_int_equal(set(&marker, 7201), 0);
}

TEST(a_text_is_one_short_line)
{
	struct error err;

	assert_int_equal(mark_check(test_printf("%200s", "x"), &err), 0);
	assert_int_equal(mark_check(test_printf("%201s", "x"), &err), -EINVAL);
	assert_int_equal(mark_check("", &err), -EINVAL);
	assert_int_equal(mark_check("a\nb", &err), -EINVAL);
}
