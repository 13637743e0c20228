/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/arm_insn.h: what ARM and Thumb instructions do, for unwind/flow.h.
 *
 * The register pc holds a value only on its way from a load to a return.
 */
#ifndef UNWIND_ARM_INSN_H
#define UNWIND_ARM_INSN_H

#include "unwind/arm_text.h"
#include "unwind/flow.h"

enum {
	ARM_R7 = 7,
	ARM_R11 = 11,
	ARM_IP,
	ARM_SP,
	ARM_LR,
	ARM_PC,
	ARM_REGISTERS
};

#define ARM_ALWAYS 14U

void arm_decode(struct arm_text *text, u32 address, struct flow_insn *insn);
bool arm_switch_case(struct arm_text *text, u32 address, u32 index, u64 *target);

/* Its mode is the architecture's ITSTATE. */
void thumb_decode(struct arm_text *text, u32 address, struct flow_insn *insn);
bool thumb_switch_case(struct arm_text *text, u32 address, u32 index, u64 *target);
u8 thumb_mode_at(struct arm_text *text, u32 address);

/* The rest is what the two encodings share. */

static inline u32 arm_field(u32 word, int low, int width)
{
	return word >> low & ((1U << width) - 1);
}

static inline u32 arm_signed(u32 value, int width)
{
	return (value ^ 1U << (width - 1)) - (1U << (width - 1));
}

static inline u32 arm_rotate(u32 value, u32 right)
{
	return value >> right | value << (-right & 31);
}

static inline u8 arm_condition(u32 code)
{
	return code < ARM_ALWAYS ? code + 2 : 0;
}

/* One load or store of up to two words. */
struct arm_transfer {
	bool is_load;
	bool is_narrow;
	bool is_indexed; /* the offset applies before the access */
	bool writes_back;
	bool has_register_offset;
	u8 reg, reg2, base; /* @reg2 is FLOW_NONE but for a pair */
	u32 offset;
};

/* @pc is what a literal's offset counts from. */
void arm_transfer(struct arm_text *text, u32 pc, const struct arm_transfer *transfer,
		  struct flow_insn *insn);
/* These take the ARM encoding, which Thumb repeats in its low 28 bits. */
void arm_multiple(u32 word, struct flow_insn *insn);
void arm_coprocessor(u32 word, struct flow_insn *insn);
void arm_vector_transfer(u32 word, struct flow_insn *insn);

void arm_move_top(unsigned int reg, u32 half, struct flow_insn *insn);
void arm_exchange(unsigned int reg, struct flow_insn *insn);

#endif
