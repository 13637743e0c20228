/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/flow_edge.h: judges each transfer of control in a trial, and queues the code it leads to.
 *
 * Those that return a bool return false if the trial fails there. @at is the position of @insn, and
 * a frame's number may be 0, which fails too.
 */
#ifndef UNWIND_FLOW_EDGE_H
#define UNWIND_FLOW_EDGE_H

#include "unwind/flow_trial.h"

void flow_add_path(struct flow_trial *trial, u32 target, u32 frame);
void flow_mark_data(struct flow_trial *trial, u32 at, u32 bytes);

/* Control comes to code that has a frame already, or to the start of another function. */
bool flow_join(struct flow_trial *trial, u32 target, u32 frame);
bool flow_enter(struct flow_trial *trial, u32 target, u32 frame);

/*
 * For code that has a frame already, which does not hold on the path that brings @number. Returns one
 * that knows less and holds on both, to follow that code again with; or 0, and then the path joins it.
 */
u32 flow_weaker_frame(struct flow_trial *trial, u32 target, u32 number);

/* Thumb-1 has no long branch, and so a large function goes to its own code by bl. */
bool flow_is_far_jump(const struct flow_trial *trial, const struct insn *insn,
		      const struct frame_layout *frame);

/* @frame is as the call leaves it. */
bool flow_call(struct flow_trial *trial, u32 at, const struct insn *insn,
	       const struct frame_layout *frame);
bool flow_branch(struct flow_trial *trial, u32 at, const struct insn *insn, u32 frame);
bool flow_conditional_branches(struct flow_trial *trial, const u32 *targets, u32 count, u32 frame);
bool flow_switch(struct flow_trial *trial, u32 at, const struct insn *insn, u32 frame);
/* For INSN_JUMP and INSN_RETURN. */
bool flow_jump(struct flow_trial *trial, u32 at, const struct insn *insn,
	       const struct frame_state *state);

#endif
