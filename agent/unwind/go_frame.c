// SPDX-License-Identifier: GPL-2.0
#include "unwind/go_frame.h"

/* A prologue gives runtime.morestack the link register in this one, and gets it back. */
#define MORESTACK_LR_REGISTER 3
#define MAX_FRAME_BYTES (1 << 30)

static bool is_saved(const struct go_frame *frame, s64 size)
{
	return frame->lr_depth > 0 && frame->lr_depth <= size;
}

static void note_write(struct go_frame *frame, const struct insn_set *set, u32 registers)
{
	frame->lr_copies &= ~registers;
	frame->lr_is_changed |= !!(registers & BIT(set->lr));
}

/* @op does not write the stack pointer, which is @size below the entry's. */
static void track_lr(struct go_frame *frame, const struct insn_set *set, const struct insn_op *op,
		     s64 size)
{
	u32 holders = frame->lr_copies | (frame->lr_is_changed ? 0 : BIT(set->lr));
	s64 depth = size - (int)op->number;
	bool is_copy = op->kind == OP_ADD && !op->number && op->source != INSN_NONE &&
		       holders & BIT(op->source);
	bool is_reload = op->kind == OP_LOAD && op->source == set->sp && frame->lr_depth &&
			 depth == frame->lr_depth;

	if (op->kind == OP_STORE && op->reg == set->lr && op->source == set->sp &&
	    !frame->lr_is_changed && !is_saved(frame, size) && depth > 0 && depth < MAX_FRAME_BYTES)
		frame->lr_depth = depth;
	if (op->kind >= OP_STORE)
		return;
	note_write(frame, set, BIT(op->reg));
	if ((is_copy || is_reload) && op->reg == set->lr)
		frame->lr_is_changed = false;
	else if (is_copy)
		frame->lr_copies |= BIT(op->reg);
}

/* Moves *@size as @insn does, and returns false if that is not by a constant. */
static bool run_operations(struct go_frame *frame, const struct insn_set *set,
			   const struct insn *insn, s64 *size)
{
	bool is_known = !(insn->clobbers & BIT(set->sp));

	for (const struct insn_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		if (op->kind >= OP_STORE || op->reg != set->sp)
			track_lr(frame, set, op, *size);
		else if (op->kind == OP_ADD && op->source == set->sp)
			*size -= (int)op->number;
		else
			is_known = false;
	}
	note_write(frame, set, insn->clobbers);
	return is_known;
}

static bool leaves(const struct insn *insn)
{
	return insn->control >= INSN_BRANCH && insn->control <= INSN_STUB_JUMP;
}

void go_frame_step(struct go_frame *frame, const struct insn_set *set, const struct insn *insn,
		   int size, int next_size)
{
	s64 before = (s64)size + frame->excess, after = before;

	if (leaves(insn)) {
		/* Its target may lie in the function, and the table would be wrong there. */
		frame->is_lost |= insn->control == INSN_BRANCH && frame->excess && before;
		if (insn->condition)
			return;
		frame->excess = 0;
		frame->lr_is_changed &= !frame->lr_depth;
		frame->lr_copies = 0;
		return;
	}
	if (!run_operations(frame, set, insn, &after)) {
		/* A large frame, which the assembler itself opens or closes. */
		frame->is_lost |= !size == !next_size || frame->excess;
		frame->lr_depth = size ? frame->lr_depth : next_size;
		frame->lr_is_changed &= !size;
		after = next_size;
	}
	if (insn_is_call(insn) && !(frame->lr_copies & BIT(MORESTACK_LR_REGISTER)))
		frame->lr_is_changed = true;
	frame->is_lost |= (insn->condition && after != before) || after < -MAX_FRAME_BYTES ||
			  after > MAX_FRAME_BYTES;
	frame->excess = frame->is_lost ? 0 : after - next_size;
}

struct fieldprof_rule go_frame_rule(const struct go_frame *frame, int size)
{
	s64 bytes = (s64)size + frame->excess;

	if (frame->is_lost || bytes < 0 || (frame->lr_is_changed && !is_saved(frame, bytes)) ||
	    frame->lr_depth % 2)
		return (struct fieldprof_rule){};
	return (struct fieldprof_rule){
		.kind = FIELDPROF_RULE_CALLED,
		.cfa = bytes,
		.pc = is_saved(frame, bytes) ? -frame->lr_depth : FIELDPROF_SLOT_SAME,
		.fp = FIELDPROF_SLOT_LOST,
		.fp2 = FIELDPROF_SLOT_LOST,
		.lr = FIELDPROF_SLOT_LOST,
	};
}
