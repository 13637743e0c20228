/* SPDX-License-Identifier: GPL-2.0 */
/*
 * trail.h: the last user stack that a CPU sent. The next mostly has the same outer frames, and
 * checking that their return addresses are still there is far cheaper than walking and sending them.
 * Its hash names the whole stack, so that repeats.h can find an equal sample.
 *
 * Context: an overflow handler that has claimed the CPU's ring, with page faults disabled.
 */
#ifndef FIELDPROF_TRAIL_H
#define FIELDPROF_TRAIL_H

#include "arch/stack.h"

/* Stands for an address, if the innermost frame's return address is in the link register. */
#define TRAIL_IN_LINK 1

struct trail_frame {
	u64 key;
	unsigned long sp;
	/* Of its return address; 0 unless the stack pointer alone leads there. */
	unsigned long saved_at;
	unsigned long saved; /* the word there */
	u64 hash; /* of its key and its callers' */
};

struct trail {
	u32 space;
	unsigned int sequence; /* of the rules that it was walked by */
	unsigned int len; /* of the outer frames that may be shared */
	/* Of all but the innermost key, which is then fresh[0]'s. 0 unless that can be checked. */
	u64 hash;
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

/* From @frame outwards, the first whose return address has changed, or else the outermost. */
static __always_inline const struct trail_frame *trail_check(const struct trail *trail,
							     const struct trail_frame *frame,
							     bool narrow)
{
	for (; frame != trail->frames; frame--) {
		unsigned long saved_at = frame->saved_at, saved = frame->saved;

		/* Has both loaded before the read, with one instruction. */
		asm("" : "+r"(saved_at), "+r"(saved));
		if (unlikely(arch_read_user(saved_at, narrow) != saved))
			break;
	}
	return frame;
}

/* Whether the whole stack is as it was, given that the trail has a hash. */
static __always_inline bool trail_holds(const struct trail *trail, unsigned long sp,
					unsigned long lr, bool narrow)
{
	const struct trail_frame *leaf = trail->fresh;

	if (sp != leaf->sp)
		return false;
	if (leaf->saved_at != TRAIL_IN_LINK)
		lr = arch_read_user(leaf->saved_at, narrow);
	return lr == leaf->saved &&
	       trail_check(trail, &trail->frames[trail->len - 1], narrow) == trail->frames;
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
	frame = trail_check(trail, frame, narrow);
	if (frame == trail->frames)
		return true;
	*len = frame - trail->frames;
	return false;
}

/* Two of a thread's stacks meet in 64 bits too seldom to be worth comparing them. */
static __always_inline u64 trail_mix(u64 hash, u64 word)
{
	return rol64((hash + word) * 0x9e3779b97f4a7c15ULL, 31);
}

/*
 * After a whole stack: the @shared frames, and the fresh ones before @end. The innermost of those
 * was interrupted, so it is no other stack's caller.
 */
static __always_inline void trail_end(struct trail *trail, unsigned int shared,
				      struct trail_frame *end)
{
	u64 hash = shared ? trail->frames[shared - 1].hash : trail->space;

	while (--end > trail->fresh && (end->saved_at || !shared)) {
		end->hash = hash = trail_mix(hash, end->key);
		trail->frames[shared++] = *end;
	}
	trail->len = shared;
	trail->hash = end == trail->fresh && end->saved_at && shared ?
			      trail_mix(trail_mix(hash, end->sp), end->saved_at) :
			      0;
}

static __always_inline void trail_drop(struct trail *trail)
{
	trail->len = 0;
	trail->hash = 0;
}

#endif
