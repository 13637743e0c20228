// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm_insn.h"

#define BIT(n) (1U << (n))
#define ARM_PUSH 0x092d0000U
#define ARM_POP 0x08bd0000U
#define ARM_STORE_MULTIPLE 0x08a00000U
#define MAX_DISPATCH 6 /* instructions that prepare a computed jump */
#define MAX_BLOCK 4

enum {
	OP_ORR = 2,
	OP_ORN,
	OP_ADD = 8,
	OP_SUB = 13
};

static void clobber(u32 reg, struct flow_insn *insn)
{
	insn->clobbers |= FLOW_BIT(reg);
}

static void branch(u32 address, u32 offset, struct flow_insn *insn)
{
	insn->control = FLOW_BRANCH;
	insn->target = address + 4 + offset;
}

static u32 literal_base(u32 address)
{
	return (address + 4) & ~3U;
}

/* Before the bx stand adr, ldr.w and add, and after it offsets from the table to each case. */
static bool has_word_table(struct arm_text *text, u32 address)
{
	return (arm_text_insn(text, address - 6) & 0xfff00ff0) == 0xf8500020 &&
	       (arm_text_half(text, address - 8) >> 11 == 0x14 ||
		(arm_text_half(text, address - 10) & ~0x400U) == 0xf20f);
}

/* A jump within a function has just made its target, which a tail call seldom has. */
static void exchange(struct arm_text *text, u32 address, u32 reg, struct flow_insn *insn)
{
	u32 add = 0x4400 | (reg & 8) << 4 | (reg & 7), at = address;

	arm_exchange(reg, insn);
	for (int i = 0; i < MAX_DISPATCH && insn->control == FLOW_JUMP; i++) {
		u32 before;

		at = arm_text_previous(text, at);
		before = arm_text_insn(text, at);
		if ((before & 0xfff0ffff) == (0xf0400001 | reg << 8)) /* orr with the Thumb bit */
			insn->control = FLOW_SWITCH;
		else if (!i && (before & ~0x78U) == add && before != (add | ARM_PC << 3))
			insn->control = has_word_table(text, address) ? FLOW_SWITCH : FLOW_RETURN;
	}
}

/* libgcc's division takes the address of an unrolled loop, and jumps some way into it. */
static void move_to_pc(struct arm_text *text, u32 address, struct flow_insn *insn)
{
	insn->control = FLOW_RETURN;
	for (int i = 0; i < 3 && insn->via != ARM_LR; i++) {
		u32 before;

		address = arm_text_previous(text, address);
		before = arm_text_insn(text, address);
		if (before >> 11 == 0x14) { /* adr */
			branch(address & ~2U, (before & 0xff) * 4, insn);
			return;
		}
		if (before >> 20 != 0xeb0 && before >> 16 != 0xf04f) /* add.w, mov.w */
			return;
	}
}

static void high_registers(struct arm_text *text, u32 address, u32 half, struct flow_insn *insn)
{
	u32 rd = (half >> 4 & 8) | (half & 7), rm = arm_field(half, 3, 4);

	switch (arm_field(half, 8, 2)) {
	case 0:
		if (rd == ARM_PC)
			insn->control = FLOW_STOP;
		else
			flow_emit(insn, FLOW_ADD_REGISTER, rd, rd, rm);
		break;
	case 1: /* cmp */
		break;
	case 2:
		insn->via = rm;
		if (rd == ARM_PC)
			move_to_pc(text, address, insn);
		else
			flow_emit(insn, FLOW_ADD, rd, rm, 0);
		break;
	default:
		if (half & 7)
			insn->control = FLOW_STOP;
		else if (half & BIT(7))
			insn->control = FLOW_CALL;
		else if (rm == ARM_PC) /* on in ARM code */
			branch(address & ~3U, 0, insn);
		else
			exchange(text, address, rm, insn);
	}
}

static void miscellaneous(u32 address, u32 half, struct flow_insn *insn)
{
	u32 list = half & 0xff, bytes = (half & 0x7f) * 4;

	switch (arm_field(half, 8, 4)) {
	case 0:
		flow_emit(insn, FLOW_ADD, ARM_SP, ARM_SP, half & BIT(7) ? -bytes : bytes);
		break;
	case 1:
	case 3:
	case 9:
	case 11: /* cbz, cbnz */
		insn->condition = FLOW_SOMETIMES;
		branch(address, (half >> 3 & 0x40) | (half >> 2 & 0x3e), insn);
		break;
	case 2:
	case 10: /* extensions, reversals */
		clobber(half & 7, insn);
		break;
	case 4:
	case 5:
		arm_multiple(ARM_PUSH | list | (half & BIT(8) ? BIT(ARM_LR) : 0), insn);
		break;
	case 12:
	case 13:
		arm_multiple(ARM_POP | list | (half & BIT(8) ? BIT(ARM_PC) : 0), insn);
		break;
	case 15: /* it, hints */
		if (half & 0xf)
			insn->mode = list;
		break;
	default:
		insn->control = FLOW_STOP;
	}
}

static void narrow(struct arm_text *text, u32 address, u32 half, struct flow_insn *insn)
{
	u32 rd = half & 7, rn = arm_field(half, 3, 3), rm = arm_field(half, 6, 3);
	u32 upper = arm_field(half, 8, 3), byte = half & 0xff, op = arm_field(half, 6, 4);
	enum flow_op_kind access = half & BIT(11) ? FLOW_LOAD : FLOW_STORE;
	u64 literal;

	switch (half >> 11) {
	case 0: /* lsls, which by 0 is a move */
		if (arm_field(half, 6, 5))
			clobber(rd, insn);
		else
			flow_emit(insn, FLOW_ADD, rd, rn, 0);
		break;
	case 3:
		if (half & BIT(10))
			flow_emit(insn, FLOW_ADD, rd, rn, half & BIT(9) ? -rm : rm);
		else
			flow_emit(insn, half & BIT(9) ? FLOW_SUB_REGISTER : FLOW_ADD_REGISTER, rd,
				  rn, rm);
		break;
	case 4:
		flow_emit(insn, FLOW_ADD, upper, FLOW_NONE, byte);
		break;
	case 6:
	case 7:
		flow_emit(insn, FLOW_ADD, upper, upper, half & BIT(11) ? -byte : byte);
		break;
	case 8:
		if (half & BIT(10))
			high_registers(text, address, half, insn);
		else if (op != 8 && op != 10 && op != 11) /* tst, cmp, cmn */
			clobber(rd, insn);
		break;
	case 9:
		if (code_number(text->code, literal_base(address) + byte * 4, 4, &literal))
			flow_emit(insn, FLOW_ADD, upper, FLOW_NONE, literal);
		else
			insn->control = FLOW_STOP;
		break;
	case 10: /* three stores with a register offset, and ldrsb */
		if (arm_field(half, 9, 2) == 3)
			clobber(rd, insn);
		break;
	case 12:
	case 13:
		flow_emit(insn, access, rd, rn, arm_field(half, 6, 5) * 4);
		break;
	case 5:
	case 14:
	case 16: /* cmp, strb, strh */
		break;
	case 18:
	case 19:
		flow_emit(insn, access, upper, ARM_SP, byte * 4);
		break;
	case 20: /* adr */
		clobber(upper, insn);
		break;
	case 21:
		flow_emit(insn, FLOW_ADD, upper, ARM_SP, byte * 4);
		break;
	case 22:
	case 23:
		miscellaneous(address, half, insn);
		break;
	case 24:
	case 25:
		arm_multiple(ARM_STORE_MULTIPLE | (half & BIT(11)) << 9 | upper << 16 | byte, insn);
		break;
	case 26:
	case 27:
		if (half >> 8 == 0xdf) { /* svc */
			clobber(0, insn);
		} else if (half >> 8 == 0xde) {
			insn->control = FLOW_STOP;
		} else {
			insn->condition = arm_condition(arm_field(half, 8, 4));
			branch(address, arm_signed(byte, 8) * 2, insn);
		}
		break;
	case 28:
		branch(address, arm_signed(half & 0x7ff, 11) * 2, insn);
		break;
	default: /* shifts and the other loads */
		clobber(rd, insn);
	}
}

static void pair_or_exclusive(struct arm_text *text, u32 address, u32 word, struct flow_insn *insn)
{
	u32 bytes = (word & 0xff) * 4, op = arm_field(word, 4, 4);
	struct arm_transfer transfer = {
		.is_load = word & BIT(20),
		.is_indexed = word & BIT(24),
		.writes_back = word & BIT(21),
		.reg = arm_field(word, 12, 4),
		.reg2 = arm_field(word, 8, 4),
		.base = arm_field(word, 16, 4),
		.offset = word & BIT(23) ? bytes : -bytes,
	};

	if (transfer.is_indexed || transfer.writes_back) {
		arm_transfer(text, literal_base(address), &transfer, insn);
	} else if (!(word & BIT(23))) { /* ldrex, strex */
		clobber(transfer.is_load ? transfer.reg : transfer.reg2, insn);
	} else if (transfer.is_load && op < 2) { /* tbb, tbh */
		insn->control = transfer.base == ARM_PC ? FLOW_SWITCH : FLOW_STOP;
	} else { /* pc stands for no register */
		insn->clobbers = transfer.is_load ?
					 FLOW_BIT(transfer.reg) | FLOW_BIT(transfer.reg2) :
					 FLOW_BIT(word & 0xf);
		insn->clobbers &= ~FLOW_BIT(ARM_PC);
	}
}

static void single(struct arm_text *text, u32 address, u32 word, struct flow_insn *insn)
{
	struct arm_transfer transfer = {
		.is_load = word & BIT(20),
		.is_narrow = arm_field(word, 21, 2) != 2,
		.is_indexed = true,
		.reg = arm_field(word, 12, 4),
		.reg2 = FLOW_NONE,
		.base = arm_field(word, 16, 4),
		.offset = word & BIT(23) ? word & 0xfff : -(word & 0xfff),
	};

	if (arm_field(word, 21, 2) == 3) {
		insn->control = FLOW_STOP;
		return;
	}
	if (!(word & BIT(23)) && transfer.base != ARM_PC) {
		transfer.has_register_offset = !(word & BIT(11));
		transfer.is_indexed = word & BIT(10);
		transfer.writes_back = word & BIT(8);
		transfer.offset = word & BIT(9) ? word & 0xff : -(word & 0xff);
	}
	arm_transfer(text, literal_base(address), &transfer, insn);
}

static void shifted_register(u32 word, struct flow_insn *insn)
{
	u32 op = arm_field(word, 21, 4), rn = arm_field(word, 16, 4), rd = arm_field(word, 8, 4);
	bool is_plain = !(word & 0x70f0);

	if (rd == ARM_PC && word & BIT(20)) /* a comparison */
		return;
	if (is_plain && op == OP_ORR && rn == ARM_PC)
		flow_emit(insn, FLOW_ADD, rd, word & 0xf, 0);
	else if (is_plain && (op == OP_ADD || op == OP_SUB))
		flow_emit(insn, op == OP_ADD ? FLOW_ADD_REGISTER : FLOW_SUB_REGISTER, rd, rn,
			  word & 0xf);
	else
		clobber(rd, insn);
}

static u32 twelve_bits(u32 word)
{
	return (word >> 15 & 0x800) | (word >> 4 & 0x700) | (word & 0xff);
}

static void modified_number(u32 word, struct flow_insn *insn)
{
	static const u32 patterns[] = { 1, 0x00010001, 0x01000100, 0x01010101 };
	u32 op = arm_field(word, 21, 4), rn = arm_field(word, 16, 4), rd = arm_field(word, 8, 4);
	u32 code = twelve_bits(word);
	u32 number = code < 0x400 ? (code & 0xff) * patterns[code >> 8] :
				    arm_rotate(0x80 | (code & 0x7f), code >> 7);

	if (rd == ARM_PC && word & BIT(20)) /* a comparison */
		return;
	if (op == OP_ADD || op == OP_SUB)
		flow_emit(insn, FLOW_ADD, rd, rn, op == OP_ADD ? number : -number);
	else if (rn == ARM_PC && (op == OP_ORR || op == OP_ORN))
		flow_emit(insn, FLOW_ADD, rd, FLOW_NONE, op == OP_ORR ? number : ~number);
	else
		clobber(rd, insn);
}

static void plain_number(u32 word, struct flow_insn *insn)
{
	u32 rn = arm_field(word, 16, 4), rd = arm_field(word, 8, 4), number = twelve_bits(word);

	switch (arm_field(word, 20, 5)) {
	case 0:
		flow_emit(insn, FLOW_ADD, rd, rn, number);
		break;
	case 4:
		flow_emit(insn, FLOW_ADD, rd, FLOW_NONE, rn << 12 | number);
		break;
	case 10:
		flow_emit(insn, FLOW_ADD, rd, rn, -number);
		break;
	case 12:
		arm_move_top(rd, rn << 12 | number, insn);
		break;
	default:
		clobber(rd, insn);
	}
}

static void control(u32 address, u32 word, struct flow_insn *insn)
{
	u32 sign = arm_field(word, 26, 1), j1 = arm_field(word, 13, 1), j2 = arm_field(word, 11, 1);
	u32 low = word & 0x7ff, op = arm_field(word, 20, 7), offset;

	if (word & BIT(14)) {
		insn->control = word & BIT(12) || !(word & 1) ? FLOW_CALL : FLOW_STOP;
	} else if (word & BIT(12)) {
		offset = sign << 23 | (j1 ^ sign ^ 1) << 22 | (j2 ^ sign ^ 1) << 21 |
			 arm_field(word, 16, 10) << 11 | low;
		branch(address, arm_signed(offset, 24) * 2, insn);
	} else if (arm_field(word, 22, 4) < ARM_ALWAYS) {
		offset = sign << 19 | j2 << 18 | j1 << 17 | arm_field(word, 16, 6) << 11 | low;
		insn->condition = arm_condition(arm_field(word, 22, 4));
		branch(address, arm_signed(offset, 20) * 2, insn);
	} else if (op == 0x3e) { /* mrs */
		clobber(arm_field(word, 8, 4), insn);
	} else if (op > 0x3b) { /* below lie msr, hints and barriers */
		insn->control = FLOW_STOP;
	}
}

static void wide(struct arm_text *text, u32 address, u32 word, struct flow_insn *insn)
{
	u32 top = word >> 24;

	if ((top & 0xef) == 0xef) /* vector arithmetic */
		return;
	if ((top & 0xec) == 0xec) {
		arm_coprocessor(word, insn);
	} else if (top < 0xea) {
		if (word & BIT(22))
			pair_or_exclusive(text, address, word, insn);
		else
			arm_multiple(word, insn);
	} else if (top < 0xec) {
		shifted_register(word, insn);
	} else if (top < 0xf8) {
		if (word & BIT(15))
			control(address, word, insn);
		else if (word & BIT(25))
			plain_number(word, insn);
		else
			modified_number(word, insn);
	} else if (top == 0xf9 && !(word & BIT(20))) {
		arm_vector_transfer(word, insn);
	} else if (top < 0xfa) {
		single(text, address, word, insn);
	} else {
		clobber(arm_field(word, 8, 4), insn);
		/* Long multiplies have a second result, where divisions have pc. */
		if (top == 0xfb && word & BIT(23) && arm_field(word, 12, 4) != ARM_PC)
			clobber(arm_field(word, 12, 4), insn);
	}
}

static u8 next_mode(u8 mode)
{
	return mode & 7 ? (mode & 0xe0) | (mode << 1 & 0x1f) : 0;
}

void thumb_decode(struct arm_text *text, u32 address, struct flow_insn *insn)
{
	u32 bits = arm_text_insn(text, address);

	if (insn->mode)
		insn->condition = arm_condition(insn->mode >> 4);
	insn->mode = next_mode(insn->mode);
	insn->bytes = bits > 0xffff ? 4 : 2;
	if (insn->bytes == 4)
		wide(text, address, bits, insn);
	else
		narrow(text, address, bits, insn);
	if (insn->clobbers & FLOW_BIT(ARM_PC))
		insn->control = FLOW_STOP;
}

u8 thumb_mode_at(struct arm_text *text, u32 address)
{
	for (int between = 0; between < MAX_BLOCK; between++) {
		u32 bits;

		address = arm_text_previous(text, address);
		bits = arm_text_insn(text, address);
		if (bits >> 8 == 0xbf && bits & 0xf) {
			u8 mode = bits;

			while (between--)
				mode = next_mode(mode);
			return mode;
		}
	}
	return 0;
}

/* From the cmp and bhi that guard a switch. Without them, only the first case is certain. */
static u32 last_case(struct arm_text *text, u32 address)
{
	for (int i = 0; i < MAX_DISPATCH; i++) {
		u32 bits;

		address = arm_text_previous(text, address);
		bits = arm_text_insn(text, address);
		if (bits >> 8 != 0xd8 && (bits & 0xfbc0d000) != 0xf2008000)
			continue;
		bits = arm_text_insn(text, arm_text_previous(text, address));
		return bits >> 11 == 5 || (bits & 0xfff0ff00) == 0xf1b00f00 ? bits & 0xff : 0;
	}
	return 0;
}

bool thumb_switch_case(struct arm_text *text, u32 address, u32 index, u64 *target)
{
	u32 bits = arm_text_insn(text, address), size = bits & BIT(4) ? 2 : 1;
	u32 table = (address & ~ARM_THUMB) + 4;
	u64 entry;

	if (bits >> 16 != 0xe8df) {
		if (!has_word_table(text, address))
			return false;
		table &= ~3U;
		size = 4;
	}
	if (index > last_case(text, address) ||
	    !code_number(text->code, table + index * size, size, &entry))
		return false;
	*target = (u32)(table + (size == 4 ? entry : 2 * entry + ARM_THUMB));
	return *target & ARM_THUMB;
}
