/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/arm_text.h: fetches 32-bit ARM instructions, and tells them from the data among them. */
#ifndef UNWIND_ARM_TEXT_H
#define UNWIND_ARM_TEXT_H

#include "elf/code.h"

#define ARM_THUMB 1U /* in an address */
/* What a failed fetch gives: both are undefined instructions. */
#define ARM_NO_WORD 0xe7f000f0U
#define THUMB_NO_HALF 0xde00U

#define ARM_LITERAL_WINDOW 32768U

/* One executable segment, for the length of one lookup. */
struct arm_text {
	struct code *code;
	bool big_endian; /* of instructions, which differ from data under BE8 */
	u32 start, end;
	u32 cache_address, cache_bytes;
	u8 cache[128];
	/* A bit for each word that code loads. It is complete between these two addresses. */
	u32 scan_origin, scan_end;
	u8 literals[ARM_LITERAL_WINDOW / 32];
};

/* Fails if @address is not executable. */
bool arm_text_open(struct arm_text *text, struct code *code, u64 address);

/* These ignore the Thumb bit. */
u32 arm_text_word(struct arm_text *text, u32 address);
u32 arm_text_half(struct arm_text *text, u32 address);

static inline bool thumb_is_wide(u32 first_half)
{
	return first_half >= 0xe800;
}

/* The instruction at @address. A wide Thumb one has its first half on top. */
u32 arm_text_insn(struct arm_text *text, u32 address);
/* The address of the instruction before. It can be wrong where data lies just ahead of that. */
u32 arm_text_previous(struct arm_text *text, u32 address);

/* Whether the code before @address loads the word that holds it. */
bool arm_text_is_literal(struct arm_text *text, u32 address);
/* Whether a pool of literals, or the padding before one, begins at @address. */
bool arm_text_is_pool(struct arm_text *text, u32 address);

#endif
