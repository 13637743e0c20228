/* SPDX-License-Identifier: GPL-2.0 */
/*
 * deferred_walk.h: the outer part of a kernel stack, which the sender walks in place of the handler.
 *
 * On 32-bit ARM a return address that is new costs a ninth of a sample's budget. When that runs low,
 * the handler puts the rest of the stack in the record. It is wiped before the record is sent.
 */
#ifndef FIELDPROF_DEFERRED_WALK_H
#define FIELDPROF_DEFERRED_WALK_H

#include "ring.h"

#ifdef CONFIG_ARM
/*
 * Appends the current task's stack from @sp up, which is no more than that, to a record of @size
 * bytes that ends in kernel frames. Returns its new size. It may move, and keeps room for @more.
 *
 * Context: an overflow handler, with the ring claimed.
 */
u32 deferred_walk_add(struct ring *ring, u32 size, u32 more, unsigned long sp, int *budget);
/* Turns each rest among @records into frames. Context: the ring's reader. */
void deferred_walk_finish(struct ring *ring, void *records, u32 len);
#else
static inline u32 deferred_walk_add(struct ring *ring, u32 size, u32 more, unsigned long sp,
				    int *budget)
{
	return size;
}

static inline void deferred_walk_finish(struct ring *ring, void *records, u32 len)
{
}
#endif

#endif
