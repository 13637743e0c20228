// SPDX-License-Identifier: GPL-2.0
/* Burns time while it loads, and on request: a second module, to take the place of burner. */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sched.h>

#define ROUNDS_A_CHECK 2000

static unsigned int init_ms;
module_param(init_ms, uint, 0);

static __always_inline void spin(unsigned int ms)
{
	u64 end_ns = ktime_get_ns() + (u64)ms * NSEC_PER_MSEC;
	int i;

	while (ktime_get_ns() < end_ns) {
		for (i = 0; i < ROUNDS_A_CHECK; i++)
			OPTIMIZER_HIDE_VAR(i);
		cond_resched();
	}
}

static int latecomer_spin(const char *text, const struct kernel_param *param)
{
	unsigned int ms;
	int err = kstrtouint(text, 10, &ms);

	if (!err)
		spin(ms);
	return err;
}
module_param_call(spin_ms, latecomer_spin, NULL, NULL, 0200);

static int __init latecomer_init(void)
{
	spin(init_ms);
	return 0;
}

static void __exit latecomer_exit(void)
{
}

module_init(latecomer_init);
module_exit(latecomer_exit);
MODULE_DESCRIPTION("A load for fieldprof's tests");
MODULE_LICENSE("GPL");
