/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/thread_start.h: finds where a new thread parts from the one that called clone(). */
#ifndef UNWIND_THREAD_START_H
#define UNWIND_THREAD_START_H

#include "unwind/insn.h"

/* Positions. Up to and including @branch, the code runs in both threads, on different stacks. */
struct thread_start {
	u32 branch;
	u32 parent;
	u32 child;
};

/* @at follows the system call @number. Returns false if it starts no thread, as in fork(). */
bool thread_start_find(const struct insn_set *set, const struct code_window *window, u32 number,
		       u32 at, struct thread_start *start);

#endif
