/* SPDX-License-Identifier: GPL-2.0 */
/*
 * deferred_walk.h: lets the worker that sends a sample finish the walk of its kernel stack.
 *
 * On 32-bit ARM a return address that is not cached costs a ninth of a sample's budget. When that
 * runs low, the handler copies the rest of the stack into the record. The worker turns the copy
 * into frames, and wipes it before the record is sent.
 */
#ifndef FIELDPROF_DEFERRED_WALK_H
#define FIELDPROF_DEFERRED_WALK_H

#include "ring.h"

#ifdef CONFIG_ARM
/*
 * Appends the current task's stack from @sp up to a record of @size bytes that ends in kernel frames.
 * Returns the record's new size. It may move, and keeps room for @more bytes.
 *
 * Context: an overflow handler, with the ring claimed.
 */
u32 deferred_walk_add(struct ring *ring, u32 size, u32 more, unsigned long sp, int *budget);
/* Turns each copied stack among @records into frames. Context: the ring's reader. */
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
