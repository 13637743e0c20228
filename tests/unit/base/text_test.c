// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "support/test.h"

#define printable(text) ((char *)until_test_ends(text_printable(text)))

TEST(splitting_trims_and_leaves_out_empty_parts)
{
	string_vec parts = {};

	text_split(", a b ;;\tc\r\n,", ",;", &parts);
	assert_int_equal(parts.len, 2);
	assert_string_equal(parts.at[0], "a b");
	assert_string_equal(parts.at[1], "c");
	string_vec_free(&parts);
}

TEST(appending_starts_from_null)
{
	char *text = NULL;

	text_append(&text, "%d", 1);
	text_append(&text, "+%s", text);
	assert_string_equal(until_test_ends(text), "1+1");
}

TEST(control_characters_are_spelt_out)
{
	assert_string_equal(printable("\x1b[2J\n\x7f"), "\\x1b[2J\\x0a\\x7f");
	assert_string_equal(printable("\xc2\x9b"), "\\xc2\\x9b");
	assert_string_equal(printable(test_printf("a\xe2\x80%cz", 0xae)), "a\\xe2\\x80\\xaez");
}

TEST(utf8_stays_and_other_bytes_are_spelt_out)
{
	assert_string_equal(printable("\xc2\xb5s \xe2\x82\xac"), "\xc2\xb5s \xe2\x82\xac");
	assert_string_equal(printable("\xb5s\xc2"), "\\xb5s\\xc2");
}

TEST(any_bytes_become_text_that_needs_no_more_escapes)
{
	for (int i = 0; i < 300; i++) {
		char text[] = "a\xc2\xb5\xe2\x82\xacz";
		const char *once;

		random_mutate((u8 *)text, strlen(text));
		once = printable(text);
		assert_string_equal(printable(once), once);
	}
}

TEST(width_counts_characters)
{
	assert_int_equal(text_width("\xc2\xb5s \xe2\x82\xac"), 4);
}
