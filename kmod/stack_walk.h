/* SPDX-License-Identifier: GPL-2.0 */
/* stack_walk.h: adds the kernel's and the user's call stack to a sample. */
#ifndef FIELDPROF_STACK_WALK_H
#define FIELDPROF_STACK_WALK_H

#include "ring.h"

struct file_ids;
struct pt_regs;
struct walker;

/* What a sample needs reserved for all but the copy of a stack. */
#define STACK_WALK_BYTES                                                        \
	(2 * sizeof(struct fieldprof_frames) + sizeof(struct fieldprof_stack) + \
	 sizeof(struct fieldprof_link) +                                        \
	 (FIELDPROF_MAX_KERNEL_FRAMES + FIELDPROF_MAX_USER_FRAMES + 1) * sizeof(u64))

/* Context: process. */
int stack_walk_init(void);
void stack_walk_exit(void);
/* Whether this architecture has a walker. */
bool stack_walk_is_supported(void);

/* Borrows @files. The caller's own user stacks are left out while a ring is over half full. */
struct walker *walker_alloc(struct file_ids *files, bool at_switches);
/* Takes NULL. */
void walker_free(struct walker *walker);

/*
 * Appends sections to the first @size bytes of the reserved record, which may move, and returns its
 * new size. In user code it fills in the sample's frame too. @may_wake is as in struct address_lookup.
 *
 * Context: an overflow handler, with interrupts off and the ring claimed.
 */
u32 stack_walk_sample(struct walker *walker, struct ring *ring, u32 size, struct pt_regs *regs,
		      bool may_wake);
/* The same for a FIELDPROF_SWITCH_OUT. @regs are the scheduler's, and it fills in its caller. */
u32 stack_walk_switch(struct walker *walker, struct ring *ring, u32 size, struct pt_regs *regs);
/* The last sample on this CPU goes without its frames, so no later one may refer to them. */
void stack_walk_forget_prefix(struct walker *walker);

/*
 * As stack_walk_sample(), for a sample that the reader of @ring will not get. @sample has
 * STACK_WALK_BYTES of room after its fields, which leaves none for the copy of a stack. If @regs is
 * NULL, only the user's stack is walked.
 */
u32 stack_walk_aside(struct walker *walker, const struct ring *ring,
		     struct fieldprof_sample *sample, struct pt_regs *regs, bool may_wake);
/* Writes out the @count frames that the last walk on this CPU has left to its prefix. */
void stack_walk_shared_frames(const struct walker *walker, u64 *frames, unsigned int count);

#endif
