/* SPDX-License-Identifier: GPL-2.0 */
/*
 * resolve/kernel_stack.h: decides which of a sample's kernel frames are true.
 *
 * The module has read the kernel's code, and seldom leaves a doubt. The perf source has only the
 * kernel's own chain, which is wrong where interrupted code has no frame. That is checked against
 * the names of the functions, the link register, and the calls that earlier stacks have shown.
 */
#ifndef RESOLVE_KERNEL_STACK_H
#define RESOLVE_KERNEL_STACK_H

#include "resolve/frame_interner.h"
#include "source/perf_chain.h"

struct kernel_stack {
	u64 addresses[FIELDPROF_MAX_KERNEL_FRAMES + 1]; /* the sample's own, then those of calls */
	size_t depth;
	bool has_gap; /* beyond these */
	enum perf_chain_kind chain;
};

void kernel_stack_find(struct kernel_stack *stack, struct frame_interner *interner, u64 ip,
		       const struct fieldprof_frames *frames);

#endif
