// SPDX-License-Identifier: GPL-2.0
#include "base/error.h"
#include "support/test.h"

TEST(an_error_gains_context_and_keeps_its_code_and_advice)
{
	struct error err;

	errno = ENOENT;
	assert_int_equal(error_errno(&err, "cannot open %s", "x"), -ENOENT);
	error_advise(&err, "Make it.");
	assert_int_equal(error_prefix(&err, "line %d", 3), -ENOENT);
	assert_string_equal(err.cause, "line 3: cannot open x: No such file or directory");
	assert_string_equal(err.next_step, "Make it.");
}

TEST(a_long_path_does_not_push_out_the_reason)
{
	struct error err;

	errno = EACCES;
	error_describe_errno(&err, "cannot open %2000s", "x");
	assert_contains(err.cause, "Permission denied");
	error_prefix(&err, "%2000s", "y");
	assert_contains(err.cause, "Permission denied");
}

TEST(a_warning_is_given_once)
{
	struct warnings warnings = {};

	for (int i = 0; i < 5; i++)
		warn(&warnings, "number %d", i % 2);
	assert_int_equal(warnings.texts.len, 2);
	warnings_free(&warnings);
}
