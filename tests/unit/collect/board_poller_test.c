// SPDX-License-Identifier: GPL-2.0
#include "collect/board_poller.h"
#include "support/fake_clock.h"
#include "support/files.h"
#include "support/test.h"

/* The growth that the second which ended @late_s ago gets, or -1. */
static s64 growth_in(struct board_poller *poller, u32 late_s, const char *name)
{
	struct window window;
	struct dict dict;
	s64 growth = -1;

	dict_init(&dict);
	window_init(&window);
	window.end_ns = fake_now_ns - late_s * NS_PER_S;
	window.start_ns = window.end_ns - NS_PER_S;
	board_poller_add_growth(poller, &dict, &window);
	vec_for_each(counter, &window.counters)
		if (!strcmp(dict_string(&dict, counter->name), name))
			growth = (s64)counter->growth;
	window_free(&window);
	dict_free(&dict);
	return growth;
}

TEST(intervals_that_come_late_share_the_growth_of_their_time)
{
	struct board_poller poller = {};

	put_text("proc/pressure/cpu", "some total=0\n");
	board_poller_start(&poller, ".");
	update_text("proc/pressure/cpu", "some total=3600000\n");
	for (int late_s = 3; late_s >= 0; late_s--)
		assert_int_equal(growth_in(&poller, late_s, "board:stall_cpu_ns"), 900 * NS_PER_MS);
	assert_int_equal(growth_in(&poller, 0, "board:stall_cpu_ns"), 0);
	board_poller_free(&poller);
}

TEST(a_count_goes_into_the_next_interval_alone_even_after_a_new_start)
{
	struct board_poller poller = {};

	board_poller_count(&poller, "collector:x", 2);
	board_poller_start(&poller, ".");
	board_poller_count(&poller, "collector:x", 3);
	assert_int_equal(growth_in(&poller, 0, "collector:x"), 5);
	board_poller_count(&poller, "collector:x", 0);
	assert_int_equal(growth_in(&poller, 0, "collector:x"), -1);
	board_poller_free(&poller);
}
