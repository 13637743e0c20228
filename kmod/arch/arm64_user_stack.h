/* SPDX-License-Identifier: GPL-2.0 */
/* arch/arm64_user_stack.h: a user task's registers and stack on arm64. See user_stack.h. */
#ifndef FIELDPROF_ARCH_ARM64_USER_STACK_H
#define FIELDPROF_ARCH_ARM64_USER_STACK_H

#include <asm/pointer_auth.h>

#include "../compat.h"

#define ARCH_WALKS_STACKS true
#define ARCH_HAS_BACK_CHAIN false
/* Above these bits lies a pointer's signature. */
#define ARCH_CODE_ADDRESS_MASK (DEFAULT_MAP_WINDOW_64 - 1)

static __always_inline bool arch_user_is_32bit(const struct pt_regs *regs)
{
	return IS_ENABLED(CONFIG_COMPAT) && unlikely(compat_user_mode(regs));
}

static __always_inline void arch_user_registers(const struct pt_regs *regs, bool is_32bit,
						unsigned long *values)
{
	values[FIELDPROF_SP] = is_32bit ? (u32)regs->compat_sp : regs->sp;
	values[FIELDPROF_FP] = is_32bit ? (u32)regs->regs[7] : regs->regs[29];
	values[FIELDPROF_FP2] = is_32bit ? (u32)regs->compat_fp : 0;
	values[FIELDPROF_LR] = is_32bit ? (u32)regs->compat_lr : regs->regs[30];
}

#define user_anchor_32(state, number) \
	(u32)((number) == FIELDPROF_ARM_FLAGS_ANCHOR ? (state)->pstate : (state)->regs[number])
#define arch_user_anchor(state, number) \
	(arch_user_is_32bit(state) ? user_anchor_32(state, number) : (state)->regs[0])

static inline unsigned long arch_user_tls(const struct pt_regs *regs, bool is_32bit)
{
	return is_32bit ? current->thread.uw.tp_value : read_sysreg(tpidr_el0);
}

#define arch_waiting_tls(task, regs) ((task)->thread.uw.tp_value)

/* With bit 55 clear it is a user address, even in speculation, so get_user()'s checks can go. */
static __always_inline unsigned long arch_read_user(unsigned long address, bool is_32bit)
{
	address &= ~BIT(55);
	return is_32bit ? compat_user_or_zero((u32 __user *)address) :
			  compat_user_or_zero((u64 __user *)address);
}

#endif
