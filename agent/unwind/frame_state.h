/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/frame_state.h: what is known of a function's frame, and how instructions change that. */
#ifndef UNWIND_FRAME_STATE_H
#define UNWIND_FRAME_STATE_H

#include "unwind/insn.h"

#define NO_OFFSET (-0x7fffffff - 1)

/* The values that a function is called with, and that a walk must find again. */
enum kept_value {
	KEPT_PC,
	KEPT_FP,
	KEPT_FP2,
	KEPT_VALUES
};

/* All that is carried along a branch. It has no padding, and is compared as bytes. */
struct frame_layout {
	/* From the CFA, or NO_OFFSET: where registers point, and where values are saved. */
	int sp, fp, fp2;
	int slot[KEPT_VALUES];
	/*
	 * With @has_link, the word at sp + @link_at is the CFA plus @anchor_value. Otherwise the
	 * register @anchor is, unless that is INSN_NONE.
	 */
	short link_at, anchor_value;
	u8 holder
		[KEPT_VALUES]; /* a register that has the value, its own if possible; or INSN_NONE */
	u8 restored; /* BIT()s of the values that have come back to their own registers */
	bool has_link;
	bool is_thumb;
	bool is_outermost;
	u8 anchor;
	/* Within a conditional epilogue: an insn's condition, and where sp is if that holds. */
	short fork_condition, fork_sp;
};

enum value_kind {
	VALUE_NUMBER,
	VALUE_POSITION,
	VALUE_STACK, /* from the CFA */
	VALUE_KEPT,
	VALUE_SPENT, /* what a call has left in lr, which only the next function would save */
};

/* A frame, and what else is known within a straight run of instructions. */
struct frame_state {
	const struct insn_set *set;
	struct frame_layout frame;
	bool has_changed; /* the frame may have; for the caller to clear */
	bool has_saved_spent;
	u32 known; /* BIT()s of registers */
	u32 in_frame; /* those of them that the frame tells of */
	u8 kind[INSN_REGISTERS];
	u32 value[INSN_REGISTERS];
};

/* What a function as a whole turns out to do. */
struct function_traits {
	bool moves_sp; /* by an amount that varies, so its frame pointer is the base to trust */
	bool loses_fp; /* on some paths only */
};

void frame_init_entry(struct frame_layout *frame, const struct insn_set *set, bool is_thumb);
void frame_init_outermost(struct frame_layout *frame, bool is_thumb);

/* Is it as at a function's first instruction? */
static inline bool frame_is_bare(const struct frame_layout *frame, const struct insn_set *set)
{
	return !frame->sp && frame->holder[KEPT_PC] == set->lr;
}

static inline bool frame_has_saved_pc(const struct frame_layout *frame)
{
	return frame->slot[KEPT_PC] != NO_OFFSET;
}

static inline bool frame_has_pc(const struct frame_layout *frame)
{
	return frame_has_saved_pc(frame) || frame->holder[KEPT_PC] != INSN_NONE;
}

static inline bool frame_hangs_on_fp(const struct frame_layout *frame)
{
	return frame->sp == NO_OFFSET && (frame->fp != NO_OFFSET || frame->fp2 != NO_OFFSET);
}

/* Could one instruction be reached with both? If so, sets the @traits that this shows. */
bool frame_agrees(const struct frame_layout *old, const struct frame_layout *new,
		  const struct insn_set *set, struct function_traits *traits);

/* Does nothing unless @forked is @frame with more of it popped. */
void frame_add_fork(struct frame_layout *frame, const struct frame_layout *forked,
		    const struct insn_set *set, u8 condition);

struct fieldprof_rule frame_rule(const struct frame_layout *frame, const struct insn_set *set,
				 struct function_traits traits);

void frame_state_load(struct frame_state *state, const struct frame_layout *frame);
/* Does nothing if lr has the return address. */
void frame_state_spend_lr(struct frame_state *state);
void frame_state_run(struct frame_state *state, const struct insn_op *op);
void frame_state_lose(struct frame_state *state, u32 registers);

static inline void frame_state_clobber(struct frame_state *state, u32 registers)
{
	if (registers & state->in_frame)
		frame_state_lose(state, registers);
	state->known &= ~registers;
}

static inline bool frame_state_has(const struct frame_state *state, u32 reg, enum value_kind kind)
{
	return reg < INSN_REGISTERS && state->known & BIT(reg) && state->kind[reg] == kind;
}

#endif
