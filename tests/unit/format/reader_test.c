// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "format/reader.h"
#include "support/describe.h"
#include "support/files.h"
#include "support/recording.h"
#include "support/test.h"

/* Windows @first to @last, one block each, with a sample in @function. */
static bytes save_minutes(const char *path, u64 stream, u64 first, u64 last, const char *function)
{
	struct recording recording;

	recording_start(&recording, stream);
	*recording.window.id.ranges.at = (struct range){ first, first };
	for (; first <= last; first++) {
		recording_add(&recording, function, 1);
		recording_write(&recording);
	}
	return recording_finish(&recording, path);
}

static void save_merged(const char *path, u64 first, u64 last)
{
	struct recording recording;

	recording_start(&recording, 1);
	*recording.window.id.ranges.at = (struct range){ first, last };
	recording_add(&recording, "merged", last - first + 1);
	recording_write(&recording);
	recording_finish(&recording, path);
}

TEST(the_same_window_twice_counts_once)
{
	bytes file = save_minutes("a", 1, 0, 0, "f");

	put_file("copy/a", file.at, file.len);
	assert_string_equal(read_recordings("a a copy .").rows, "app f 1\n-\n");
}

TEST(recordings_joined_with_cat_keep_their_own_names)
{
	bytes files[] = { save_minutes("a", 1, 0, 0, "f"), save_minutes("b", 2, 0, 0, "g") };
	bytes joined = {};

	array_for_each(file, files)
		put_raw(&joined, file->at, file->len);
	assert_string_equal(read_bytes(joined.at, joined.len).rows, "app f 1\n-\napp g 1\n-\n");

	/* Without its header and dictionary, the second must not borrow the names of the first. */
	memset(joined.at + files[0].len, 0, block_offset(&files[1], 1));
	assert_string_equal(read_bytes(joined.at, joined.len).rows,
			    "app f 1\n-\n[damaged] [damaged] 1\n-\n");
	vec_free(&joined);
}

TEST(minutes_are_used_in_place_of_their_hour_if_all_are_there)
{
	save_merged("hour", 0, 1);
	save_minutes("first", 1, 0, 0, "f");
	save_minutes("second", 1, 1, 1, "g");
	assert_string_equal(read_recordings("hour first second").rows, "app f 1\n-\napp g 1\n-\n");
	assert_string_equal(read_recordings("hour second").rows, "app merged 2\n-\n");
}

TEST(a_sound_copy_or_hour_is_used_in_place_of_minutes_that_lost_their_names)
{
	bytes file = save_minutes("sound", 1, 0, 1, "f");

	file.at[block_offset(&file, 0)] = 0;
	put_file("damaged", file.at, file.len);
	save_merged("hour", 0, 1);
	assert_string_equal(read_recordings("damaged sound hour").rows, "app f 1\n-\napp f 1\n-\n");
	assert_string_equal(read_recordings("damaged hour").rows, "app merged 2\n-\n");
}

TEST(windows_that_cannot_be_counted_once_are_reported)
{
	struct reading reading;

	save_merged("a", 0, 4);
	save_merged("b", 4, 6);
	reading = read_recordings("a b");
	assert_string_equal(reading.rows, "app merged 5\n-\n");
	assert_contains(reading.warnings, "left out 2 windows,");
}

TEST(a_folder_is_searched_to_any_depth_and_may_hold_other_things)
{
	struct reading reading;

	save_minutes("fleet/one/deep/a", 1, 0, 0, "f");
	save_minutes("fleet/two", 2, 0, 0, "g");
	put_text("fleet/notes.txt", "not a recording");
	put_text("fleet/empty", "");
	assert_int_equal(symlink("..", "fleet/one/loop"), 0);
	reading = read_recordings("fleet");
	assert_string_equal(reading.rows, "app f 1\n-\napp g 1\n-\n");
	assert_string_equal(reading.warnings, "");
	assert_int_equal(read_recordings("fleet fleet/notes.txt").err.code, -ENOEXEC);
	assert_int_equal(read_recordings("fleet absent").err.code, -ENOENT);
}

TEST(a_stack_keeps_its_ends_though_its_caller_was_read_before)
{
	static const char *const stacks[] = { "main", "main;a;b", "main;a;b;c", "main;a;b",
					      "main;a;b;c;d;e" };
	const struct reader_options options = { .only_ends = true };
	struct recording recording;

	recording_start(&recording, 1);
	array_for_each(stack, stacks) {
		recording_add(&recording, *stack, 1);
		recording_write(&recording);
	}
	recording_finish(&recording, "a");
	assert_string_equal(read_recordings_with("a", &options).rows, "app main 1\n-\n"
								      "app main;b 1\n-\n"
								      "app main;c 1\n-\n"
								      "app main;b 1\n-\n"
								      "app main;e 1\n-\n");
}

TEST(a_stack_s_ends_tell_of_a_gap_between_them)
{
	const struct reader_options options = { .only_ends = true };
	struct recording recording;

	recording_start(&recording, 1);
	recording_add(&recording, "main;read;[truncated];a;b", 1);
	recording_add(&recording, "main;read;[truncated];c", 1);
	recording_add(&recording, "main;read;d", 1);
	recording_add(&recording, "[truncated];read;[truncated];e", 1);
	recording_write(&recording);
	recording_finish(&recording, "a");
	assert_string_equal(read_recordings_with("a", &options).rows, "app [truncated];b 1\n"
								      "app [truncated];c 1\n"
								      "app [truncated];e 1\n"
								      "app main;d 1\n-\n");
}

TEST(a_pipe_can_be_read_twice)
{
	bytes file = save_minutes("a", 1, 0, 0, "f");
	const char *path = "-";
	name_vec paths = { &path, 1, 1 };
	struct warnings warnings = {};
	struct reader *reader;
	struct window window;
	struct error err;
	struct dict dict;
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], file.at, file.len), file.len);
	close(ends[1]);
	dup2(ends[0], STDIN_FILENO);
	dict_init(&dict);
	window_init(&window);
	reader = reader_open(&paths, &(struct reader_options){}, &dict, &warnings, &err);
	assert_non_null(reader);
	for (int pass = 0; pass < 2; pass++) {
		assert_int_equal(reader_next(reader, &window, &err), 1);
		assert_string_equal(describe_rows(&dict, &window), "app f 1\n");
		assert_int_equal(reader_next(reader, &window, &err), 0);
		reader_rewind(reader);
	}
	reader_close(reader);
	window_free(&window);
	dict_free(&dict);
}

/* A window from 100 to 110 ns after @boot. */
static void save_anchored(const char *path, const char *boot, u64 boottime_ns, s64 realtime_ns)
{
	struct recording recording;
	struct anchor anchor = { ID_NONE, boottime_ns, realtime_ns };
	struct error err;

	recording_start(&recording, *path);
	anchor.boot = dict_add_string(&recording.dict, boot);
	if (*boot)
		recording.window.origin = dict_add_property(&recording.dict, ID_NONE, "boot", boot);
	recording.window.start_ns = 100;
	recording.window.end_ns = 110;
	assert_int_equal(writer_add_anchor(recording.writer, &anchor, &err), 0);
	recording_write(&recording);
	recording_finish(&recording, path);
}

TEST(a_clock_set_later_dates_the_earlier_windows_of_its_boot)
{
	save_anchored("a", "one", 110, 110);
	save_anchored("b", "one", 500, 9500);
	save_anchored("c", "two", 900, 20900);
	assert_string_equal(read_recordings("a").dates, "100 110\n");
	assert_string_equal(read_recordings("a b c").dates, "9100 9110\n9100 9110\n20100 20110\n");
	assert_string_equal(read_recordings("b a").dates, "9100 9110\n9100 9110\n");
}

TEST(a_window_of_no_known_boot_has_no_date)
{
	save_anchored("a", "", 500, 9500);
	save_minutes("imported", 1, 0, 0, "f");
	assert_string_equal(read_recordings("a imported").dates, "none\nnone\n");
}
