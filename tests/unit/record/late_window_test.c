// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "record/late_window.h"
#include "support/test.h"

#define SLICE_NS (100 * NS_PER_MS)
#define SLICES 10
#define START_NS (5 * NS_PER_S)
#define EACH_SLICE 9

/* Each of the first @nr_full pieces has so many samples in each slice, whose number is their stack. */
static void cut_and_check(u32 count, u32 nr_full, u64 counted)
{
	const u64 end_ns = START_NS + count * NS_PER_S + 12345;
	u64 lost = (u64)(count - nr_full) * SLICES * EACH_SLICE, rest = counted, growth = counted;
	struct late_window late;
	struct window window;

	window_init(&window);
	window_start_stream(&window);
	window.start_ns = START_NS;
	window.end_ns = end_ns;
	for (u32 slice = nr_full * SLICES; slice--;)
		rows_add(&window.rows, &(struct row){ { 1, .stack = slice, .slice = slice },
						      .samples = EACH_SLICE });
	*window_total(&window, 0, 2) =
		(struct window_total){ 0, 2, .lost = lost, .count = counted };
	vec_push(&window.counters, (struct window_counter){ 1, counted });

	late_window_init(&late, &window, SLICE_NS, SLICES, count,
			 (u64)nr_full * SLICES * EACH_SLICE);
	for (u32 i = 0; i < count; i++, window_advance(&window)) {
		struct window_total total;

		late_window_cut(&late, &window);
		assert_int_equal(window.start_ns, START_NS + i * NS_PER_S);
		assert_int_equal(window.rows.len, i < nr_full ? SLICES : 0);
		for (u32 row = 0; row < window.rows.len; row++)
			assert_int_equal(window_row(&window, row)->key.stack,
					 i * SLICES + window_row(&window, row)->key.slice);
		assert_int_equal(window_total(&window, 0, WINDOW_ANY_CPU)->recorded,
				 window.rows.len * EACH_SLICE);
		total = *window_total(&window, 0, 2);
		assert_true(i >= nr_full || !total.lost);
		assert_in_range(total.count, counted / count, counted / count + 1);
		lost -= total.lost;
		rest -= total.count;
		growth -= window.counters.at->growth;
	}
	assert_int_equal(window.end_ns, end_ns);
	assert_int_equal(lost | rest | growth, 0);
	late_window_free(&late);
	window_free(&window);
}

TEST(samples_keep_their_time_sums_are_shared_exactly_and_losses_come_last)
{
	for (int i = 0; i < 200; i++) {
		u32 count = 2 + random_below(90);

		cut_and_check(count, i % 2 ? count : 1 + random_below(count), random_wide() / 2);
	}
}
