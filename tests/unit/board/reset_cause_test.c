// SPDX-License-Identifier: GPL-2.0
#include "board/reset_cause.h"
#include "support/files.h"
#include "support/test.h"

static const char *cause_with(const char *first, const char *second)
{
	put_text("sys/class/watchdog/watchdog0/bootstatus", first);
	put_text("sys/class/watchdog/watchdog1/bootstatus", second);
	return board_reset_cause(".");
}

TEST(without_a_watchdog_or_its_status_no_cause_is_known)
{
	assert_null(board_reset_cause("."));
	put_text("sys/class/watchdog/watchdog0/dev", "248:0\n");
	assert_null(board_reset_cause("."));
	assert_null(cause_with("0\n", "0\n"));
	assert_null(cause_with("4294967295\n", "nonsense\n"));
	assert_null(cause_with("32768\n", ""));
}

TEST(any_watchdog_may_have_reset_the_board)
{
	assert_text(cause_with("32\n", "0\n"), "watchdog");
	assert_text(cause_with("4294967295\n", "32\n"), "watchdog");
}

TEST(a_fault_says_more_than_that_the_watchdog_acted)
{
	assert_text(cause_with("33\n", "0\n"), "overheating");
	assert_text(cause_with("2\n", "0\n"), "fan fault");
	assert_text(cause_with("32\n", "16\n"), "undervoltage");
	assert_text(cause_with("64\n", "0\n"), "overvoltage");
	assert_text(cause_with("8\n", "0\n"), "external");
}
