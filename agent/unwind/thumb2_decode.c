// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm_decode.h"

#define ARM_PUSH 0x092d0000U
#define ARM_POP 0x08bd0000U
#define ARM_STORE_MULTIPLE 0x08a00000U
#define NARROW_BRANCH_REACH 2000

enum {
	ALU_ORR = 2,
	ALU_ORN,
	ALU_ADD = 8,
	ALU_SUB = 13
};

static void clobber(u32 reg, struct insn *insn)
{
	insn->clobbers |= BIT(reg);
}

static void branch(u32 at, u32 offset, struct insn *insn)
{
	insn->control = INSN_BRANCH;
	insn->target = (at + 4 + offset) | INSN_THUMB;
}

static u32 literal_base(u32 at)
{
	return (at + 4) & ~3U;
}

/* Only a branch on "higher", or its like, makes the last comparison the bound of a table. */
static void forget_unless_bound(struct decoder *decoder, u32 at)
{
	if (at - decoder->compared_at > ARM_IDIOM_BYTES)
		return;
	for (u32 next = decoder->compared_at; next < at; next += 2) {
		u32 half = window_half(decoder->window, next), code = ARM_ALWAYS;

		if (half >> 12 == 0xd)
			code = bit_field(half, 8, 4);
		else if (half >> 8 == 0xbf)
			code = bit_field(half, 4, 4);
		else if (half >> 11 == 0x1e)
			code = bit_field(half, 6, 4);
		if (code / 2 == 1 || code / 2 == 4) /* cs, cc; hi, ls */
			return;
	}
	decoder->compared_register = 0;
}

static void exchange(const struct decoder *decoder, u32 at, u32 reg, struct insn *insn)
{
	u32 add = 0x4400 | (reg & 8) << 4 | (reg & 7),
	    load = thumb_wide_at(decoder->window, at - 6);

	decode_arm_exchange(reg, insn);
	/* ldr.w Rm, [Rn, Ri, lsl #2]; add Rn, Rm; bx Rn */
	if ((window_half(decoder->window, at - 2) & ~0x78U) == add &&
	    (load & 0xffff0ff0) == (0xf8500020 | reg << 16))
		decode_arm_switch(decoder, at, load & 0xf, SWITCH_OFFSETS, literal_base(at), insn);
	/* A computed goto sets the Thumb bit first, and may do so in lr. */
	else if ((thumb_wide_at(decoder->window, at - 4) & 0xfff0ffff) == (0xf0400001 | reg << 8))
		insn->control = INSN_JUMP;
}

static void high_registers(struct decoder *decoder, u32 at, u32 half, struct insn *insn)
{
	u32 rd = (half >> 4 & 8) | (half & 7), rm = bit_field(half, 3, 4);

	switch (bit_field(half, 8, 2)) {
	case 0:
		if (rd == ARM_PC) {
			insn->control = INSN_JUMP;
			insn->via = INSN_NONE;
		} else if (rm == ARM_PC) {
			clobber(rd, insn);
		} else {
			insn_emit(insn, OP_ADD_REGISTER, rd, rd, rm);
		}
		break;
	case 1:
		arm_note_register_comparison(decoder, at, rd, rm);
		break;
	case 2:
		if (rd == ARM_PC)
			decode_arm_exchange(rm, insn);
		else
			insn_emit(insn, OP_ADD, rd, rm, 0);
		break;
	default:
		if (half & 7) {
			insn->control = INSN_INVALID;
		} else if (half & BIT(7)) {
			insn->control = INSN_CALL_REGISTER;
		} else if (rm == ARM_PC) { /* on in ARM code, past two bytes that are never run */
			insn->control = INSN_BRANCH;
			insn->target = literal_base(at);
			insn_emit(insn, OP_READ, 2, INSN_NONE, at + 2);
		} else {
			exchange(decoder, at, rm, insn);
		}
	}
}

static void miscellaneous(struct decoder *decoder, u32 at, u32 half, struct insn *insn)
{
	u32 list = half & 0xff, bytes = (half & 0x7f) * 4;

	switch (bit_field(half, 8, 4)) {
	case 0:
		insn_emit(insn, OP_ADD, ARM_SP, ARM_SP, half & BIT(7) ? -bytes : bytes);
		break;
	case 1:
	case 3:
	case 9:
	case 11: /* cbz, cbnz */
		insn->condition = INSN_SOMETIMES;
		branch(at, (half >> 3 & 0x40) | (half >> 2 & 0x3e), insn);
		break;
	case 2:
	case 10: /* extensions, reversals */
		clobber(half & 7, insn);
		break;
	case 4:
	case 5:
		decode_arm_multiple(ARM_PUSH | list | (half & BIT(8) ? BIT(ARM_LR) : 0), insn);
		break;
	case 12:
	case 13:
		decode_arm_multiple(ARM_POP | list | (half & BIT(8) ? BIT(ARM_PC) : 0), insn);
		break;
	case 14: /* bkpt */
		insn->control = INSN_TRAP;
		break;
	case 15: /* it, hints */
		if (half & 0xf)
			decoder->it_state = list;
		break;
	default:
		insn->control = INSN_INVALID;
	}
}

static void conditional_branch(u32 at, u32 half, struct insn *insn)
{
	if (half >> 8 == 0xdf) {
		insn->control = INSN_SYSTEM_CALL;
	} else if (half >> 8 == 0xde) {
		insn->control = INSN_TRAP;
	} else {
		insn->condition = arm_condition(bit_field(half, 8, 4));
		branch(at, sign_extend(half & 0xff, 8) * 2, insn);
	}
}

static void narrow(struct decoder *decoder, u32 at, u32 half, struct insn *insn)
{
	u32 rd = half & 7, rn = bit_field(half, 3, 3), rm = bit_field(half, 6, 3);
	u32 upper = bit_field(half, 8, 3), byte = half & 0xff, op = bit_field(half, 6, 4);
	enum insn_op_kind access = half & BIT(11) ? OP_LOAD : OP_STORE;

	switch (half >> 11) {
	case 0: /* lsls, which by 0 is a move; zeros are data */
		if (bit_field(half, 6, 5))
			clobber(rd, insn);
		else if (half)
			insn_emit(insn, OP_ADD, rd, rn, 0);
		else
			insn->control = INSN_INVALID;
		break;
	case 3:
		if (half & BIT(10))
			insn_emit(insn, OP_ADD, rd, rn, half & BIT(9) ? -rm : rm);
		else
			insn_emit(insn, half & BIT(9) ? OP_SUB_REGISTER : OP_ADD_REGISTER, rd, rn,
				  rm);
		break;
	case 4:
		insn_emit(insn, OP_ADD, upper, INSN_NONE, byte);
		break;
	case 5:
		arm_note_comparison(decoder, at, upper, byte);
		break;
	case 6:
	case 7:
		insn_emit(insn, OP_ADD, upper, upper, half & BIT(11) ? -byte : byte);
		break;
	case 8:
		if (half & BIT(10))
			high_registers(decoder, at, half, insn);
		else if (op == 10)
			arm_note_register_comparison(decoder, at, rd, rn);
		else if (op != 8 && op != 11) /* tst, cmn */
			clobber(rd, insn);
		break;
	case 9:
		at = literal_base(at) + byte * 4;
		insn_emit(insn, OP_READ, 4, INSN_NONE, at);
		insn_emit(insn, OP_ADD, upper, INSN_NONE, window_data(decoder->window, at, 4));
		break;
	case 10: /* three stores with a register offset, and ldrsb */
		if (bit_field(half, 9, 2) == 3)
			clobber(rd, insn);
		break;
	case 12:
	case 13:
		insn_emit(insn, access, rd, rn, bit_field(half, 6, 5) * 4);
		break;
	case 14:
	case 16: /* strb, strh */
		break;
	case 18:
	case 19:
		insn_emit(insn, access, upper, ARM_SP, byte * 4);
		break;
	case 20: /* adr */
		insn_emit(insn, OP_POSITION, upper, INSN_NONE, literal_base(at) + byte * 4);
		break;
	case 21:
		insn_emit(insn, OP_ADD, upper, ARM_SP, byte * 4);
		break;
	case 22:
	case 23:
		miscellaneous(decoder, at, half, insn);
		break;
	case 24:
	case 25:
		decode_arm_multiple(ARM_STORE_MULTIPLE | (half & BIT(11)) << 9 | upper << 16 | byte,
				    insn);
		break;
	case 26:
	case 27:
		conditional_branch(at, half, insn);
		break;
	case 28:
		branch(at, sign_extend(half & 0x7ff, 11) * 2, insn);
		break;
	default: /* shifts and the other loads */
		clobber(rd, insn);
	}
}

static void pair_or_exclusive(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	u32 bytes = (word & 0xff) * 4, op = bit_field(word, 4, 4);
	struct arm_transfer transfer = {
		.is_load = word & BIT(20),
		.is_indexed = word & BIT(24),
		.writes_back = word & BIT(21),
		.bytes = 8,
		.reg = bit_field(word, 12, 4),
		.reg2 = bit_field(word, 8, 4),
		.base = bit_field(word, 16, 4),
		.offset = word & BIT(23) ? bytes : -bytes,
	};

	if (transfer.is_indexed || transfer.writes_back) {
		decode_arm_transfer(decoder, literal_base(at), &transfer, insn);
	} else if (!(word & BIT(23))) { /* ldrex, strex */
		clobber(transfer.is_load ? transfer.reg : transfer.reg2, insn);
	} else if (transfer.is_load && op < 2) { /* tbb, tbh */
		insn->control = INSN_JUMP;
		insn->via = INSN_NONE;
		forget_unless_bound(decoder, at);
		if (transfer.base == ARM_PC)
			decode_arm_switch(decoder, at, word & 0xf,
					  op ? SWITCH_HALVES : SWITCH_BYTES, at + 4, insn);
	} else { /* pc stands for no register */
		insn->clobbers = transfer.is_load ? BIT(transfer.reg) | BIT(transfer.reg2) :
						    BIT(word & 0xf);
		insn->clobbers &= ~BIT(ARM_PC);
	}
}

static void single(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	struct arm_transfer transfer = {
		.is_load = word & BIT(20),
		.is_indexed = true,
		.bytes = BIT(bit_field(word, 21, 2)),
		.reg = bit_field(word, 12, 4),
		.base = bit_field(word, 16, 4),
		.offset = word & BIT(23) ? word & 0xfff : -(word & 0xfff),
	};

	if (transfer.bytes == 8) {
		insn->control = INSN_INVALID;
		return;
	}
	if ((word & 0xfff0fff0) == 0xf850f020 && transfer.base != ARM_PC) {
		/* ldr pc, [Rn, Rm, lsl #2] */
		decode_arm_switch(decoder, at, word & 0xf, SWITCH_ADDRESSES, literal_base(at + 2),
				  insn);
		return;
	}
	if (!(word & BIT(23)) && transfer.base != ARM_PC) {
		transfer.has_register_offset = !(word & BIT(11));
		transfer.is_indexed = word & BIT(10);
		transfer.writes_back = word & BIT(8);
		transfer.offset = word & BIT(9) ? word & 0xff : -(word & 0xff);
	}
	decode_arm_transfer(decoder, literal_base(at), &transfer, insn);
}

static void shifted_register(u32 word, struct insn *insn)
{
	u32 op = bit_field(word, 21, 4), rn = bit_field(word, 16, 4), rd = bit_field(word, 8, 4);
	bool is_plain = !(word & 0x70f0);

	if (rd == ARM_PC && word & BIT(20)) /* a comparison */
		return;
	if (is_plain && op == ALU_ORR && rn == ARM_PC)
		insn_emit(insn, OP_ADD, rd, word & 0xf, 0);
	else if (is_plain && (op == ALU_ADD || op == ALU_SUB))
		insn_emit(insn, op == ALU_ADD ? OP_ADD_REGISTER : OP_SUB_REGISTER, rd, rn,
			  word & 0xf);
	else
		clobber(rd, insn);
}

static void modified_number(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	static const u32 patterns[] = { 1, 0x00010001, 0x01000100, 0x01010101 };
	u32 op = bit_field(word, 21, 4), rn = bit_field(word, 16, 4), rd = bit_field(word, 8, 4);
	u32 code = thumb_twelve_bits(word);
	u32 number = code < 0x400 ? (code & 0xff) * patterns[code >> 8] :
				    arm_rotate(0x80 | (code & 0x7f), code >> 7);

	if (rd == ARM_PC && word & BIT(20)) {
		if (op == ALU_SUB)
			arm_note_comparison(decoder, at, rn, number);
	} else if (op == ALU_ADD || op == ALU_SUB) {
		insn_emit(insn, OP_ADD, rd, rn, op == ALU_ADD ? number : -number);
	} else if (rn == ARM_PC && (op == ALU_ORR || op == ALU_ORN)) {
		insn_emit(insn, OP_ADD, rd, INSN_NONE, op == ALU_ORR ? number : ~number);
	} else {
		clobber(rd, insn);
	}
}

static void plain_number(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	u32 rn = bit_field(word, 16, 4), rd = bit_field(word, 8, 4),
	    number = thumb_twelve_bits(word);
	u32 op = bit_field(word, 20, 5);

	switch (op) {
	case 0:
	case 10:
		number = op ? -number : number;
		if (rn == ARM_PC)
			insn_emit(insn, OP_POSITION, rd, INSN_NONE, literal_base(at) + number);
		else
			insn_emit(insn, OP_ADD, rd, rn, number);
		break;
	case 4:
		arm_move_wide(decoder, at, rd, rn << 12 | number, insn);
		break;
	case 12:
		insn_emit(insn, OP_SET_TOP, rd, rd, rn << 12 | number);
		break;
	default:
		clobber(rd, insn);
	}
}

static void long_branch(u32 at, u32 word, struct insn *insn)
{
	u32 offset = thumb_branch_offset(word);

	branch(at, offset, insn);
	insn->is_far = offset + NARROW_BRANCH_REACH < 2 * NARROW_BRANCH_REACH;
	if (!(word & BIT(14)))
		return;
	insn->control = word & BIT(12) || !(word & 1) ? INSN_CALL : INSN_INVALID;
	if (!(word & BIT(12)))
		insn->target = literal_base(at) + offset;
}

/* Thumb-1 has libgcc's __gnu_thumb1_case_*() go by the table that follows their call. */
static void call_of_switch_helper(struct decoder *decoder, u32 at, struct insn *insn)
{
	static const struct {
		u16 halves[6];
		enum switch_kind kind;
	} helpers[] = {
		{ { 0xb402, 0x4671, 0x0849, 0x0049, 0x5c09, 0x0049 }, SWITCH_BYTES },
		{ { 0xb402, 0x4671, 0x0849, 0x0049, 0x5609, 0x0049 }, SWITCH_SIGNED_BYTES },
		{ { 0xb403, 0x4671, 0x0849, 0x0040, 0x0049, 0x5a09 }, SWITCH_HALVES },
		{ { 0xb403, 0x4671, 0x0849, 0x0040, 0x0049, 0x5e09 }, SWITCH_SIGNED_HALVES },
		{ { 0xb403, 0x4671, 0x3102, 0x0889, 0x0080, 0x0089 }, SWITCH_THUMB_OFFSETS },
	};
	u32 start = insn->target - INSN_THUMB;
	u16 halves[ARRAY_SIZE(helpers[0].halves)];

	if (window_half(decoder->window, start + 2) != helpers[0].halves[1])
		return;
	for (u32 i = 0; i < ARRAY_SIZE(halves); i++)
		halves[i] = window_half(decoder->window, start + 2 * i);
	array_for_each(helper, helpers) {
		if (memcmp(halves, helper->halves, sizeof(halves)) != 0)
			continue;
		forget_unless_bound(decoder, at);
		/* The index is moved to r0, before or after it is compared. */
		decode_arm_switch(
			decoder, at,
			decoder->compared_register ? decoder->compared_register - 1 : 0,
			helper->kind,
			helper->kind == SWITCH_THUMB_OFFSETS ? literal_base(at + 2) : at + 4, insn);
		insn->is_by_helper = true;
		clobber(ARM_LR, insn);
	}
}

static void control(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	u32 op = bit_field(word, 20, 7);

	if (word & (BIT(14) | BIT(12))) {
		long_branch(at, word, insn);
		if (insn->control == INSN_CALL && insn->target & INSN_THUMB)
			call_of_switch_helper(decoder, at, insn);
	} else if (bit_field(word, 22, 4) < ARM_ALWAYS) {
		insn->condition = arm_condition(bit_field(word, 22, 4));
		branch(at, thumb_conditional_offset(word), insn);
	} else if (op == 0x3e) { /* mrs */
		clobber(bit_field(word, 8, 4), insn);
	} else if (op > 0x3b) { /* below lie msr, hints and barriers */
		insn->control = op == 0x7f && word & BIT(13) ? INSN_TRAP : INSN_INVALID;
	}
}

static void wide(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	u32 top = word >> 24;

	if ((top & 0xef) == 0xef) /* vector arithmetic */
		return;
	if ((top & 0xec) == 0xec) {
		decode_arm_coprocessor(literal_base(at), word, insn);
	} else if (top < 0xea) {
		if (word & BIT(22))
			pair_or_exclusive(decoder, at, word, insn);
		else
			decode_arm_multiple(word, insn);
	} else if (top < 0xec) {
		shifted_register(word, insn);
	} else if (top < 0xf8) {
		if (word & BIT(15))
			control(decoder, at, word, insn);
		else if (word & BIT(25))
			plain_number(decoder, at, word, insn);
		else
			modified_number(decoder, at, word, insn);
	} else if (top == 0xf9 && !(word & BIT(20))) {
		decode_arm_vector_transfer(word, insn);
	} else if (top < 0xfa) {
		single(decoder, at, word, insn);
	} else {
		clobber(bit_field(word, 8, 4), insn);
		/* Long multiplies have a second result, where divisions have pc. */
		if (top == 0xfb && word & BIT(23) && bit_field(word, 12, 4) != ARM_PC)
			clobber(bit_field(word, 12, 4), insn);
	}
	if (insn->clobbers & BIT(ARM_PC))
		insn->control = INSN_INVALID;
}

void decode_thumb(struct decoder *decoder, u32 at, struct insn *insn)
{
	u32 half = window_half(decoder->window, at), it = decoder->it_state;

	if (it) {
		insn->condition = arm_condition(it >> 4);
		decoder->it_state = it & 7 ? (it & 0xe0) | (it << 1 & 0x1f) : 0;
	}
	if (half >= THUMB_WIDE) {
		wide(decoder, at, half << 16 | window_half(decoder->window, at + 2), insn);
	} else {
		insn->bytes = 2;
		narrow(decoder, at, half, insn);
	}
}
