/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/flow.h: derives unwind rules from instructions, by running them on symbolic values.
 *
 * It needs no symbols and no tables, and serves any machine with a link register. A decoder says
 * what each instruction does; it may say of any result that it is unknown, but must leave out no
 * write to a register. Numbers are kept modulo 2^32, which is enough for offsets in a frame.
 */
#ifndef UNWIND_FLOW_H
#define UNWIND_FLOW_H

#include "unwind/rule.h"

#define FLOW_REGISTERS 36
#define FLOW_NONE 0xff /* reads as 0 for a source or a base, and is unknown when stored */
#define FLOW_MAX_OPS 20
#define FLOW_BIT(reg) (1ULL << (reg))

enum flow_op_kind {
	FLOW_ADD, /* reg = source + number: also a move, or a constant */
	FLOW_ADD_REGISTER, /* reg = source + the register @number */
	FLOW_SUB_REGISTER, /* reg = source - the register @number */
	FLOW_AND, /* reg = source & number */
	FLOW_OR, /* reg = source | number */
	FLOW_LOAD, /* reg = the word at source + number */
	FLOW_STORE, /* the word at source + number = reg; narrower stores may be left out */
};

struct flow_op {
	u8 kind;
	u8 reg;
	u8 source;
	u32 number;
};

enum flow_control {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_BRANCH, /* to @target */
	FLOW_SWITCH, /* to each address that switch_case() gives */
	FLOW_RETURN, /* to the register @via; the path ends unproven if that is no return address */
	FLOW_JUMP, /* the same, but it is then probably a tail call: see flow_result */
	FLOW_TAIL_CALL, /* certainly leaves for another function, as a PLT stub does */
	FLOW_STOP, /* a trap, a jump to who knows where, or no instruction */
};

/* For a condition that is related to no other. */
#define FLOW_SOMETIMES 1

/* The operations happen in order, then the clobbers, then the transfer of control. */
struct flow_insn {
	enum flow_control control;
	u8 bytes;
	u8 via;
	/*
	 * 0 for always, or FLOW_SOMETIMES. From 2 on, n and n ^ 1 are opposites, which keep their
	 * truth through a run of conditional instructions.
	 */
	u8 condition;
	u8 mode; /* the decoder's own: 0 after a branch, else what the instruction before left */
	u8 nr_ops;
	u64 target;
	u64 clobbers; /* FLOW_BIT()s */
	struct flow_op ops[FLOW_MAX_OPS];
};

static inline void flow_emit(struct flow_insn *insn, enum flow_op_kind kind, unsigned int reg,
			     unsigned int source, u32 number)
{
	insn->ops[insn->nr_ops++] = (struct flow_op){ kind, reg, source, number };
}

struct flow_machine {
	u8 nr_registers;
	u8 sp, lr, fp, fp2; /* the last two may be FLOW_NONE */
	u64 call_clobbers; /* besides lr */
	u64 carriers; /* registers that a prologue copies lr to, on its way to the stack */
	int pc_offset_min, pc_offset_max; /* where a saved return address can be, from the CFA */

	/* Fills in @insn, which comes as an unconditional FLOW_NEXT that does nothing. */
	void (*decode)(void *decoder, u64 address, struct flow_insn *insn);
	/* Optional. Case number @index of the FLOW_SWITCH at @address; false after the last. */
	bool (*switch_case)(void *decoder, u64 address, u32 index, u64 *target);
	/* Optional. Whether what follows a call is no code, so that the callee does not return. */
	bool (*is_data)(void *decoder, u64 address);
};

struct flow_query {
	const struct flow_machine *machine;
	void *decoder;
	u64 address;
	u8 mode;
	bool is_return;
	bool prefers_fp2; /* a function here that needs a frame pointer takes fp2, and not fp */
};

struct flow_result {
	/*
	 * A path through a FLOW_JUMP gives the rule only when no other does, and nothing suggests
	 * that the function still has a frame at the jump.
	 */
	struct unwind_rule rule;
	/* The rest is for when there is no rule. */
	bool lr_is_spent; /* a call overwrites lr unsaved, so the prologue lies behind */
	bool is_in_body; /* a call or a switch comes with lr unsaved, and sp, fp and fp2 unmoved */
};

/* Follows the code from the address until it returns. */
struct flow_result flow_to_return(const struct flow_query *query);

/*
 * For code that never returns: follows it from @entry, where sp is the CFA and lr the return
 * address, to the address. Past a call that never returns lies another function, so paths go
 * through calls only with @past_calls. That is safe if lr is spent at the address.
 */
struct unwind_rule flow_from_entry(const struct flow_query *query, u64 entry, bool past_calls);

#endif
