/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/insn.h: what an instruction does, in terms that serve any machine with a link register.
 *
 * A decoder may say of any result that it is unknown, but must leave out no write to a register.
 * Numbers are kept modulo 2^32, which is enough for offsets in a frame. Code is known by its
 * position in a window, and where a position leads to code, INSN_THUMB in it gives the mode.
 */
#ifndef UNWIND_INSN_H
#define UNWIND_INSN_H

#include "fieldprof_table.h"
#include "unwind/code_window.h"

#define INSN_REGISTERS 32
#define INSN_NONE 0xff /* reads as 0 for a source or a base, and is unknown when stored */
#define INSN_THUMB 1U
#define INSN_MAX_OPS 18
#define BIT(n) (1U << (n))

enum insn_op_kind {
	OP_ADD, /* reg = source + number: also a move, or a constant */
	OP_ADD_REGISTER, /* reg = source + the register @number */
	OP_SUB_REGISTER, /* reg = source - the register @number */
	OP_SET_TOP, /* the upper half of reg = number */
	OP_OR, /* reg = source | number */
	OP_POSITION, /* reg = the address of the position @number */
	OP_LEAVE, /* reg, which is sp, is the caller's again */
	OP_LOAD, /* reg = the word at source + number */
	OP_STORE, /* the word at source + number = reg; narrower stores may be left out */
	OP_READ, /* @reg bytes are read at source + number, or with no source at that position */
	OP_CHAIN, /* sp has just moved down, and points at the caller's sp */
	OP_UNCHAIN, /* sp is about to point at the back chain of another stack */
};

struct insn_op {
	u8 kind;
	u8 reg;
	u8 source;
	u32 number;
};

enum insn_control {
	INSN_NEXT,
	INSN_SYSTEM_CALL,
	INSN_CALL, /* to @target */
	INSN_CALL_REGISTER,
	INSN_CALL_HELPER, /* keeps all registers but lr, and always returns */
	INSN_BRANCH, /* to @target */
	INSN_SWITCH, /* by @table */
	INSN_RETURN, /* to the register @via */
	INSN_JUMP, /* the same, but it may also be a tail call or a computed goto */
	INSN_STUB_JUMP, /* certainly leaves for another function, as a PLT stub does */
	INSN_TRAP,
	INSN_INVALID,
};

/* For a condition that is related to no other. */
#define INSN_SOMETIMES 1
#define INSN_FIRST_CONDITION 2 /* from which ARM's condition codes count */

enum switch_kind {
	SWITCH_BYTES, /* half the distance from the table to Thumb code */
	SWITCH_HALVES,
	SWITCH_SIGNED_BYTES,
	SWITCH_SIGNED_HALVES,
	SWITCH_THUMB_OFFSETS, /* words, from the table, that lack INSN_THUMB */
	SWITCH_OFFSETS, /* words, from the table */
	SWITCH_ADDRESSES,
	SWITCH_BRANCHES, /* the table is code */
};

struct switch_table {
	enum switch_kind kind;
	u32 at;
	u32 nr_cases; /* 0 if unknown */
};

/* The operations happen in order, then the clobbers, then the transfer of control. */
struct insn {
	u8 control;
	u8 bytes;
	u8 nr_ops;
	/* 0 for always, or INSN_SOMETIMES. From 2 on, n and n ^ 1 are opposites. */
	u8 condition;
	bool opens_frame; /* as only a prologue does, and only once */
	bool is_by_helper; /* a switch is: it is a call, with the table where that would return */
	bool may_be_for_mcount; /* it pushes lr alone, and a call follows */
	bool is_far; /* a branch in a longer form than its distance needs */
	u8 via;
	u32 clobbers;
	u32 target;
	struct switch_table table;
	struct insn_op ops[INSN_MAX_OPS];
};

/* What a decoder remembers through a straight run of instructions. Zero all but the window. */
struct decoder {
	const struct code_window *window;
	u8 it_state;
	u8 compared_register;
	u32 compared_with;
	u32 compared_at;
	u32 wide_number; /* of the last movw, which a comparison with a register may go by */
	u32 wide_number_at;
	u8 wide_number_register;
};

struct frame_layout;
struct skim;
struct table_builder;

struct insn_set {
	u8 align_shift; /* instructions begin at multiples of 1 << this */
	bool has_thumb;
	bool has_back_chain;
	u8 sp, lr, fp, fp2; /* the last may be INSN_NONE */
	u32 pc_mask; /* the BIT() of pc, where that is a general register */
	u32 call_clobbers; /* lr among them */
	u32 anchors; /* where hand-written code may keep sp, for FIELDPROF_RULE_ANCHORED */
	u8 system_call_register;
	u16 nr_clone;

	/* Fills in @insn, which comes as an unconditional INSN_NEXT of 4 bytes that does nothing. */
	void (*decode)(struct decoder *decoder, u32 at, struct insn *insn);
	/* Optional, by INSN_THUMB. See unwind/skim.h. */
	void (*skim[2])(struct decoder *decoder, struct skim *skim);
	/* The length of the instruction at @at if it is of the kind that fills gaps; else 0. */
	u32 (*padding_bytes)(const struct code_window *window, u32 at);
	/* A quick guess: might a prologue begin here? */
	bool (*is_like_prologue)(const struct code_window *window, u32 at);
	/* The rule for a trampoline that makes this system call, or NULL if it ends no signal. */
	const struct fieldprof_rule *(*signal_rule)(u32 number);
	/* Optional. The frame with which the few routines begin that are not entered by a call. */
	void (*helper_frame)(struct frame_layout *frame);
	/*
	 * Optional. Whether the function at @at is the one with which an unwinder leaves for a landing
	 * pad, having worked on the saved registers of its callers.
	 */
	bool (*installs_context)(const struct code_window *window, u32 at);
	/* Optional. Adds rules for where longjmp() is on the stack that it goes to. */
	void (*add_longjmps)(const struct code_window *window, u32 at, u32 end,
			     struct table_builder *builder);
	/* Optional. See unwind/erratum_veneer.h. */
	void (*inline_veneers)(struct code *code, struct code_window *window);
	bool (*is_veneer)(struct code *code, u64 address);
	/* Optional. See unwind/powerpc_bss_plt.h. */
	u64 (*find_got_blrl)(struct code *code);
};

extern const struct insn_set insn_set_arm, insn_set_arm64, insn_set_powerpc;

static inline void insn_decode(const struct insn_set *set, struct decoder *decoder, u32 at,
			       struct insn *insn)
{
	memset(insn, 0, offsetof(struct insn, target));
	insn->bytes = 4;
	set->decode(decoder, at, insn);
}

static inline bool insn_is_call(const struct insn *insn)
{
	return insn->control >= INSN_CALL && insn->control <= INSN_CALL_HELPER;
}

static inline u32 insn_written(const struct insn *insn)
{
	u32 written = insn->clobbers;

	for (const struct insn_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		if (op->kind < OP_STORE)
			written |= BIT(op->reg);
	return written;
}

/* The rest is for decoders. */

static inline void insn_emit(struct insn *insn, enum insn_op_kind kind, u32 reg, u32 source,
			     u32 number)
{
	insn->ops[insn->nr_ops++] = (struct insn_op){ kind, reg, source, number };
}

static inline u32 bit_field(u32 word, int low, int width)
{
	return word >> low & (BIT(width) - 1);
}

static inline u32 sign_extend(u32 value, int width)
{
	return (value ^ BIT(width - 1)) - BIT(width - 1);
}

#endif
