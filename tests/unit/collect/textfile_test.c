// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"
#include "collect/textfile.h"
#include "support/test.h"

/* Each of two PMUs counted 100 cycles in half of the time that it was enabled. */
static const char *text_of_two_pmus(bool of_threads)
{
	struct textfile_health health = { &(struct folder_health){}, true };
	struct textfile textfile = {};
	struct window window;
	struct error err;
	struct dict dict;

	dict_init(&dict);
	window_init(&window);
	if (!of_threads)
		window.origin = dict_add_property(&dict, ID_NONE, "whole_cpus", "yes");
	for (u32 event = 0; event < 2; event++) {
		struct window_total *total = window_total(&window, event, WINDOW_ANY_CPU);
		struct window_event cycles = { .meaning = dict_add_string(&dict, "cycles") };

		cycles.pmu = dict_add_string(&dict, event ? "big" : "little");
		vec_push(&window.events, cycles);
		total->count = 100;
		total->enabled_ns = 1000;
		total->running_ns = 500;
	}
	textfile_add(&textfile, &dict, &window, NULL);
	assert_int_equal(textfile_update(&textfile, "f.prom", &health, &err), 0);
	textfile_free(&textfile);
	window_free(&window);
	dict_free(&dict);
	return until_test_ends(file_text("f.prom"));
}

TEST(shared_counters_are_extrapolated_and_a_thread_that_moves_is_not)
{
	assert_contains(text_of_two_pmus(false), "fieldprof_events_total{event=\"cycles\"} 400\n");
	assert_contains(text_of_two_pmus(true), "fieldprof_events_total{event=\"cycles\"} 200\n");
}

TEST(time_spent_waiting_is_neither_events_nor_samples)
{
	struct textfile_health health = { &(struct folder_health){}, true };
	struct textfile textfile = {};
	struct window window;
	struct error err;
	struct dict dict;
	const char *text;

	dict_init(&dict);
	window_init(&window);
	vec_push(&window.events,
		 (struct window_event){ .meaning = dict_add_string(&dict, BLOCKED_NAME),
					.pmu = dict_add_string(&dict, WAITS_PMU_NAME) });
	vec_push(&window.totals, (struct window_total){ .recorded = 5, .lost = 2, .count = 900 });
	textfile_add(&textfile, &dict, &window, NULL);
	assert_int_equal(textfile_update(&textfile, "f.prom", &health, &err), 0);
	text = until_test_ends(file_text("f.prom"));
	assert_contains(text, "fieldprof_lost_samples_total{event=\"blocked\"} 2\n");
	assert_null(strstr(strstr(text, BLOCKED_NAME) + 1, BLOCKED_NAME));
	textfile_free(&textfile);
	window_free(&window);
	dict_free(&dict);
}
