/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/rule.h: how to get from the registers at one address to those of its caller.
 *
 * Addresses are link-time ones. On 32-bit ARM, bit 0 of an address says that its code is Thumb.
 */
#ifndef UNWIND_RULE_H
#define UNWIND_RULE_H

#include "elf/code.h"

/* The registers that a walk keeps. */
enum unwind_register {
	UNWIND_SP,
	UNWIND_FP, /* x29; rbp; r7 on 32-bit ARM; on PowerPC, which needs none, r12 */
	UNWIND_FP2, /* r11 on 32-bit ARM; r0 on PowerPC */
	UNWIND_LR, /* holds a value only where the code was interrupted */
	UNWIND_REGISTERS
};

enum rule_kind {
	RULE_UNKNOWN, /* the stack is truncated here */
	RULE_OUTERMOST, /* there is no caller: a program's or a thread's entry */
	RULE_CALLED,
	RULE_SIGNAL, /* what comes next was interrupted, and did not call */
};

/* Where the caller's value of a register is. */
struct rule_slot {
	enum {
		SLOT_LOST,
		SLOT_SAME, /* still in the register; for the return address, in the link register */
		SLOT_SAVED, /* in the word at the CFA plus @offset */
		SLOT_IN_FP, /* these two hold a return address on its way to the stack */
		SLOT_IN_FP2,
	} place;
	int offset;
};

/*
 * The CFA is the caller's stack pointer, but for RULE_SIGNAL, where it only anchors the slots.
 * Rules are compared as bytes, so there is no padding.
 */
struct unwind_rule {
	enum rule_kind kind;
	enum unwind_register base;
	int cfa_offset; /* the CFA is @base plus this... */
	int cfa_is_saved; /* ...or the word at that address, as with PowerPC's back chain */
	struct rule_slot pc; /* the return address */
	struct rule_slot fp;
	struct rule_slot fp2;
	/* For RULE_SIGNAL alone. */
	struct rule_slot sp;
	struct rule_slot lr;
	struct rule_slot status; /* 32-bit ARM's CPSR, for its Thumb bit */
};

/* Both functions trust nothing in the binary, and do a bounded amount of work. */
struct unwind_arch {
	u16 machine;
	/*
	 * The rule for code that was interrupted before the instruction at @address or, with
	 * @is_return, for code whose callee will return there. It is never a guess.
	 */
	struct unwind_rule (*find_rule)(struct code *code, u64 address, bool is_return);
	/* Whether @address follows a call instruction, or is the trampoline that ends a signal. */
	bool (*is_return_address)(struct code *code, u64 address);
};

extern const struct unwind_arch unwind_arm, unwind_arm64, unwind_powerpc, unwind_x86_64;

#endif
