// SPDX-License-Identifier: GPL-2.0
#include "support/describe.h"
#include "support/recording.h"
#include "support/test.h"

static const char *random_name(void)
{
	return test_printf("name %u", random_below(30));
}

static u32 random_frame(struct dict *dict)
{
	const char *path = random_name();
	u32 binary = dict_add_binary(dict, path, random_below(2) ? "" : "0123abcd");
	struct frame marker = { .kind = FRAME_TRUNCATED + random_below(2) };

	if (!random_below(8))
		return id_table_add(&dict->tables[DICT_FRAME], &marker);
	return random_below(2) ? dict_add_named_frame(dict, binary, random_name()) :
				 dict_add_offset_frame(dict, binary, random_wide());
}

static void add_random_row(struct dict *dict, struct window *window)
{
	static const u64 periods[] = { 0, 1, 45000, U64_MAX };
	struct row_key key = { .period = periods[random_below(ARRAY_SIZE(periods))] };
	u32 pid = random_wide();
	struct row *row;

	key.task = dict_add_task(dict, random_name(), "process", pid, ~pid);
	key.stack = random_below(dict->tables[DICT_STACK].len);
	for (u32 depth = random_below(4); depth; depth--)
		key.stack = dict_add_stack(dict, key.stack, random_frame(dict));
	key.cpu = random_wide();
	key.event = random_below(window->events.len);
	key.context = random_below(CONTEXT_IDLE + 1);
	row = id_table_entry(&window->rows, &key);
	row->samples = random_wide();
	row->own_count = key.period ? 0 : random_wide();
}

static void fill_randomly(struct dict *dict, struct window *window)
{
	u32 name = dict_add_string(dict, random_name());
	u64 far = vec_last(&window->id.ranges)->last + 2 + random_wide() / 1024;

	if (random_below(2))
		vec_push(&window->id.ranges, (struct range){ far, far + random_below(100) });
	window->origin = dict_add_property(dict, window->origin, "note", random_name());
	window->keys = random_below(WINDOW_HAS_ALL + 1);
	window->end_ns = window->start_ns + random_wide() / 1024;
	vec_push(&window->events, (struct window_event){ name, name - 1, name - 2, name - 3 });
	vec_push(&window->counters, (struct window_counter){ name, random_wide() });
	for (u32 left = random_below(4); left; left--)
		vec_push(&window->totals,
			 (struct window_total){ window->events.len - 1, left - 2, random_wide(),
						random_wide(), random_wide(), random_wide(),
						random_wide(), random_wide() });
	for (u32 left = random_below(40); left; left--)
		add_random_row(dict, window);
}

TEST(random_windows_read_back_the_same)
{
	struct recording recording;
	struct reading reading;
	const char *written[30];

	recording_start(&recording, U64_MAX);
	array_for_each(text, written) {
		fill_randomly(&recording.dict, &recording.window);
		*text = describe_window(&recording.dict, &recording.window);
		recording_write(&recording);
	}
	recording_finish(&recording, "a");

	reading = read_recordings("a");
	assert_string_equal(reading.warnings, "");
	assert_int_equal(reading.nr_windows, ARRAY_SIZE(written));
	for (size_t i = 0; i < ARRAY_SIZE(written); i++)
		assert_string_equal(reading.windows[i], written[i]);
}

TEST(a_name_is_stored_once_and_only_if_a_row_uses_it)
{
	struct recording recording;
	bytes file;

	recording_start(&recording, 1);
	for (int i = 0; i < 2; i++) {
		dict_add_named_frame(&recording.dict, ID_NONE, random_name());
		recording_add(&recording, "main", 1);
		recording_write(&recording);
	}
	file = recording_finish(&recording, "a");
	/* One dictionary and two windows. */
	assert_int_equal(block_offset(&file, 3), file.len);
}

TEST(a_name_is_cut_to_the_longest_that_the_format_holds)
{
	struct recording recording;

	recording_start(&recording, 1);
	recording_add(&recording, test_printf("%-70000s", "long"), 1);
	recording_write(&recording);
	recording_finish(&recording, "a");
	assert_string_equal(read_recordings("a").rows, test_printf("app %-65535s 1\n-\n", "long"));
}

TEST(a_large_dictionary_is_spread_over_blocks)
{
	struct recording recording;
	const char *written;
	bytes file;

	recording_start(&recording, 1);
	for (int i = 0; i < 70; i++)
		recording_add(&recording, test_printf("%-65000d", i), 1);
	written = describe_window(&recording.dict, &recording.window);
	recording_write(&recording);
	file = recording_finish(&recording, "a");
	assert_int_equal(block_offset(&file, 3), file.len);
	assert_true(!strcmp(read_recordings("a").windows[0], written));
}
