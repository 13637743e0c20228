/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/stack_prefix.h: the user frames that later samples from one CPU may share. */
#ifndef RESOLVE_STACK_PREFIX_H
#define RESOLVE_STACK_PREFIX_H

#include "resolve/frame_interner.h"

#define STACK_PREFIX_MAX_SAMPLE_BYTES 4096 /* of one that shares any, with those */

/* Zeroed, it is empty. */
struct stack_prefix {
	size_t len;
	u64 frames[FIELDPROF_MAX_USER_FRAMES]; /* the innermost first */
	size_t nr_stacks; /* set it to 0 when the dictionary changes */
	u32 stacks[1 + FIELDPROF_MAX_USER_FRAMES]; /* of so many of the outermost frames */
};

/*
 * Each sample must pass through here, in order, unless its frames are resolved by @stacks. Returns
 * it as it is, or a copy at @room with the frames that it shares; or NULL if it is malformed.
 */
const struct fieldprof_sample *stack_prefix_follow(struct stack_prefix *prefix,
						   const struct fieldprof_sample *sample,
						   u64 *room);
/* Fills in @stacks up to @count. Returns false if there are fewer, or a file has no name yet. */
bool stack_prefix_resolve(struct stack_prefix *prefix, struct frame_interner *interner,
			  size_t count);

#endif
