// SPDX-License-Identifier: GPL-2.0
#include "record/window_sink.h"
#include "support/test.h"

#define START_NS (1ULL << 50)
#define SLICE_NS 100

/* "CPU:SAMPLES" for each row, in the order of their first samples. */
static const char *rows_of(u64 slice_ns, const u64 *times_ns, size_t count)
{
	struct window_sink sink;
	struct window window;
	const char *text = "";

	window_init(&window);
	window_sink_init(&sink, &window, slice_ns);
	sink.start_ns = START_NS;
	for (size_t i = 0; i < count; i++)
		sink.sink.take(&sink.sink,
			       &(struct resolved_sample){
				       .time_ns = times_ns[i], .period = 1, .cpu = i % 2 },
			       1);
	for (u32 i = 0; i < window.rows.len; i++)
		text = test_printf("%s%u:%llu ", text, window_row(&window, i)->key.cpu,
				   window_row(&window, i)->samples);
	window_free(&window);
	return text;
}

TEST(a_row_has_its_cpu_or_else_its_slice_and_an_earlier_sample_is_in_the_first)
{
	static const u64 times_ns[] = { START_NS,
					START_NS + 99,
					START_NS + 100,
					START_NS + 950,
					START_NS + 199,
					START_NS - 1,
					0 };

	assert_string_equal(rows_of(0, times_ns, ARRAY_SIZE(times_ns)), "0:4 1:3 ");
	assert_string_equal(rows_of(SLICE_NS, times_ns, ARRAY_SIZE(times_ns)), "0:4 1:2 9:1 ");
}

TEST(samples_that_differ_in_anything_but_time_and_count_get_their_own_rows)
{
	static const struct resolved_sample samples[] = {
		{ .count = 5 },	 { .time_ns = 1, .count = 1ULL << 32 },
		{ .period = 1 }, { .task = 1 },
		{ .stack = 1 },	 { .cpu = 1 },
		{ .event = 1 },	 { .context = 1 },
	};
	struct window_sink sink;
	struct window window;

	window_init(&window);
	window_sink_init(&sink, &window, 0);
	array_for_each(sample, samples)
		sink.sink.take(&sink.sink, sample, 1);
	assert_int_equal(window.rows.len, ARRAY_SIZE(samples) - 1);
	assert_int_equal(window_row(&window, 0)->samples, 2);
	assert_int_equal(window_row(&window, 0)->own_count, (1ULL << 32) + 5);
	window_free(&window);
}
