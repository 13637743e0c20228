/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arch/powerpc_user_stack.h: a user task's registers and stack on 32-bit PowerPC. See user_stack.h.
 */
#ifndef FIELDPROF_ARCH_POWERPC_USER_STACK_H
#define FIELDPROF_ARCH_POWERPC_USER_STACK_H

#include "../compat.h"
#include "user_stack_32.h"

#define ARCH_WALKS_STACKS true
#define ARCH_HAS_BACK_CHAIN true
/* r2 points this far into the thread's storage. */
#define TLS_BIAS 0x7000

static __always_inline void arch_user_registers(const struct pt_regs *regs, bool is_32bit,
						unsigned long *values)
{
	values[FIELDPROF_SP] = regs->gpr[1];
	values[FIELDPROF_FP] = regs->gpr[12];
	values[FIELDPROF_FP2] = regs->gpr[0];
	values[FIELDPROF_LR] = regs->link;
}

#define arch_user_anchor(regs, number) ((regs)->gpr[FIELDPROF_FIRST_POWERPC_ANCHOR + (number)])

static inline unsigned long arch_user_tls(const struct pt_regs *regs, bool is_32bit)
{
	return regs->gpr[2] - TLS_BIAS;
}

#endif
