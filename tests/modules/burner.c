// SPDX-License-Identifier: GPL-2.0
/* Burns time in a module's function: in a task, in a soft interrupt or in a hard one. */
#include <linux/hrtimer.h>
#include <linux/module.h>

#define TIMER_PERIOD_NS 1370000
#define ROUNDS_A_CHECK 150

static char *irq = "";
module_param(irq, charp, 0);
MODULE_PARM_DESC(irq, "soft or hard: spend a quarter of the time in such interrupts");

static struct hrtimer timer;

static noinline void burner_spin(u64 ns)
{
	u64 end_ns = ktime_get_ns() + ns;
	int i;

	/* Long beside reading the clock; and nops cost an emulator next to nothing. */
	while (ktime_get_ns() < end_ns)
		for (i = 0; i < ROUNDS_A_CHECK; i++)
			asm volatile(".rept 45; nop; .endr");
}

static int spin_in_task(const char *text, const struct kernel_param *param)
{
	unsigned int ms;
	int err = kstrtouint(text, 10, &ms);

	if (!err)
		burner_spin((u64)ms * NSEC_PER_MSEC);
	return err;
}
module_param_call(spin_ms, spin_in_task, NULL, NULL, 0200);

static int spin_without_irqs(const char *text, const struct kernel_param *param)
{
	int err;

	local_irq_disable();
	err = spin_in_task(text, param);
	local_irq_enable();
	return err;
}
module_param_call(deaf_ms, spin_without_irqs, NULL, NULL, 0200);

static enum hrtimer_restart spin_in_irq(struct hrtimer *expired)
{
	burner_spin(TIMER_PERIOD_NS / 4);
	hrtimer_forward_now(expired, TIMER_PERIOD_NS);
	return HRTIMER_RESTART;
}

static int __init burner_init(void)
{
	enum hrtimer_mode mode = strcmp(irq, "soft") ? HRTIMER_MODE_REL_HARD :
						       HRTIMER_MODE_REL_SOFT;

#ifdef HAS_HRTIMER_SETUP
	hrtimer_setup(&timer, spin_in_irq, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(&timer, CLOCK_MONOTONIC, mode);
	timer.function = spin_in_irq;
#endif
	if (*irq)
		hrtimer_start(&timer, TIMER_PERIOD_NS, mode);
	return 0;
}

static void __exit burner_exit(void)
{
	hrtimer_cancel(&timer);
}

module_init(burner_init);
module_exit(burner_exit);
MODULE_DESCRIPTION("A load for fieldprof's tests");
MODULE_LICENSE("GPL");
