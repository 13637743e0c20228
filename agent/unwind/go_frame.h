/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/go_frame.h: follows a Go function's frame through its instructions, on ARM and arm64.
 *
 * Go's tables give the frame's size as its assembler saw it. They do not say where the link register
 * is, and they miss ARM's block transfers, the frame's end before a tail call, and the middle of a
 * change that takes two instructions. So they are believed where nothing better is known, and from
 * there on the instructions are.
 */
#ifndef UNWIND_GO_FRAME_H
#define UNWIND_GO_FRAME_H

#include "unwind/insn.h"

#define GO_FRAME_BRANCHES 8
#define GO_MAX_FRAME_BYTES (1 << 30)

struct go_frame_state {
	s64 bytes;
	int lr_depth; /* of the saved link register, below the entry's stack pointer; or 0 */
	bool lr_is_changed;
	u32 lr_copies; /* a BIT() for each register that has the return address */
};

/* Zero it at a function's entry, but for the first member. */
struct go_frame {
	bool saves_lr; /* at the bottom of its first frame, though no instruction may show that */
	struct go_frame_state now;
	int lr_depth; /* where the prologue has put it */
	bool is_lost;
	bool is_unreached; /* from the instruction before */
	bool has_strayed; /* a branch was taken with a frame that the table does not have */
	u32 nr_branches;
	struct go_branch {
		u64 target;
		struct go_frame_state state;
	} branches[GO_FRAME_BRANCHES];
};

/* Moves to the next instruction, which is at @address. The table says @size there. */
void go_frame_arrive(struct go_frame *frame, u64 address, int size);
/* The rule there, for a function that was called. */
struct fieldprof_rule go_frame_rule(const struct go_frame *frame);
/*
 * Runs that instruction. @target is where it branches to, if that is further on in the function; or
 * 0. The table says @size before it and @next_size after it.
 */
void go_frame_run(struct go_frame *frame, const struct insn_set *set, const struct insn *insn,
		  u64 target, int size, int next_size);

#endif
