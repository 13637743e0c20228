/* SPDX-License-Identifier: GPL-2.0 */
/*
 * stack_prefix.h: the outer frames of a recent stack on one CPU, which the agent remembers too.
 *
 * Most of a real program's stack is the same from one sample to the next. Where frames are found by
 * the stack pointer alone, the same return addresses in the same slots and the same code mean the
 * same callers. Checking that takes a fifth of the instructions of walking and resolving them.
 *
 * Context: as for stack_copy.h.
 */
#ifndef FIELDPROF_STACK_PREFIX_H
#define FIELDPROF_STACK_PREFIX_H

#include "arch/user_stack.h"
#include "code_map.h"

#define STACK_PREFIX_FRAMES 128
/* A prefix is renewed after this many samples. One that does not share it counts for several. */
#define STACK_PREFIX_LIFE 48
#define STACK_PREFIX_MISS 12

struct prefix_frame {
	/* A walk that gets here has these. */
	unsigned long sp;
	unsigned long pc;
	/* Where the caller's return address is saved, and what was there. */
	unsigned long slot;
	unsigned long word;
	unsigned long ranges; /* a bit for the index of each that holds this frame or a caller */
};

struct stack_prefix {
	struct prefix_frame *innermost;
	unsigned long layout; /* of the code map, for which the ranges' indices hold */
	int life;
	/* The first is beyond any stack, the second is the outermost frame. */
	struct prefix_frame frames[1 + STACK_PREFIX_FRAMES];
};

static inline void stack_prefix_init(struct stack_prefix *prefix)
{
	prefix->frames->sp = ULONG_MAX;
	prefix->innermost = prefix->frames;
}

/* The first frame that a walk could join. */
static __always_inline const struct prefix_frame *stack_prefix_begin(
	const struct stack_prefix *prefix, const struct code_map *map)
{
	return likely(prefix->layout == map->layout) ? prefix->innermost : prefix->frames;
}

/* Returns the innermost frame from @frame on whose caller is no longer the same, or the first. */
static __always_inline const struct prefix_frame *stack_prefix_find_change(
	const struct stack_prefix *prefix, const struct prefix_frame *frame, bool is_32bit)
{
	while (frame > prefix->frames + 1 && arch_read_user(frame->slot, is_32bit) == frame->word)
		frame--;
	return frame;
}

static __always_inline bool stack_prefix_ranges_hold(struct code_map *map, unsigned long ranges)
{
	for (; ranges; ranges &= ranges - 1)
		if (unlikely(!code_map_check(map, &map->ranges[__ffs(ranges)])))
			return false;
	return true;
}

/*
 * For a walk at a return address, whose @sp has reached that of *@next. Returns how many frames the
 * prefix has from there on; or 0, with *@next moved to the first that the walk could still join.
 */
static __always_inline unsigned int stack_prefix_join(const struct stack_prefix *prefix,
						      struct code_map *map,
						      const struct prefix_frame **next,
						      unsigned long pc, unsigned long sp,
						      bool is_32bit)
{
	const struct prefix_frame *frame = *next, *changed;

	while (frame->sp < sp)
		frame--;
	*next = frame;
	if (frame->sp != sp || frame->pc != pc || frame == prefix->frames)
		return 0;
	changed = stack_prefix_find_change(prefix, frame, is_32bit);
	if (unlikely(changed > prefix->frames + 1)) {
		*next = changed - 1;
		return 0;
	}
	if (likely(stack_prefix_ranges_hold(map, frame->ranges)))
		return frame - prefix->frames;
	*next = prefix->frames;
	return 0;
}

#endif
