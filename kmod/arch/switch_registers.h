/* SPDX-License-Identifier: GPL-2.0 */
/* arch/switch_registers.h: where the walk of a kernel stack begins at a context switch. */
#ifndef FIELDPROF_ARCH_SWITCH_REGISTERS_H
#define FIELDPROF_ARCH_SWITCH_REGISTERS_H

#include <linux/ptrace.h>

/* Returns registers from which to walk, which may be in @room, given those of perf's event. */
static inline struct pt_regs *arch_switch_registers(struct pt_regs *regs, struct pt_regs *room)
{
#ifdef CONFIG_ARM_UNWIND
	/*
	 * The event pairs __schedule()'s stack pointer with its caller's address. An address of its
	 * own is the first word that perf's function has pushed.
	 */
	*room = *regs;
	room->ARM_pc = READ_ONCE_NOCHECK(((unsigned long *)regs->ARM_sp)[-1]) & ~1UL;
	room->ARM_cpsr |= IS_ENABLED(CONFIG_THUMB2_KERNEL) ? PSR_T_BIT : 0;
	return room;
#else
	return regs;
#endif
}

#endif
