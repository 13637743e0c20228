// SPDX-License-Identifier: GPL-2.0
#include "profile/window.h"
#include "support/test.h"

static void add(struct window *window, u16 event, u32 cpu, u64 samples)
{
	struct row *row =
		id_table_entry(&window->rows, &(struct row_key){ .event = event, .cpu = cpu });

	row->samples += samples;
}

TEST(a_count_is_samples_times_period_or_the_rows_own)
{
	struct row row = { .key.period = 45000, .samples = (1ULL << 53) + 1, .own_count = 7 };

	assert_u128(row_count(&row), "405323966463344685000");
	row.key.period = 0;
	assert_u128(row_count(&row), "7");
}

TEST(samples_are_totalled_by_event_and_by_cpu_if_that_is_a_key)
{
	struct window window;

	window_init(&window);
	add(&window, 0, 0, 1ULL << 32);
	add(&window, 0, 1, 5);
	add(&window, 1, 1, 3);
	window_count_recorded(&window);
	assert_int_equal(window_total(&window, 0, WINDOW_ANY_CPU)->recorded, 4294967301ULL);

	window.keys = WINDOW_HAS_CPU;
	window_total(&window, 0, 1)->lost = 9;
	window_count_recorded(&window);
	assert_int_equal(window_total(&window, 0, WINDOW_ANY_CPU)->recorded, 0);
	assert_int_equal(window_total(&window, 0, 1)->recorded, 5);
	assert_int_equal(window_total(&window, 0, 1)->lost, 9);
	assert_int_equal(window_total(&window, 1, 1)->recorded, 3);
	window_free(&window);
}

TEST(the_next_window_starts_empty_where_the_last_ended)
{
	struct window window;

	window_init(&window);
	window_start_stream(&window);
	add(&window, 0, 0, 1);
	window_count_recorded(&window);
	window.end_ns = 70;
	window_advance(&window);
	assert_int_equal(window.id.ranges.len, 1);
	assert_true(window.id.ranges.at->first == 1 && window.id.ranges.at->last == 1);
	assert_int_equal(window.start_ns, 70);
	assert_int_equal(window.rows.len + window.totals.len, 0);
	window_free(&window);
}
