/* SPDX-License-Identifier: GPL-2.0 */
/* arch/powerpc.h: see arch/stack.h. */
#ifndef FIELDPROF_ARCH_POWERPC_H
#define FIELDPROF_ARCH_POWERPC_H

#include "../compat.h"
#include "narrow.h"

#define ARCH_WALKS_STACKS true
#define ARCH_HAS_BACK_CHAIN true
/* r2 points this far into the thread's storage. */
#define TLS_BIAS 0x7000

static __always_inline void arch_user_registers(const struct pt_regs *regs, bool narrow,
						unsigned long *values)
{
	values[FIELDPROF_SP] = regs->gpr[1];
	values[FIELDPROF_FP] = regs->gpr[12];
	values[FIELDPROF_FP2] = regs->gpr[0];
	values[FIELDPROF_LR] = regs->link;
}

#define arch_user_anchor(regs, number) ((regs)->gpr[FIELDPROF_FIRST_POWERPC_ANCHOR + (number)])

static inline unsigned long arch_user_tls(const struct pt_regs *regs, bool narrow)
{
	return regs->gpr[2] - TLS_BIAS;
}

/* The registers of the kernel code that the frame from @sp to @next interrupted, or 0. */
static inline unsigned long interrupted_registers(unsigned long sp, unsigned long next)
{
	unsigned long marker;

	if (next != sp + STACK_INT_FRAME_SIZE ||
	    !read_kernel(&marker, sp + STACK_INT_FRAME_MARKER) || marker != STACK_FRAME_REGS_MARKER)
		return 0;
	return sp + STACK_INT_FRAME_REGS;
}

/* A function's return address is saved in its caller's frame, if it is saved at all. */
static inline unsigned int arch_walk_kernel(struct pt_regs *regs, u64 *frames, unsigned int room,
					    int *budget, unsigned long *rest)
{
	unsigned long sp = regs->gpr[1], next, saved, pc, link;
	unsigned int count = 0;

	frames[count++] = FIELDPROF_FRAME_LINK;
	frames[count++] = regs->link;
	for (; count + ARCH_ENTRIES_PER_STEP <= room && read_kernel(&next, sp) &&
	       kernel_frame_follows(sp, next);
	     sp = next) {
		saved = interrupted_registers(sp, next);
		if (saved && read_kernel(&pc, saved + offsetof(struct pt_regs, nip)) &&
		    read_kernel(&link, saved + offsetof(struct pt_regs, link))) {
			frames[count++] = FIELDPROF_FRAME_INTERRUPTED;
			frames[count++] = pc;
			frames[count++] = FIELDPROF_FRAME_LINK;
			frames[count++] = link;
		} else if (read_kernel(&pc, next + STACK_FRAME_LR_SAVE * sizeof(long)) &&
			   pc >= TASK_SIZE) {
			frames[count++] = pc;
		}
	}
	*budget -= count * COST_KERNEL_FRAME;
	return count;
}

#endif
