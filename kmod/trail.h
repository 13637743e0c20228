/* SPDX-License-Identifier: GPL-2.0 */
/*
 * trail.h: the last user stack that a CPU sent. The next mostly has the same outer frames, and
 * checking that their return addresses are still there is far cheaper than walking and sending them.
 *
 * Context: an overflow handler that has claimed the CPU's ring, with page faults disabled.
 */
#ifndef FIELDPROF_TRAIL_H
#define FIELDPROF_TRAIL_H

#include "arch/stack.h"

struct trail_frame {
	u64 key;
	unsigned long sp;
	/* Of its return address; 0 unless the stack pointer alone leads there. */
	unsigned long saved_at;
	unsigned long saved; /* the word there */
};

struct trail {
	u32 space;
	unsigned int sequence; /* of the rules that it was walked by */
	unsigned int len; /* of the outer frames that may be shared */
	struct trail_frame frames[FIELDPROF_MAX_USER_FRAMES]; /* the outermost first */
	struct trail_frame fresh[FIELDPROF_MAX_USER_FRAMES]; /* of this walk; the innermost first */
};

/* Returns the number of frames that this walk might share. */
static __always_inline unsigned int trail_begin(struct trail *trail, u32 space,
						unsigned int sequence)
{
	if (likely(trail->space == space && trail->sequence == sequence))
		return trail->len;
	trail->space = space;
	trail->sequence = sequence;
	return 0;
}

/*
 * Whether the first *@len frames are those from @key at @sp outwards. It lowers *@len past frames
 * that can no longer be shared, so a whole walk looks at each only once.
 */
static __always_inline bool trail_joins(const struct trail *trail, unsigned int *len, u64 key,
					unsigned long sp, bool narrow)
{
	const struct trail_frame *frame;

	while (*len && trail->frames[*len - 1].sp < sp)
		--*len;
	if (!*len)
		return false;
	frame = &trail->frames[*len - 1];
	if (frame->sp != sp || frame->key != key)
		return false;
	for (; frame != trail->frames; frame--) {
		unsigned long saved_at = frame->saved_at, saved = frame->saved;

		/* Has both loaded before the read, with one instruction. */
		OPTIMIZER_HIDE_VAR(saved);
		if (unlikely(arch_read_user(saved_at, narrow) != saved)) {
			*len = frame - trail->frames;
			return false;
		}
	}
	return true;
}

/* After a whole stack: the @shared frames, and the fresh ones before @end. */
static __always_inline void trail_end(struct trail *trail, unsigned int shared,
				      const struct trail_frame *end)
{
	while (end > trail->fresh && (end[-1].saved_at || !shared))
		trail->frames[shared++] = *--end;
	trail->len = shared;
}

#endif
