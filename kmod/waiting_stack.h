/* SPDX-License-Identifier: GPL-2.0 */
/*
 * waiting_stack.h: copies the user stack of a thread that is off its CPU, and lists the code that its
 * words point to. It takes no fault and waits for no lock, so a process that hangs cannot hang it.
 *
 * Context: process.
 */
#ifndef FIELDPROF_WAITING_STACK_H
#define FIELDPROF_WAITING_STACK_H

#include <linux/ptrace.h>

#include "fieldprof_record.h"

#define WAITING_STACK_MAPPINGS 96
#define WAITING_STACK_EXTRA_BYTES                                             \
	(sizeof(struct fieldprof_stack) + sizeof(struct fieldprof_mappings) + \
	 WAITING_STACK_MAPPINGS * sizeof(struct fieldprof_mapping))

struct file_ids;

struct waiting_stack {
	struct task_struct *task;
	struct file_ids *files;
	u32 room; /* for the copy, in bytes */
	struct pt_regs regs; /* with which it entered the kernel */
};

/*
 * Writes a struct fieldprof_stack and its mappings at @at, and returns their bytes: at most
 * WAITING_STACK_EXTRA_BYTES more than the room, or 0 if the thread has no user stack.
 */
u32 waiting_stack_add(struct waiting_stack *from, void *at);

#endif
