/* SPDX-License-Identifier: GPL-2.0 */
/* walk.h: adds the kernel's and the user's call stack to a sample. */
#ifndef FIELDPROF_WALK_H
#define FIELDPROF_WALK_H

#include "ring.h"
#include "rules.h"

struct pt_regs;
struct repeats;

/* What a sample needs reserved for all but the copy of a stack. */
#define WALK_BYTES                                                              \
	(2 * sizeof(struct fieldprof_frames) + sizeof(struct fieldprof_stack) + \
	 (FIELDPROF_MAX_KERNEL_FRAMES + FIELDPROF_MAX_USER_FRAMES) * sizeof(u64))

/* Whether this architecture has a walker. */
bool walk_is_supported(void);

/*
 * Appends sections to the first @size bytes of the reserved record, which may move, and returns its
 * new size. @repeats, which may be NULL, is told of a stack that it could know again.
 *
 * Context: an overflow handler, with interrupts off.
 */
u32 walk_stacks(const struct rules *rules, struct ring *ring, u32 size, struct pt_regs *regs,
		struct repeats *repeats);

/*
 * The record that this sample repeats, or NULL. It is found only under the callers of the CPU's last
 * stack, where checking their return addresses does for a walk.
 *
 * Context: as for repeats.h.
 */
struct fieldprof_sample *walk_find_first(const struct rules *rules, struct pt_regs *regs,
					 struct repeats *repeats);

#endif
