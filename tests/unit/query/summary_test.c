// SPDX-License-Identifier: GPL-2.0
#include "query/summary.h"
#include "support/test.h"

/* Each of two PMUs had a counter for half of the time that its event was enabled. */
static int running_percent(bool whole_cpus)
{
	u32 sums[WINDOW_MAX_EVENTS];
	struct summary summary;
	struct window window;
	struct dict dict;
	double percent;

	dict_init(&dict);
	window_init(&window);
	if (whole_cpus)
		window.origin = dict_add_property(&dict, ID_NONE, "whole_cpus", "yes");
	for (u32 event = 0; event < 2; event++) {
		struct window_total *total = window_total(&window, event, WINDOW_ANY_CPU);
		struct window_event cycles = { .meaning = dict_add_string(&dict, "cycles") };

		cycles.pmu = dict_add_string(&dict, event ? "big" : "little");
		vec_push(&window.events, cycles);
		total->enabled_ns = 1000;
		total->running_ns = 500;
	}
	summary_init(&summary, &dict, false);
	summary_add_window(&summary, &window, &(struct dates){}, sums);
	percent = event_running_percent(summary.events.at);
	summary_free(&summary);
	window_free(&window);
	dict_free(&dict);
	return (int)percent;
}

TEST(whole_cpus_of_two_kinds_show_their_multiplexing_and_a_thread_that_moves_shows_none)
{
	assert_int_equal(running_percent(true), 50);
	assert_int_equal(running_percent(false), 100);
}
