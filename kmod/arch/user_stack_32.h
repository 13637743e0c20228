/* SPDX-License-Identifier: GPL-2.0 */
/* arch/user_stack_32.h: the part of user_stack.h that all 32-bit kernels share. */
#ifndef FIELDPROF_ARCH_USER_STACK_32_H
#define FIELDPROF_ARCH_USER_STACK_32_H

#define ARCH_CODE_ADDRESS_MASK ULONG_MAX

static __always_inline bool arch_user_is_32bit(const struct pt_regs *regs)
{
	return true;
}

#ifndef arch_read_user
static __always_inline unsigned long arch_read_user(unsigned long address, bool is_32bit)
{
	unsigned long word;

	if (!IS_ALIGNED(address, sizeof(word)) || get_user(word, (unsigned long __user *)address))
		return 0;
	return word;
}
#endif

#endif
