// SPDX-License-Identifier: GPL-2.0
#include "collect/slicer.h"
#include "support/test.h"

#define START_NS (7 * NS_PER_S)

static void add_samples(struct window *interval, u32 slice, u64 samples)
{
	struct row *row =
		id_table_entry(&interval->rows, &(struct row_key){ .period = 5, .cpu = slice });

	row->samples = samples;
}

TEST(samples_go_by_their_time_and_the_shares_of_sums_add_up)
{
	static const u64 expected[] = { 1, 0, 20 + 300 };
	u64 count = 0, lost = 0, growth = 0, end_ns = START_NS;
	struct window interval, slice;
	struct slicer slicer;

	window_init(&interval);
	interval.start_ns = START_NS;
	interval.end_ns = START_NS + 340 * NS_PER_MS;
	add_samples(&interval, 3, 300);
	add_samples(&interval, 0, 1);
	add_samples(&interval, 2, 20);
	vec_push(&interval.totals, (struct window_total){ .cpu = 0, .count = 1000, .lost = 1 });
	vec_push(&interval.totals, (struct window_total){ .cpu = 1, .count = 1ULL << 40 });
	vec_push(&interval.counters, (struct window_counter){ .growth = 11 });

	slicer_init(&slicer, &interval);
	array_for_each(samples, expected) {
		assert_false(slicer_is_done(&slicer));
		window_init(&slice);
		slicer_cut(&slicer, &slice);
		assert_int_equal(slice.start_ns, end_ns);
		assert_int_equal(slice.totals.len, 1);
		assert_int_equal(slice.totals.at->recorded, *samples);
		assert_in_range(slice.counters.at->growth, 3, 4);
		end_ns = slice.end_ns;
		count += slice.totals.at->count;
		lost += slice.totals.at->lost;
		growth += slice.counters.at->growth;
		window_free(&slice);
	}
	assert_true(slicer_is_done(&slicer));
	assert_int_equal(end_ns, interval.end_ns);
	assert_int_equal(count, (1ULL << 40) + 1000);
	assert_int_equal(lost, 1);
	assert_int_equal(growth, 11);
	slicer_free(&slicer);
	window_free(&interval);
}

TEST(a_interval_of_no_length_still_gives_a_slice)
{
	struct window interval, slice;
	struct slicer slicer;

	window_init(&interval);
	window_init(&slice);
	add_samples(&interval, 0, 2);
	slicer_init(&slicer, &interval);
	slicer_cut(&slicer, &slice);
	assert_true(slicer_is_done(&slicer));
	assert_int_equal(slice.totals.at->recorded, 2);
	slicer_free(&slicer);
	window_free(&slice);
	window_free(&interval);
}
