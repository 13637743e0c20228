/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arch/user_stack.h: what stack_walk.c needs of an architecture. All of it may run in an NMI.
 *
 * arch_user_is_32bit(): whether the task's words have 32 bits.
 * arch_user_registers(): fills in those of enum fieldprof_register.
 * arch_user_anchor(): optional; one of the registers that struct fieldprof_stack has as anchors.
 * arch_user_tls(): the start of the thread's own storage.
 * arch_read_user(): returns a word, or 0 if it cannot be read. Page faults are disabled.
 * arch_user_open(), arch_user_close(): optional; they enclose the reads, and pass on a state.
 * arch_walk_init(), arch_walk_exit(): optional; for the life of the module.
 */
#ifndef FIELDPROF_ARCH_USER_STACK_H
#define FIELDPROF_ARCH_USER_STACK_H

#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "../walk_budget.h"
#include "../compat.h"
#include "fieldprof_record.h"

struct kernel_walk {
	u64 *at, *end; /* of the entries of a FIELDPROF_SECTION_KERNEL_FRAMES */
	int budget;
	bool is_whole; /* it has reached the code that entered the kernel, or began the task */
	unsigned long
		deferred_sp; /* 0, or the stack pointer of the last entry: see deferred_walk.h */
};

static inline bool kernel_walk_may_step(const struct kernel_walk *walk)
{
	return walk->at + FIELDPROF_KERNEL_STEP_ENTRIES <= walk->end && walk->budget >= 0;
}

/* Stores the callers of the kernel code that @regs are of, as far as they are certain. */
void arch_walk_kernel(struct pt_regs *regs, struct kernel_walk *walk);

/* Whether a kernel frame at @next can be the caller of one at @frame: higher up, or the task's. */
static inline bool kernel_frame_follows(unsigned long frame, unsigned long next)
{
	unsigned long stack = (unsigned long)task_stack_page(current);

	if (!IS_ALIGNED(next, sizeof(long)))
		return false;
	if (frame - stack < THREAD_SIZE)
		return next > frame && next - stack < THREAD_SIZE;
	return next - stack < THREAD_SIZE || (next > frame && next - frame < THREAD_SIZE);
}

static inline bool read_kernel(unsigned long *word, unsigned long address)
{
	if (likely(address - (unsigned long)task_stack_page(current) <=
		   THREAD_SIZE - sizeof(long))) {
		*word = READ_ONCE_NOCHECK(*(unsigned long *)address);
		return true;
	}
	return !copy_from_kernel_nofault(word, (void *)address, sizeof(*word));
}

#if defined(CONFIG_ARM64)
#include "arm64_user_stack.h"
#elif defined(CONFIG_ARM)
#include "arm_user_stack.h"
#elif defined(CONFIG_PPC32)
#include "powerpc_user_stack.h"
#else
#include "no_user_stack.h"
#endif

#ifndef arch_user_anchor
#define arch_user_anchor(regs, number) 0
#endif

#ifndef arch_walk_init
#define arch_walk_init() 0
#define arch_walk_exit() ((void)0)
#endif

#ifndef arch_user_open
#define arch_user_open() 0
#define arch_user_close(state) ((void)(state))
#endif

#endif
