/* SPDX-License-Identifier: GPL-2.0 */
/* arch/arm_user_stack.h: a user task's registers and stack on 32-bit ARM. See user_stack.h. */
#ifndef FIELDPROF_ARCH_ARM_USER_STACK_H
#define FIELDPROF_ARCH_ARM_USER_STACK_H

/* Opens the domain of user memory once for a walk, which get_user() would do for each word. */
#define arch_user_open uaccess_save_and_enable
#define arch_user_close uaccess_restore

/* ldrt has a user's rights, even in speculation. A fault skips it. */
static __always_inline unsigned long arch_read_user(unsigned long address, bool is_32bit)
{
	unsigned long word = 0;

	if (likely(address < TASK_SIZE))
		asm volatile("1:	ldrt	%0, [%1]\n"
			     "2:\n"
			     "	.pushsection __ex_table, \"a\"\n"
			     "	.align	3\n"
			     "	.long	1b, 2b\n"
			     "	.popsection"
			     : "+&r"(word)
			     : "r"(address & ~3UL));
	return word;
}
#define arch_read_user arch_read_user

#include "user_stack_32.h"

#define ARCH_WALKS_STACKS true
#define ARCH_HAS_BACK_CHAIN false

static __always_inline void arch_user_registers(const struct pt_regs *regs, bool is_32bit,
						unsigned long *values)
{
	values[FIELDPROF_SP] = regs->ARM_sp;
	values[FIELDPROF_FP] = regs->ARM_r7;
	values[FIELDPROF_FP2] = regs->ARM_fp;
	values[FIELDPROF_LR] = regs->ARM_lr;
}

#define arch_user_anchor(regs, number) \
	((number) == FIELDPROF_ARM_FLAGS_ANCHOR ? (regs)->ARM_cpsr : (regs)->uregs[number])

static inline unsigned long arch_user_tls(const struct pt_regs *regs, bool is_32bit)
{
	return current_thread_info()->tp_value[0];
}

#define arch_waiting_tls(task, regs) (task_thread_info(task)->tp_value[0])

#endif
