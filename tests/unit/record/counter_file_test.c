// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "record/counter_file.h"
#include "support/fake_clock.h"
#include "support/files.h"
#include "support/test.h"

static counter_file_vec files;

/* @text is NULL for no file. */
static void set(const char *text)
{
	if (text)
		put_text("n", text);
	else
		unlink("n");
}

static int start(const char *text)
{
	static const char *spec = "frames=n";
	struct error err;

	counter_files_free(&files);
	set(text);
	return counter_files_open(&files, &(name_vec){ &spec, 1, 1 }, &err);
}

/* A second later. Returns whether a window would have to wait. */
static bool waits_with(const char *text)
{
	fake_now_ns += NS_PER_S;
	set(text);
	return counter_files_read(&files);
}

/* The window's growth, or "-" if it has none; then " gap" if it is marked. */
static const char *end_window(void)
{
	const char *growth, *gap;
	struct window window;
	struct dict dict;

	dict_init(&dict);
	window_init(&window);
	counter_files_end_window(&files, &dict, &window);
	growth = window.counters.len ? test_printf("%llu", window.counters.at->growth) : "-";
	gap = dict_find_property(&dict, window.origin, "counter_gap:frames") ? " gap" : "";
	window_free(&window);
	dict_free(&dict);
	return test_printf("%s%s", growth, gap);
}

/* Waits as long as it is told to. */
static const char *window_with(const char *text)
{
	while (waits_with(text))
		continue;
	return end_window();
}

TEST(a_window_waits_for_a_file_that_is_empty_missing_or_half_written)
{
	static const char *const moments[] = { "", NULL, "12", "5\n45\n" };

	array_for_each(moment, moments) {
		assert_int_equal(start("12300\n"), 0);
		assert_true(waits_with(*moment));
		assert_string_equal(window_with("12345\n"), "45");
	}
	assert_int_equal(start("12300"), 0);
	assert_true(waits_with("12"));
	assert_string_equal(window_with("12345"), "45");
}

TEST(a_long_absence_keeps_its_growth_and_marks_the_windows_until_the_next_reading)
{
	assert_int_equal(start("100\n"), 0);
	assert_string_equal(window_with("110\n"), "10");
	assert_string_equal(window_with(NULL), "0 gap");
	assert_false(waits_with(NULL));
	assert_string_equal(end_window(), "0 gap");
	assert_string_equal(window_with("160\n"), "50 gap");
	assert_string_equal(window_with("170\n"), "10");
}

TEST(what_a_file_holds_when_it_first_appears_is_no_growth)
{
	assert_int_equal(start(NULL), -ENOENT);
	assert_string_equal(window_with(NULL), "- gap");
	assert_true(waits_with(""));
	assert_string_equal(window_with("5000\n"), "0 gap");
	assert_string_equal(window_with("5010\n"), "10");
}

TEST(a_reset_marks_the_window_only_if_the_counter_was_running)
{
	assert_int_equal(start("500\n"), 0);
	assert_false(waits_with("20\n"));
	assert_string_equal(window_with("900\n"), "900");
	assert_string_equal(window_with("30\n"), "30 gap");
	assert_string_equal(window_with("30\n"), "0");
	assert_string_equal(window_with("7\n"), "7");
}

TEST(a_reset_without_line_ends_is_believed_once_it_counts_on_or_has_lasted)
{
	assert_int_equal(start("500"), 0);
	assert_true(waits_with("20"));
	assert_false(waits_with("40"));
	assert_string_equal(window_with("900"), "900");
	assert_int_equal(start("500"), 0);
	assert_string_equal(window_with("20"), "20");
}

/* Two hours at one reset in ten seconds: a burst of 16, and one for each hour. */
TEST(a_counter_that_is_reset_all_the_time_does_not_break_up_the_windows_without_end)
{
	bool was_gap = false;
	int gaps = 0;

	assert_int_equal(start("0\n"), 0);
	for (int second = 1; second < 7200; second++) {
		bool gap = strstr(window_with(test_printf("%d\n", second % 10)), "gap");

		gaps += gap && !was_gap;
		was_gap = gap;
	}
	assert_in_range(gaps, 16 + 1, 16 + 3);
}
