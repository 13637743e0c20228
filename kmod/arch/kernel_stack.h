/* SPDX-License-Identifier: GPL-2.0 */
/* arch/kernel_stack.h: checked reads of a kernel stack, whose frames may hold anything. */
#ifndef FIELDPROF_ARCH_KERNEL_STACK_H
#define FIELDPROF_ARCH_KERNEL_STACK_H

#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

/* Whether a kernel frame at @next can be the caller of one at @frame: higher up, or @task's. */
static inline bool kernel_frame_follows(const struct task_struct *task, unsigned long frame,
					unsigned long next)
{
	unsigned long stack = (unsigned long)task_stack_page(task);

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

#endif
