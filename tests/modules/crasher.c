// SPDX-License-Identifier: GPL-2.0
/* Has an oops on request, in crasher_write > crasher_follow. */
#include <linux/module.h>

static int *nowhere;

static noinline int crasher_follow(void)
{
	return READ_ONCE(*READ_ONCE(nowhere));
}

static int crasher_write(const char *text, const struct kernel_param *param)
{
	return crasher_follow() ? -EIO : 0;
}
module_param_call(oops, crasher_write, NULL, NULL, 0200);

MODULE_DESCRIPTION("A bug for fieldprof's tests");
MODULE_LICENSE("GPL");
