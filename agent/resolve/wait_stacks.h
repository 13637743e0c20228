/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/wait_stacks.h: the stack at which a thread stopped. Threads stop at few, so it keeps them. */
#ifndef RESOLVE_WAIT_STACKS_H
#define RESOLVE_WAIT_STACKS_H

#include "resolve/stacks.h"

struct wait_stacks;

/* As stack_of_sample(), without the scheduler's own frames. *@cache starts out as NULL. */
u32 wait_stack(struct wait_stacks **cache, struct frame_interner *interner,
	       const struct fieldprof_sample *sample, const struct sections *sections, bool is_own);
/* The same if @sample's last @bytes, at @sections, have been met before; and otherwise ID_NONE. */
u32 wait_stack_known(const struct wait_stacks *cache, const struct frame_interner *interner,
		     const struct fieldprof_sample *sample, const void *sections, size_t bytes);
/* Frees it. That must follow a change of the dictionary or of the source. */
void wait_stacks_forget(struct wait_stacks **cache);

#endif
