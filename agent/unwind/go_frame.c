// SPDX-License-Identifier: GPL-2.0
#include "unwind/go_frame.h"

/* A prologue gives runtime.morestack the link register in this one, and gets it back. */
#define MORESTACK_LR_REGISTER 3

static bool is_saved(const struct go_frame_state *state)
{
	return state->lr_depth > 0 && state->lr_depth <= state->bytes;
}

static bool has_return_address(const struct go_frame_state *state)
{
	return !state->lr_is_changed || is_saved(state);
}

/* Code that has lost its return address is what follows a call that never returns. */
static void join(struct go_frame *frame, const struct go_frame_state *state)
{
	if (frame->is_unreached || !has_return_address(&frame->now))
		frame->now = *state;
	frame->is_lost |= frame->now.bytes != state->bytes;
	frame->is_unreached = false;
}

void go_frame_arrive(struct go_frame *frame, u64 address, int size)
{
	for (u32 i = frame->nr_branches; i--;) {
		if (frame->branches[i].target == address)
			join(frame, &frame->branches[i].state);
		if (frame->branches[i].target <= address)
			frame->branches[i] = frame->branches[--frame->nr_branches];
	}
	if (!frame->is_unreached)
		return;
	frame->now = (struct go_frame_state){
		.bytes = size,
		.lr_depth = frame->lr_depth,
		.lr_is_changed = frame->now.lr_is_changed && !frame->lr_depth,
	};
	frame->is_lost |= frame->has_strayed;
	frame->is_unreached = false;
}

struct fieldprof_rule go_frame_rule(const struct go_frame *frame)
{
	const struct go_frame_state *now = &frame->now;

	if (frame->is_lost || now->bytes < 0 || now->bytes > GO_MAX_FRAME_BYTES ||
	    !has_return_address(now) || now->lr_depth % 2)
		return (struct fieldprof_rule){};
	return (struct fieldprof_rule){
		.kind = FIELDPROF_RULE_CALLED,
		.cfa = now->bytes,
		.pc = is_saved(now) ? -now->lr_depth : FIELDPROF_SLOT_SAME,
		.fp = FIELDPROF_SLOT_LOST,
		.fp2 = FIELDPROF_SLOT_LOST,
		.lr = FIELDPROF_SLOT_LOST,
	};
}

static void note_write(struct go_frame_state *state, const struct insn_set *set, u32 registers)
{
	state->lr_copies &= ~registers;
	state->lr_is_changed |= !!(registers & BIT(set->lr));
}

/* @op does not write the stack pointer. */
static void track_lr(struct go_frame_state *state, const struct insn_set *set,
		     const struct insn_op *op)
{
	u32 holders = state->lr_copies | (state->lr_is_changed ? 0 : BIT(set->lr));
	s64 depth = op->source == set->sp ? state->bytes - (int)op->number : 0;
	bool is_copy = op->kind == OP_ADD && !op->number && op->source < INSN_REGISTERS &&
		       holders & BIT(op->source);
	bool is_reload = op->kind == OP_LOAD && depth && depth == state->lr_depth;

	if (op->kind == OP_STORE && op->reg == set->lr && !state->lr_is_changed &&
	    !is_saved(state) && depth > 0 && depth < GO_MAX_FRAME_BYTES)
		state->lr_depth = depth;
	if (op->kind >= OP_STORE)
		return;
	note_write(state, set, BIT(op->reg));
	if ((is_copy || is_reload) && op->reg == set->lr)
		state->lr_is_changed = false;
	else if (is_copy)
		state->lr_copies |= BIT(op->reg);
}

/* Returns false if the stack pointer changes by other than a constant. */
static bool run_operations(struct go_frame_state *state, const struct insn_set *set,
			   const struct insn *insn)
{
	bool is_known = !(insn->clobbers & BIT(set->sp));

	for (const struct insn_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		if (op->kind >= OP_STORE || op->reg != set->sp)
			track_lr(state, set, op);
		else if (op->kind == OP_ADD && op->source == set->sp)
			state->bytes -= (int)op->number;
		else
			is_known = false;
	}
	note_write(state, set, insn->clobbers);
	if (insn_is_call(insn) && !(state->lr_copies & BIT(MORESTACK_LR_REGISTER)))
		state->lr_is_changed = true;
	return is_known;
}

/* With the prologue's frame, the table is enough for the target. */
static void note_branch(struct go_frame *frame, u64 target, int size)
{
	bool strays = frame->now.bytes != size;

	frame->has_strayed |= strays;
	if (!strays && size)
		return;
	if (frame->nr_branches < GO_FRAME_BRANCHES)
		frame->branches[frame->nr_branches++] = (struct go_branch){ target, frame->now };
	else
		frame->is_lost |= strays;
}

void go_frame_run(struct go_frame *frame, const struct insn_set *set, const struct insn *insn,
		  u64 target, int size, int next_size)
{
	struct go_frame_state *now = &frame->now;
	s64 before = now->bytes;

	if (insn->control >= INSN_BRANCH && insn->control <= INSN_STUB_JUMP) {
		if (target)
			note_branch(frame, target, size);
		frame->is_unreached = !insn->condition;
		return;
	}
	if (!run_operations(now, set, insn)) {
		/* A large frame, which the assembler itself opens or closes. */
		frame->is_lost |= !size == !next_size || before != size;
		*now = (struct go_frame_state){ .bytes = next_size,
						.lr_depth = size ? now->lr_depth : next_size,
						.lr_is_changed = now->lr_is_changed && !size };
	}
	if (frame->saves_lr && !before && now->bytes == next_size && !now->lr_depth)
		now->lr_depth = next_size;
	if (!size && next_size && now->bytes == next_size && is_saved(now))
		frame->lr_depth = now->lr_depth;
	frame->is_lost |= insn->condition && now->bytes != before;
	/* As after a call that never returns. */
	frame->is_unreached = now->bytes == before && size != next_size;
}
