// SPDX-License-Identifier: GPL-2.0
/* Keeps the mmap lock of whoever writes to its parameter, until that task is killed. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

static int hold_lock(const char *text, const struct kernel_param *param)
{
	mmap_write_lock(current->mm);
	while (!fatal_signal_pending(current))
		schedule_timeout_killable(MAX_SCHEDULE_TIMEOUT);
	mmap_write_unlock(current->mm);
	return 0;
}
module_param_call(hold, hold_lock, NULL, NULL, 0200);

MODULE_DESCRIPTION("Holds a process's mmap lock, for fieldprof's tests");
MODULE_LICENSE("GPL");
