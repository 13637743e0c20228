/* SPDX-License-Identifier: GPL-2.0 */
/*
 * wait_memo.h: the stacks at which threads have lately left one CPU, which the agent remembers too.
 *
 * Threads wait at few places. A slot holds all that a walk depended on: the registers, each word
 * that it read, and the code ranges. While those are the same, so are the frames, and a record has
 * the slot's number in their place.
 *
 * Context: as for stack_walk_switch().
 */
#ifndef FIELDPROF_WAIT_MEMO_H
#define FIELDPROF_WAIT_MEMO_H

#include "code_map.h"

#define WAIT_MEMO_RANGES 4

struct stack_word {
	unsigned long address;
	unsigned long value;
};

struct wait_slot {
	unsigned long pc, sp, lr, program;
	/* A frame pointer that the walk did not need is 0 here, and may hold anything. */
	unsigned long fp, fp2;
	struct stack_word *words_end;
	struct code_range *ranges_end; /* NULL in a free slot */
	struct stack_word words[FIELDPROF_MAX_WAIT_FRAMES];
	unsigned long kernel[1 + FIELDPROF_MAX_WAIT_FRAMES]; /* their number comes first */
	struct code_range ranges[WAIT_MEMO_RANGES];
};

/* Starts out zeroed. */
struct wait_memo {
	unsigned int misses;
	u32 seed;
	struct wait_slot slots[FIELDPROF_WAIT_SLOTS];
};

/*
 * A record ends in @bytes that begin with the @kernel's frames, and @regs are the user's. Returns
 * whether the stack is known. A struct fieldprof_wait has then replaced those frames.
 */
bool wait_memo_recall(struct wait_memo *memo, struct code_map *map, struct fieldprof_frames *kernel,
		      u32 bytes, struct pt_regs *regs);
/* Follows a miss, and the walk of the user's stack. Returns what @bytes have become. */
u32 wait_memo_learn(struct wait_memo *memo, struct code_map *map, struct fieldprof_frames *kernel,
		    u32 bytes, struct pt_regs *regs);

#endif
