/* SPDX-License-Identifier: GPL-2.0 */
/* arch/irq.h: tells whether an interrupt has landed in the handler of another. */
#ifndef FIELDPROF_ARCH_IRQ_H
#define FIELDPROF_ARCH_IRQ_H

#include <linux/hardirq.h>
#include <linux/ptrace.h>

/* Context: an IRQ or NMI handler, whose own entry accounts for one level of the count. */
static inline bool arch_interrupted_hardirq(const struct pt_regs *regs)
{
	if (hardirq_count() <= HARDIRQ_OFFSET)
		return false;
#ifdef CONFIG_ARM64
	/* A pseudo-NMI that finds interrupts on enters twice: as an IRQ, then as an NMI. */
	return !interrupts_enabled(regs);
#else
	return true;
#endif
}

#endif
