// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "profile/merge.h"
#include "format/block.h"
#include "format/trace_codec.h"
#include "format/window_codec.h"
#include "support/describe.h"
#include "support/recording.h"
#include "support/scheduling.h"
#include "support/test.h"

static void fill(struct recording *recording, u32 size)
{
	struct window *window = &recording->window;

	window->end_ns = window->start_ns + (random_wide() >> 8);
	recording_add(recording, "main;work", 3);
	window->waits = random_waits(window, &recording->dict, size / 8);
	window->trace = random_trace(window, &recording->dict, size);
}

TEST(waits_and_traces_read_back_as_they_were_written)
{
	const char *expected[READING_MAX_WINDOWS];
	struct recording recording;
	struct reading reading;

	recording_start(&recording, 1);
	for (u32 i = 0; i < ARRAY_SIZE(expected); i++) {
		fill(&recording, i * 4);
		if (i % 5 == 4)
			window_drop_detail(&recording.window);
		expected[i] = describe_window(&recording.dict, &recording.window);
		recording_write(&recording);
	}
	recording_finish(&recording, "a.data");
	reading = read_recordings("a.data");
	assert_string_equal(reading.warnings, "");
	assert_int_equal(reading.nr_windows, ARRAY_SIZE(expected));
	for (u32 i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(reading.windows[i], expected[i]);
}

TEST(a_copy_has_the_same_waits_and_trace)
{
	struct recording recording;
	const char *expected;

	recording_start(&recording, 1);
	dict_add_task(&recording.dict, "unused", "unused", 1, 1);
	fill(&recording, 100);
	expected = describe_window(&recording.dict, &recording.window);
	window_renew_dict(&recording.window, &recording.dict);
	assert_string_equal(describe_window(&recording.dict, &recording.window), expected);
	recording_finish(&recording, "a.data");
}
