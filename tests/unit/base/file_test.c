// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "support/files.h"
#include "support/test.h"

TEST(text_loses_only_its_trailing_white_space)
{
	put_text("a/1", test_printf("%9000s \n\n", "x"));
	assert_string_equal(until_test_ends(file_text("a/%d", 1)), test_printf("%9000s", "x"));
	assert_null(file_text("a/2"));
}

TEST(a_fifo_is_refused_without_waiting)
{
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_int_equal(file_open_regular("fifo"), -1);
	assert_int_equal(errno, EINVAL);
}

TEST(a_listing_is_sorted_and_leaves_out_hidden_names)
{
	string_vec names = {};

	put_text("b", "");
	put_text(".hidden", "");
	put_text("a", "");
	assert_true(file_list(".", &names));
	assert_int_equal(names.len, 2);
	assert_string_equal(names.at[0], "a");
	string_vec_free(&names);
}
