/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/stacks.h: joins a sample's kernel and user frames into one stack of the dictionary. */
#ifndef RESOLVE_STACKS_H
#define RESOLVE_STACKS_H

#include "resolve/frame_interner.h"
#include "resolve/sample_sections.h"

/*
 * Adds @count frames, the last of them first, below @caller. Returns as frame_interner_user_call()
 * does.
 */
static inline u32 stack_of_frames(struct frame_interner *interner, u32 caller, const __u64 *frames,
				  size_t count)
{
	while (count && (caller = frame_interner_user_call(interner, caller, frames[--count])))
		;
	return caller;
}

/*
 * Returns ID_NONE if it has to wait for the interner's @pending. With @is_own, the sample is of the
 * agent, in a capture with stacks.
 */
u32 stack_of_sample(struct frame_interner *interner, const struct fieldprof_sample *sample,
		    const struct sections *sections, bool is_own);

#endif
