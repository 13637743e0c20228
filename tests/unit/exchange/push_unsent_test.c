// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "exchange/push_unsent.h"
#include "support/files.h"
#include "support/test.h"

#define ROWS 6

/*
 * A filter lists the numbers of its rows. One with an x needs a key that the window lacks, and one
 * with an n a name that the last row has lost.
 */
static bool match(void *context, const char *filter, const struct window *window, bool loosely,
		  bool *matches)
{
	for (int i = 0; i < ROWS; i++)
		matches[i] = !*filter || strchr(filter, '0' + i);
	matches[ROWS - 1] |= loosely && strchr(filter, 'n');
	return !strchr(filter, 'x');
}

/* The unsent rows of a block of the windows 0 to 9 of stream 1, and "?" if others are doubtful. */
static const char *unsent_after(const char *lines, const char *filter)
{
	struct receipts *receipts;
	struct window window;
	struct unsent unsent;
	struct error err;
	char *text = NULL;

	put_text("state", lines);
	receipts = receipts_open("state", &err);
	assert_non_null(receipts);
	window_init(&window);
	window.id.stream = 1;
	vec_push(&window.id.ranges, (struct range){ 0, 9 });
	for (u32 i = 0; i < ROWS; i++)
		rows_add(&window.rows, &(struct row){ .key.stack = i, .samples = 1 });

	unsent = unsent_find(receipts, &(struct row_matcher){ match, NULL }, filter, &window);
	vec_for_each(row, &unsent.rows)
		text_append(&text, "%u", *row);
	text_append(&text, "%s", unsent.any_doubtful ? "?" : "");
	vec_free(&unsent.rows);
	window_free(&window);
	receipts_close(receipts);
	return until_test_ends(text);
}

TEST(rows_that_any_earlier_filter_took_are_not_sent_again)
{
	assert_string_equal(unsent_after("1 0 9 ?01\n1 0 9 ?15\n", ""), "234");
	assert_string_equal(unsent_after("1 0 9 ?01\n", "12"), "2");
	assert_string_equal(unsent_after("1 0 9\n", "12"), "");
}

TEST(a_filter_that_was_cut_short_has_sent_only_its_first_rows)
{
	assert_string_equal(unsent_after("1 0 9 3 ?025\n", ""), "1345");
	assert_string_equal(unsent_after("1 0 9 3\n", "025"), "5");
}

TEST(merging_puts_only_the_rows_of_a_filter_in_doubt_and_only_if_it_missed_a_window)
{
	assert_string_equal(unsent_after("1 0 4 ?01\n1 5 9 ?01\n", ""), "2345");
	assert_string_equal(unsent_after("1 0 4 ?01\n", ""), "2345?");
	assert_string_equal(unsent_after("1 0 4 ?01\n", "23"), "23");
	assert_string_equal(unsent_after("1 0 4 ?01\n1 0 9 ?012\n", ""), "345");
}

TEST(a_filter_that_can_no_longer_be_applied_puts_every_row_in_doubt)
{
	assert_string_equal(unsent_after("1 0 9 ?x\n", ""), "?");
	assert_string_equal(unsent_after("2 0 9 ?x\n", ""), "012345");
}

TEST(a_row_without_its_name_is_in_doubt_unless_it_was_so_when_the_filter_ran)
{
	assert_string_equal(unsent_after("1 0 9 ?0n\n", ""), "1234?");
	assert_string_equal(unsent_after("1 0 9 6 ?0n\n", ""), "12345");
	assert_string_equal(unsent_after("1 0 4 6 ?0n\n", ""), "1234?");
}
