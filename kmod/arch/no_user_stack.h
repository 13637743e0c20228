/* SPDX-License-Identifier: GPL-2.0 */
/* arch/no_user_stack.h: stubs for an architecture with no walker, where START refuses stacks. */
#ifndef FIELDPROF_ARCH_NO_USER_STACK_H
#define FIELDPROF_ARCH_NO_USER_STACK_H

#include "user_stack_32.h"

#define ARCH_WALKS_STACKS false
#define ARCH_HAS_BACK_CHAIN false

static inline void arch_user_registers(const struct pt_regs *regs, bool is_32bit,
				       unsigned long *values)
{
	memset(values, 0, FIELDPROF_REGISTERS * sizeof(*values));
}

static inline unsigned long arch_user_tls(const struct pt_regs *regs, bool is_32bit)
{
	return 0;
}

#endif
