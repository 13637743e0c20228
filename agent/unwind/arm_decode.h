/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/arm_decode.h: what the decoders of ARM and Thumb instructions share.
 *
 * The register pc holds a value only on its way from a load to a return.
 */
#ifndef UNWIND_ARM_DECODE_H
#define UNWIND_ARM_DECODE_H

#include "unwind/insn.h"

enum {
	ARM_R7 = 7,
	ARM_R11 = 11,
	ARM_IP,
	ARM_SP,
	ARM_LR,
	ARM_PC,
};

#define ARM_ALWAYS 14U
#define THUMB_WIDE 0xe800 /* from here on, a first half has a second */
/* How far apart the scheduler may put the instructions that make up a switch. */
#define ARM_IDIOM_BYTES 24

/* @at has no INSN_THUMB. */
void decode_arm(struct decoder *decoder, u32 at, struct insn *insn);
void decode_thumb(struct decoder *decoder, u32 at, struct insn *insn);

static inline u32 arm_rotate(u32 value, u32 right)
{
	return value >> right | value << (-right & 31);
}

static inline u8 arm_condition(u32 code)
{
	return code < ARM_ALWAYS ? code + INSN_FIRST_CONDITION : 0;
}

static inline u32 arm_number(u32 word)
{
	return arm_rotate(word & 0xff, 2 * bit_field(word, 8, 4));
}

static inline u32 arm_branch_target(u32 at, u32 word)
{
	return at + 8 + sign_extend(word & 0xffffff, 24) * 4;
}

static inline u32 thumb_wide_at(const struct code_window *window, u32 at)
{
	return window_half(window, at) << 16 | window_half(window, at + 2);
}

static inline u32 thumb_twelve_bits(u32 word)
{
	return (word >> 15 & 0x800) | (word >> 4 & 0x700) | (word & 0xff);
}

static inline u32 thumb_conditional_offset(u32 word)
{
	u32 halves = bit_field(word, 26, 1) << 19 | bit_field(word, 11, 1) << 18 |
		     bit_field(word, 13, 1) << 17 | bit_field(word, 16, 6) << 11 | (word & 0x7ff);

	return sign_extend(halves, 20) * 2;
}

/* Of b.w, bl or blx. */
static inline u32 thumb_branch_offset(u32 word)
{
	u32 sign = bit_field(word, 26, 1), j1 = bit_field(word, 13, 1), j2 = bit_field(word, 11, 1);
	u32 halves = sign << 23 | (j1 ^ sign ^ 1) << 22 | (j2 ^ sign ^ 1) << 21 |
		     bit_field(word, 16, 10) << 11 | (word & 0x7ff);

	return sign_extend(halves, 24) * 2;
}

static inline void arm_note_comparison(struct decoder *decoder, u32 at, u32 reg, u32 number)
{
	decoder->compared_register = reg + 1;
	decoder->compared_with = number;
	decoder->compared_at = at;
}

static inline void arm_note_wide_number(struct decoder *decoder, u32 at, u32 reg, u32 number)
{
	decoder->wide_number_register = reg + 1;
	decoder->wide_number = number;
	decoder->wide_number_at = at;
}

static inline void arm_move_wide(struct decoder *decoder, u32 at, u32 reg, u32 number,
				 struct insn *insn)
{
	arm_note_wide_number(decoder, at, reg, number);
	insn_emit(insn, OP_ADD, reg, INSN_NONE, number);
}

static inline void arm_note_register_comparison(struct decoder *decoder, u32 at, u32 reg, u32 other)
{
	if (decoder->wide_number_register == other + 1 &&
	    at - decoder->wide_number_at <= ARM_IDIOM_BYTES)
		arm_note_comparison(decoder, at, reg, decoder->wide_number);
}

/* The switch at @at chooses by the register @index. */
void decode_arm_switch(const struct decoder *decoder, u32 at, u32 index, enum switch_kind kind,
		       u32 id_table_at, struct insn *insn);

/* One load or store of up to two words. */
struct arm_transfer {
	bool is_load;
	bool is_indexed; /* the offset applies before the access */
	bool writes_back;
	bool has_register_offset;
	u8 bytes;
	u8 reg, reg2, base; /* @reg2 is for 8 bytes */
	u32 offset;
};

/* @pc is the position that a literal's offset counts from. */
void decode_arm_transfer(const struct decoder *decoder, u32 pc, const struct arm_transfer *transfer,
			 struct insn *insn);
/* These take the ARM encoding, which Thumb repeats in its low 28 bits. */
void decode_arm_multiple(u32 word, struct insn *insn);
void decode_arm_coprocessor(u32 pc, u32 word, struct insn *insn);
void decode_arm_vector_transfer(u32 word, struct insn *insn);

static inline void decode_arm_exchange(u32 reg, struct insn *insn)
{
	insn->control = reg == ARM_LR ? INSN_RETURN : INSN_JUMP;
	insn->via = reg;
}

#endif
