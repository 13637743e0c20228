/* SPDX-License-Identifier: GPL-2.0 */
/* walk.h: adds the kernel's and the user's call stack to a sample. */
#ifndef FIELDPROF_WALK_H
#define FIELDPROF_WALK_H

#include "ring.h"
#include "rules.h"

struct pt_regs;

/* What a sample needs reserved for all but the copy of a stack. */
#define WALK_BYTES                                                              \
	(2 * sizeof(struct fieldprof_frames) + sizeof(struct fieldprof_stack) + \
	 (FIELDPROF_MAX_KERNEL_FRAMES + FIELDPROF_MAX_USER_FRAMES) * sizeof(u64))

/* Whether this architecture has a walker. */
bool walk_is_supported(void);

/*
 * Appends sections to the reserved @sample, which may move, and returns its new size.
 *
 * Context: an overflow handler, with interrupts off.
 */
u32 walk_stacks(const struct rules *rules, struct ring *ring, struct fieldprof_sample *sample,
		struct pt_regs *regs);

#endif
