// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm_decode.h"

#define ADD_PC_IP_PC 0xe08cf00fU
#define ADD_PC_PC_IP 0xe08ff00cU
#define LDR_IP_PC 0xe59fc000U
#define MOV_LR_PC 0x01a0e00fU

enum {
	ALU_SUB = 2,
	ALU_ADD = 4,
	ALU_TST = 8,
	ALU_CMP = 10,
	ALU_CMN,
	ALU_MOV = 13,
	ALU_MVN = 15
};

static void clobber(u32 word, int low, struct insn *insn)
{
	insn->clobbers |= BIT(bit_field(word, low, 4));
}

void decode_arm_switch(const struct decoder *decoder, u32 at, u32 index, enum switch_kind kind,
		       u32 id_table_at, struct insn *insn)
{
	bool is_bounded = decoder->compared_register == index + 1 &&
			  at - decoder->compared_at <= ARM_IDIOM_BYTES;

	insn->control = INSN_SWITCH;
	insn->table = (struct switch_table){ kind, id_table_at,
					     is_bounded ? decoder->compared_with + 1 : 0 };
}

static void load_pc(const struct arm_transfer *transfer, struct insn *insn)
{
	insn->via = ARM_PC;
	insn->control = INSN_JUMP;
	if (transfer->has_register_offset)
		return;
	if (transfer->base == ARM_SP)
		insn->control = INSN_RETURN;
	else if (transfer->base == ARM_PC || (transfer->base >= ARM_IP && transfer->writes_back))
		insn->control = INSN_STUB_JUMP; /* a veneer, or the PLT */
}

static void load_literal(const struct decoder *decoder, u32 at, const struct arm_transfer *transfer,
			 struct insn *insn)
{
	insn_emit(insn, OP_READ, transfer->bytes, INSN_NONE, at);
	if (transfer->bytes == 4)
		insn_emit(insn, OP_ADD, transfer->reg, INSN_NONE,
			  window_data(decoder->window, at, 4));
	else
		insn->clobbers |= BIT(transfer->reg) | (transfer->bytes == 8) << transfer->reg2;
}

void decode_arm_transfer(const struct decoder *decoder, u32 pc, const struct arm_transfer *transfer,
			 struct insn *insn)
{
	enum insn_op_kind kind = transfer->is_load ? OP_LOAD : OP_STORE;
	u32 offset = transfer->is_indexed ? transfer->offset : 0;

	if (transfer->is_load && transfer->reg == ARM_PC) {
		if (transfer->bytes != 4) /* a preload hint */
			return;
		load_pc(transfer, insn);
	}
	if (transfer->base == ARM_PC && transfer->is_load && !transfer->has_register_offset) {
		load_literal(decoder, pc + offset, transfer, insn);
	} else if (transfer->bytes < 4 || transfer->has_register_offset) {
		if (transfer->is_load && transfer->reg != ARM_PC)
			insn->clobbers |= BIT(transfer->reg) | (transfer->bytes == 8)
								       << transfer->reg2;
	} else if (transfer->bytes == 8 && transfer->reg == transfer->base) {
		insn_emit(insn, kind, transfer->reg2, transfer->base, offset + 4);
		insn_emit(insn, kind, transfer->reg, transfer->base, offset);
	} else {
		insn_emit(insn, kind, transfer->reg, transfer->base, offset);
		if (transfer->bytes == 8)
			insn_emit(insn, kind, transfer->reg2, transfer->base, offset + 4);
	}
	if (!transfer->writes_back)
		return;
	if (transfer->has_register_offset)
		insn->clobbers |= BIT(transfer->base);
	else
		insn_emit(insn, OP_ADD, transfer->base, transfer->base, transfer->offset);
	insn->opens_frame = !transfer->is_load && transfer->base == ARM_SP &&
			    (transfer->bytes == 8 ? transfer->reg2 : transfer->reg) == ARM_LR;
}

void decode_arm_multiple(u32 word, struct insn *insn)
{
	u32 base = bit_field(word, 16, 4), list = word & 0xffff, bytes = 0, base_offset = 0, offset;
	bool is_load = word & BIT(20), is_up = word & BIT(23), is_before = word & BIT(24);

	if (!list || word & BIT(22) || base == ARM_PC) {
		insn->control = INSN_INVALID;
		return;
	}
	for (u32 rest = list; rest; rest &= rest - 1)
		bytes += 4;
	offset = (is_up ? 0 : -bytes) + (is_before == is_up ? 4 : 0);
	for (u32 rest = list; rest; rest &= rest - 1, offset += 4) {
		u32 reg = __builtin_ctz(rest);

		if (is_load && reg == base)
			base_offset = offset;
		else
			insn_emit(insn, is_load ? OP_LOAD : OP_STORE, reg, base, offset);
	}
	if (is_load && list & BIT(base))
		insn_emit(insn, OP_LOAD, base, base, base_offset);
	else if (word & BIT(21))
		insn_emit(insn, OP_ADD, base, base, is_up ? bytes : -bytes);
	/* An APCS frame has the caller's sp between r11 and the return address. */
	if (is_load && (base == ARM_SP || base == ARM_R11) &&
	    ((list >> ARM_R11) == 0xd || (list >> ARM_R11) == 0x15) && !(word & BIT(21)))
		insn_emit(insn, OP_LEAVE, ARM_SP, INSN_NONE, 0);
	if (is_load && list & BIT(ARM_PC)) {
		insn->control = INSN_RETURN;
		insn->via = ARM_PC;
	}
	insn->opens_frame = !is_load && base == ARM_SP && word & BIT(21) && list & BIT(ARM_LR);
}

void decode_arm_coprocessor(u32 pc, u32 word, struct insn *insn)
{
	u32 base = bit_field(word, 16, 4), bytes = (word & 0xff) * 4;
	u32 offset = word & BIT(23) ? bytes : -bytes;

	if (word & BIT(25)) { /* mrc and its like; to pc means to the flags */
		if (word & BIT(20) && word & BIT(4) && bit_field(word, 12, 4) != ARM_PC)
			clobber(word, 12, insn);
	} else if (bit_field(word, 20, 5) == 5) { /* mrrc */
		clobber(word, 12, insn);
		clobber(word, 16, insn);
	} else if (word & BIT(21)) { /* vpush and vpop among them */
		insn_emit(insn, OP_ADD, base, base, offset);
	} else if ((word & 0x01100e00) == 0x01100a00) { /* vldr */
		insn_emit(insn, OP_READ, word & BIT(8) ? 8 : 4, base == ARM_PC ? INSN_NONE : base,
			  base == ARM_PC ? pc + offset : offset);
	}
}

void decode_arm_vector_transfer(u32 word, struct insn *insn)
{
	/* By the type of a transfer of whole registers. */
	static const u8 doubles[16] = { 4, 4, 4, 4, 3, 3, 3, 1, 2, 2, 2 };
	u32 base = bit_field(word, 16, 4), step = bit_field(word, 0, 4);
	u32 bytes = word & BIT(23) ? 0 : 8 * doubles[bit_field(word, 8, 4)];

	if (word & BIT(21))
		insn_emit(insn, OP_READ, bytes, base, 0);
	if (step == ARM_SP && bytes)
		insn_emit(insn, OP_ADD, base, base, bytes);
	else if (step != ARM_PC)
		clobber(word, 16, insn);
}

static void write_pc(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	u32 bare = word & 0x0fffffff, before = window_word(decoder->window, at - 4);

	insn->control = INSN_JUMP;
	insn->via = INSN_NONE;
	if (bare >> 4 == 0x1a0f00) /* mov pc, Rm */
		decode_arm_exchange(word & 0xf, insn);
	else if (word == ADD_PC_IP_PC || (word == ADD_PC_PC_IP && before == LDR_IP_PC))
		insn->control = INSN_STUB_JUMP; /* a veneer */
	else if (bare >> 4 == 0x08ff10 && insn->condition) /* addls pc, pc, Rm, lsl #2 */
		decode_arm_switch(decoder, at, word & 0xf, SWITCH_BRANCHES, at + 8, insn);
	else if ((bare & 0x0ff0fff0) == 0x0080f000 && (before & 0xfff00ff0) == 0xe7900100)
		/* ldr Rm, [Rn, Ri, lsl #2]; add pc, Rn, Rm */
		decode_arm_switch(decoder, at, before & 0xf, SWITCH_OFFSETS, at + 4, insn);
}

static void arithmetic(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	u32 op = bit_field(word, 21, 4), rn = bit_field(word, 16, 4), rd = bit_field(word, 12, 4);
	u32 number = arm_number(word), rm = bit_field(word, 0, 4);
	bool is_number = word & BIT(25), is_register = !is_number && !(word & 0xff0);

	if (op >= ALU_TST && op <= ALU_CMN) {
		if (op == ALU_CMP && is_number)
			arm_note_comparison(decoder, at, rn, number);
		else if (op == ALU_CMP && is_register)
			arm_note_register_comparison(decoder, at, rn, rm);
	} else if (rd == ARM_PC) {
		write_pc(decoder, at, word, insn);
	} else if (is_number && (op == ALU_ADD || op == ALU_SUB)) {
		number = op == ALU_ADD ? number : -number;
		if (rn == ARM_PC)
			insn_emit(insn, OP_POSITION, rd, INSN_NONE, at + 8 + number);
		else
			insn_emit(insn, OP_ADD, rd, rn, number);
	} else if (is_number && (op == ALU_MOV || op == ALU_MVN)) {
		insn_emit(insn, OP_ADD, rd, INSN_NONE, op == ALU_MOV ? number : ~number);
	} else if (is_register && (op == ALU_ADD || op == ALU_SUB)) {
		insn_emit(insn, op == ALU_ADD ? OP_ADD_REGISTER : OP_SUB_REGISTER, rd, rn, rm);
	} else if (is_register && op == ALU_MOV) {
		insn_emit(insn, OP_ADD, rd, rm, 0);
	} else {
		clobber(word, 12, insn);
	}
}

static struct arm_transfer transfer_of(u32 word, u32 offset)
{
	return (struct arm_transfer){
		.is_load = word & BIT(20),
		.is_indexed = word & BIT(24),
		.writes_back = !(word & BIT(24)) || word & BIT(21),
		.reg = bit_field(word, 12, 4),
		.base = bit_field(word, 16, 4),
		.offset = word & BIT(23) ? offset : -offset,
	};
}

static void word_or_byte(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	struct arm_transfer transfer = transfer_of(word, word & 0xfff);

	transfer.bytes = word & BIT(22) ? 1 : 4;
	transfer.has_register_offset = word & BIT(25);
	if ((word & 0x0ff0fff0) == 0x0790f100) /* ldr pc, [Rn, Rm, lsl #2] */
		decode_arm_switch(decoder, at, word & 0xf, SWITCH_ADDRESSES,
				  at + (transfer.base == ARM_PC ? 8 : 4), insn);
	else
		decode_arm_transfer(decoder, at + 8, &transfer, insn);
}

static void half_or_pair(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	struct arm_transfer transfer = transfer_of(word, (word >> 4 & 0xf0) | (word & 0xf));

	transfer.has_register_offset = !(word & BIT(22));
	transfer.bytes = transfer.is_load || !(word & BIT(6)) ? 2 : 8;
	if (transfer.bytes == 8) {
		transfer.is_load = !(word & BIT(5));
		transfer.reg2 = transfer.reg | 1;
	}
	decode_arm_transfer(decoder, at + 8, &transfer, insn);
}

static void multiply_or_exclusive(u32 word, struct insn *insn)
{
	u32 op = bit_field(word, 20, 5);

	if (op < 0x10)
		clobber(word, 16, insn);
	if (op >= 8 || op == 4)
		clobber(word, 12, insn);
	if (op == 0x1b) /* ldrexd */
		clobber(word | BIT(12), 12, insn);
	/* Store-release has no result, and says so with pc. */
	insn->clobbers &= ~BIT(ARM_PC);
}

static void miscellaneous(u32 word, struct insn *insn)
{
	u32 op = bit_field(word, 21, 2), op2 = bit_field(word, 4, 4);

	if (op2 >= 8) { /* multiplies of halves */
		clobber(word, 16, insn);
		if (op == 2)
			clobber(word, 12, insn);
	} else if (op == 1 && op2 == 1) {
		decode_arm_exchange(bit_field(word, 0, 4), insn);
	} else if (op == 1 && op2 == 3) {
		insn->control = INSN_CALL_REGISTER;
	} else if (op == 1 && op2 == 7) { /* bkpt */
		insn->control = INSN_TRAP;
	} else if (op2 >= 6 || op2 == 2) { /* eret, bxj */
		insn->control = INSN_INVALID;
	} else if (op2 || !(op & 1)) { /* all but msr */
		clobber(word, 12, insn);
	}
}

static void wide_move_or_hint(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	u32 half = (word >> 4 & 0xf000) | (word & 0xfff), rd = bit_field(word, 12, 4);

	if (word & BIT(21))
		return;
	if (word & BIT(22))
		insn_emit(insn, OP_SET_TOP, rd, rd, half);
	else
		arm_move_wide(decoder, at, rd, half, insn);
}

static void media(u32 word, struct insn *insn)
{
	u32 op = bit_field(word, 20, 5);

	if (op == 0x1f && bit_field(word, 5, 3) == 7) /* udf */
		insn->control = INSN_TRAP;
	else
		clobber(word, op >= 0x10 && op <= 0x18 ? 16 : 12, insn);
	if (op == 0x14) /* smlald */
		clobber(word, 12, insn);
}

static void unconditional(u32 at, u32 word, struct insn *insn)
{
	u32 op = bit_field(word, 24, 4);

	if (op == 10 || op == 11) {
		insn->control = INSN_CALL;
		insn->target = (arm_branch_target(at, word) + 2 * (op & 1)) | INSN_THUMB;
	} else if (op == 4 && !(word & BIT(20))) {
		decode_arm_vector_transfer(word, insn);
	} else if (op >= 12 && op < 15) {
		decode_arm_coprocessor(at + 8, word, insn);
	} else if (op < 2 || op >= 8) { /* between lie vector arithmetic, hints and barriers */
		insn->control = INSN_INVALID;
	}
}

static void conditional(struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	bool is_compare_without_flags = (word & 0x01900000) == 0x01000000;

	switch (bit_field(word, 25, 3)) {
	case 0:
		if ((word & 0xf0) == 0x90)
			multiply_or_exclusive(word, insn);
		else if ((word & 0x90) == 0x90)
			half_or_pair(decoder, at, word, insn);
		else if (is_compare_without_flags)
			miscellaneous(word, insn);
		else if (word >> 16 || (word && !(word & 0xff0)))
			arithmetic(decoder, at, word, insn);
		else /* andeq with r0 shifted, which is how a small number reads */
			insn->control = INSN_INVALID;
		break;
	case 1:
		if (is_compare_without_flags)
			wide_move_or_hint(decoder, at, word, insn);
		else
			arithmetic(decoder, at, word, insn);
		break;
	case 2:
	case 3:
		if (word & BIT(25) && word & BIT(4))
			media(word, insn);
		else
			word_or_byte(decoder, at, word, insn);
		break;
	case 4:
		decode_arm_multiple(word, insn);
		break;
	case 5:
		insn->control = word & BIT(24) ? INSN_CALL : INSN_BRANCH;
		insn->target = arm_branch_target(at, word);
		break;
	default:
		if (bit_field(word, 24, 4) == 15)
			insn->control = INSN_SYSTEM_CALL;
		else
			decode_arm_coprocessor(at + 8, word, insn);
	}
}

void decode_arm(struct decoder *decoder, u32 at, struct insn *insn)
{
	u32 word = window_word(decoder->window, at);

	insn->condition = arm_condition(word >> 28);
	if (word >> 28 > ARM_ALWAYS)
		unconditional(at, word, insn);
	else
		conditional(decoder, at, word, insn);
	/* Before blx, a call was mov lr, pc and a jump. */
	if (insn->control >= INSN_BRANCH && insn->control <= INSN_STUB_JUMP &&
	    window_word(decoder->window, at - 4) == ((word & 0xf0000000) | MOV_LR_PC))
		insn->control = INSN_CALL_REGISTER;
	if (insn->clobbers & BIT(ARM_PC) || at % 4)
		insn->control = INSN_INVALID;
}
