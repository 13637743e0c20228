/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/go_frame.h: follows a Go function's frame through its instructions, on ARM and arm64.
 *
 * Go's tables give the frame's size as its assembler saw it. They do not say where the link register
 * is, and they miss ARM's block transfers, the frame's end before a tail call, and the middle of a
 * change that takes two instructions. So they are believed where control comes from elsewhere, and
 * from there on the instructions are.
 */
#ifndef UNWIND_GO_FRAME_H
#define UNWIND_GO_FRAME_H

#include "unwind/insn.h"

/* The state before an instruction. Zero it at a function's entry. */
struct go_frame {
	int excess; /* of the frame's size over what the table says */
	int lr_depth; /* of the saved link register, below the entry's stack pointer; or 0 */
	bool lr_is_changed;
	u32 lr_copies; /* a BIT() for each register that has the return address */
	bool is_lost;
};

/* The table says @size before @insn and @next_size after it. */
void go_frame_step(struct go_frame *frame, const struct insn_set *set, const struct insn *insn,
		   int size, int next_size);

/* For a function that was called. The table says @size. */
struct fieldprof_rule go_frame_rule(const struct go_frame *frame, int size);

#endif
