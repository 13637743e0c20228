/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arch/kernel_walk.h: walks the kernel's stack. Each architecture has a file that does it, such as
 * arm64_kernel_walk.c.
 *
 * Context: an overflow handler, which may be an NMI, unless a function says otherwise.
 */
#ifndef FIELDPROF_ARCH_KERNEL_WALK_H
#define FIELDPROF_ARCH_KERNEL_WALK_H

#include <linux/ptrace.h>
#include <linux/sizes.h>

#include "fieldprof_record.h"

/* A walk leaves no more of its stack than this to deferred_walk.h. */
#define KERNEL_WALK_MAX_DEFERRED_BYTES SZ_2K

struct kernel_walk {
	u64 *at, *end; /* of the entries of a FIELDPROF_SECTION_KERNEL_FRAMES */
	int budget;
	bool is_whole; /* it has reached the code that entered the kernel, or began the task */
	unsigned long deferred_sp; /* 0, or the stack pointer at which deferred_walk.h goes on */
#ifdef CONFIG_ARM
	const struct task_struct *task; /* whose stack it is; the walk sets this */
#endif
};

static inline bool kernel_walk_may_step(const struct kernel_walk *walk)
{
	return walk->at + FIELDPROF_KERNEL_STEP_ENTRIES <= walk->end && walk->budget >= 0;
}

static inline enum fieldprof_walk_end kernel_walk_end(const struct kernel_walk *walk)
{
	/* With nothing left for the user's stack, it would pass for a kernel thread's. */
	if (walk->is_whole && walk->budget >= 0)
		return FIELDPROF_WALK_WHOLE;
	return walk->deferred_sp || !kernel_walk_may_step(walk) ? FIELDPROF_WALK_TOO_DEEP :
								  FIELDPROF_WALK_NO_RULE;
}

#if defined(CONFIG_ARM64) || defined(CONFIG_ARM) || defined(CONFIG_PPC32)
/* Stores the callers of the kernel code at @regs, as far as they are certain. */
void arch_walk_kernel(struct pt_regs *regs, struct kernel_walk *walk);
/*
 * The same at a context switch, with the @regs of perf's event. It begins with the caller of
 * __schedule()'s caller.
 */
void arch_walk_switch(struct pt_regs *regs, struct kernel_walk *walk);
/* The same for the code that calls this, which may itself be left out. Context: interrupts off. */
void arch_walk_here(struct kernel_walk *walk);
/*
 * The same for a task that is off its CPU. Returns the address at which it will go on.
 *
 * Context: process. The caller keeps the stack from being freed, and drops the result if the task
 * has run meanwhile.
 */
unsigned long arch_walk_waiting(struct task_struct *task, struct kernel_walk *walk);
#else
static inline void arch_walk_kernel(struct pt_regs *regs, struct kernel_walk *walk)
{
}

static inline void arch_walk_switch(struct pt_regs *regs, struct kernel_walk *walk)
{
}

static inline void arch_walk_here(struct kernel_walk *walk)
{
}

static inline unsigned long arch_walk_waiting(struct task_struct *task, struct kernel_walk *walk)
{
	return 0;
}
#endif

#ifdef CONFIG_ARM
/*
 * The callers from the return address @pc on, in @words that reach up to the task's saved registers.
 * Returns their number, or 0 unless they lead all the way there. Context: process.
 */
unsigned int arch_walk_kernel_copy(unsigned long pc, const u32 *words, u32 bytes, u32 *callers,
				   unsigned int room);

/* Context: the loading and unloading of the module. */
int arch_walk_init(void);
void arch_walk_exit(void);
#else
#define arch_walk_init() 0
#define arch_walk_exit() ((void)0)
#endif

#endif
