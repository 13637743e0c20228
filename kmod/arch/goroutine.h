/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arch/goroutine.h: where a goroutine's stack ends. It is a small object on the heap, so nothing in
 * the kernel knows. Go keeps a register pointing at the goroutine, which begins with the stack's bounds.
 *
 * Context: as for arch_read_user().
 */
#ifndef FIELDPROF_ARCH_GOROUTINE_H
#define FIELDPROF_ARCH_GOROUTINE_H

#include <linux/log2.h>
#include <linux/sizes.h>

#include "../walk_budget.h"
#include "user_stack.h"

#define GOROUTINE_STACK_UNIT SZ_2K

static inline unsigned long arch_goroutine(const struct pt_regs *regs)
{
#if defined(CONFIG_ARM64)
	return arch_user_is_32bit(regs) ? (u32)regs->regs[10] : regs->regs[28];
#elif defined(CONFIG_ARM)
	return regs->uregs[10];
#else
	return 0;
#endif
}

static inline bool goroutine_stack_holds(unsigned long start, unsigned long end, unsigned long sp)
{
	return sp >= start && sp < end && IS_ALIGNED(start | end, GOROUTINE_STACK_UNIT) &&
	       is_power_of_2(end - start);
}

/* From @sp to that end, or ULONG_MAX if the register does not point at such bounds. */
static inline unsigned long goroutine_stack_bytes(const struct pt_regs *regs, unsigned long sp,
						  int *budget)
{
	unsigned long goroutine = arch_goroutine(regs), start, end;
	bool is_32bit = arch_user_is_32bit(regs);

	if (goroutine < PAGE_SIZE || !IS_ALIGNED(goroutine, sizeof(u64)))
		return ULONG_MAX;
	start = arch_read_user(goroutine, is_32bit);
	if (!start) {
		*budget -= COST_FAULT;
		return ULONG_MAX;
	}
	end = arch_read_user(goroutine + (is_32bit ? sizeof(u32) : sizeof(u64)), is_32bit);
	return goroutine_stack_holds(start, end, sp) ? end - sp : ULONG_MAX;
}

#endif
