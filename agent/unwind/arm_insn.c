// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm_insn.h"

#define BIT(n) (1U << (n))
#define BRANCH_ALWAYS 0xeaU
#define ADD_PC_IP_PC 0x008cf00fU
#define ADD_PC_PC_IP 0xe08ff00cU
#define LDR_IP_PC 0xe59fc000U
#define MOV_LR_PC 0x01a0e00fU

enum {
	OP_SUB = 2,
	OP_ADD = 4,
	OP_TST = 8,
	OP_CMN = 11,
	OP_MOV = 13,
	OP_MVN = 15
};

static void clobber(u32 word, int low, struct flow_insn *insn)
{
	insn->clobbers |= FLOW_BIT(arm_field(word, low, 4));
}

static void load_pc(const struct arm_transfer *transfer, struct flow_insn *insn)
{
	insn->via = ARM_PC;
	if (transfer->has_register_offset)
		insn->control = transfer->base == ARM_PC ? FLOW_SWITCH : FLOW_STOP;
	else if (transfer->base == ARM_IP) /* a PLT stub */
		insn->control = FLOW_TAIL_CALL;
	else if (transfer->base == ARM_PC) /* a veneer */
		insn->control = FLOW_JUMP;
	else
		insn->control = FLOW_RETURN;
}

void arm_transfer(struct arm_text *text, u32 pc, const struct arm_transfer *transfer,
		  struct flow_insn *insn)
{
	enum flow_op_kind kind = transfer->is_load ? FLOW_LOAD : FLOW_STORE;
	u32 offset = transfer->is_indexed ? transfer->offset : 0;
	bool is_pair = transfer->reg2 != FLOW_NONE;
	u64 literal;

	if (transfer->is_load && transfer->reg == ARM_PC) {
		if (transfer->is_narrow) /* a preload hint */
			return;
		load_pc(transfer, insn);
	}
	if (transfer->is_narrow || transfer->has_register_offset ||
	    (is_pair && transfer->reg == transfer->base)) {
		if (transfer->is_load && transfer->reg != ARM_PC)
			insn->clobbers |= FLOW_BIT(transfer->reg);
		if (transfer->is_load && is_pair)
			insn->clobbers |= FLOW_BIT(transfer->reg2);
	} else if (transfer->base == ARM_PC && transfer->is_load && !is_pair &&
		   code_number(text->code, pc + offset, 4, &literal)) {
		flow_emit(insn, FLOW_ADD, transfer->reg, FLOW_NONE, literal);
	} else {
		flow_emit(insn, kind, transfer->reg, transfer->base, offset);
		if (is_pair)
			flow_emit(insn, kind, transfer->reg2, transfer->base, offset + 4);
	}
	if (transfer->writes_back && transfer->has_register_offset)
		insn->clobbers |= FLOW_BIT(transfer->base);
	else if (transfer->writes_back)
		flow_emit(insn, FLOW_ADD, transfer->base, transfer->base, transfer->offset);
}

void arm_multiple(u32 word, struct flow_insn *insn)
{
	u32 base = arm_field(word, 16, 4), list = word & 0xffff;
	u32 bytes = 4 * __builtin_popcount(list), base_offset = 0;
	bool is_load = word & BIT(20), is_up = word & BIT(23), is_before = word & BIT(24);
	u32 offset = (is_up ? 0 : -bytes) + (is_before == is_up ? 4 : 0);

	if (!list || word & BIT(22)) {
		insn->control = FLOW_STOP;
		return;
	}
	for (u32 rest = list; rest; rest &= rest - 1, offset += 4) {
		u32 reg = __builtin_ctz(rest);

		if (is_load && reg == base)
			base_offset = offset;
		else
			flow_emit(insn, is_load ? FLOW_LOAD : FLOW_STORE, reg, base, offset);
	}
	if (is_load && list & BIT(base))
		flow_emit(insn, FLOW_LOAD, base, base, base_offset);
	else if (word & BIT(21))
		flow_emit(insn, FLOW_ADD, base, base, is_up ? bytes : -bytes);
	if (is_load && list & BIT(ARM_PC)) {
		insn->control = FLOW_RETURN;
		insn->via = ARM_PC;
	}
}

void arm_coprocessor(u32 word, struct flow_insn *insn)
{
	u32 base = arm_field(word, 16, 4), bytes = (word & 0xff) * 4;

	if (word & BIT(25)) { /* mrc and its like; to pc means to the flags */
		if (word & BIT(20) && word & BIT(4) && arm_field(word, 12, 4) != ARM_PC)
			clobber(word, 12, insn);
	} else if (arm_field(word, 20, 5) == 5) { /* mrrc */
		clobber(word, 12, insn);
		clobber(word, 16, insn);
	} else if (word & BIT(21)) { /* vpush and vpop among them */
		flow_emit(insn, FLOW_ADD, base, base, word & BIT(23) ? bytes : -bytes);
	}
}

void arm_vector_transfer(u32 word, struct flow_insn *insn)
{
	if (arm_field(word, 0, 4) != ARM_PC)
		clobber(word, 16, insn);
}

void arm_move_top(unsigned int reg, u32 half, struct flow_insn *insn)
{
	flow_emit(insn, FLOW_AND, reg, reg, 0xffff);
	flow_emit(insn, FLOW_OR, reg, reg, half << 16);
}

void arm_exchange(unsigned int reg, struct flow_insn *insn)
{
	insn->control = reg == ARM_LR ? FLOW_RETURN : FLOW_JUMP;
	insn->via = reg;
}

static void write_pc(u32 word, struct flow_insn *insn)
{
	u32 bare = word & 0x0fffffff;

	insn->via = arm_field(word, 0, 4);
	if (bare >> 4 == 0x1a0f00) /* mov pc, Rm */
		insn->control = insn->via == ARM_LR ? FLOW_RETURN : FLOW_SWITCH;
	else if (bare == ADD_PC_IP_PC) /* a veneer */
		insn->control = FLOW_JUMP;
	else if (bare >> 12 == 0x08ff) /* add pc, pc, Rm, lsl #n */
		insn->control = FLOW_SWITCH;
	else
		insn->control = FLOW_STOP;
}

static void arithmetic(u32 word, struct flow_insn *insn)
{
	u32 op = arm_field(word, 21, 4), rn = arm_field(word, 16, 4), rd = arm_field(word, 12, 4);
	u32 number = arm_rotate(word & 0xff, 2 * arm_field(word, 8, 4)), rm = arm_field(word, 0, 4);
	bool is_number = word & BIT(25), is_register = !is_number && !(word & 0xff0);

	if (op >= OP_TST && op <= OP_CMN)
		return;
	if (rd == ARM_PC)
		write_pc(word, insn);
	else if (is_number && (op == OP_ADD || op == OP_SUB))
		flow_emit(insn, FLOW_ADD, rd, rn, op == OP_ADD ? number : -number);
	else if (is_number && (op == OP_MOV || op == OP_MVN))
		flow_emit(insn, FLOW_ADD, rd, FLOW_NONE, op == OP_MOV ? number : ~number);
	else if (is_register && (op == OP_ADD || op == OP_SUB))
		flow_emit(insn, op == OP_ADD ? FLOW_ADD_REGISTER : FLOW_SUB_REGISTER, rd, rn, rm);
	else if (is_register && op == OP_MOV)
		flow_emit(insn, FLOW_ADD, rd, rm, 0);
	else
		clobber(word, 12, insn);
}

static struct arm_transfer transfer_of(u32 word, u32 offset)
{
	return (struct arm_transfer){
		.is_load = word & BIT(20),
		.is_indexed = word & BIT(24),
		.writes_back = !(word & BIT(24)) || word & BIT(21),
		.reg = arm_field(word, 12, 4),
		.reg2 = FLOW_NONE,
		.base = arm_field(word, 16, 4),
		.offset = word & BIT(23) ? offset : -offset,
	};
}

static void word_or_byte(struct arm_text *text, u32 pc, u32 word, struct flow_insn *insn)
{
	struct arm_transfer transfer = transfer_of(word, word & 0xfff);

	transfer.is_narrow = word & BIT(22);
	transfer.has_register_offset = word & BIT(25);
	arm_transfer(text, pc, &transfer, insn);
}

static void half_or_pair(struct arm_text *text, u32 pc, u32 word, struct flow_insn *insn)
{
	struct arm_transfer transfer = transfer_of(word, (word >> 4 & 0xf0) | (word & 0xf));

	transfer.has_register_offset = !(word & BIT(22));
	transfer.is_narrow = transfer.is_load || !(word & BIT(6));
	if (!transfer.is_narrow) {
		transfer.is_load = !(word & BIT(5));
		transfer.reg2 = transfer.reg | 1;
	}
	arm_transfer(text, pc, &transfer, insn);
}

static void multiply_or_exclusive(u32 word, struct flow_insn *insn)
{
	u32 op = arm_field(word, 20, 5);

	if (op < 0x10)
		clobber(word, 16, insn);
	if (op >= 8 || op == 4)
		clobber(word, 12, insn);
	if (op == 0x1b) /* ldrexd */
		clobber(word | BIT(12), 12, insn);
	/* Store-release has no result, and says so with pc. */
	insn->clobbers &= ~FLOW_BIT(ARM_PC);
}

static void miscellaneous(u32 word, struct flow_insn *insn)
{
	u32 op = arm_field(word, 21, 2), op2 = arm_field(word, 4, 4);

	if (op2 >= 8) { /* multiplies of halves */
		clobber(word, 16, insn);
		if (op == 2)
			clobber(word, 12, insn);
	} else if (op == 1 && op2 == 1) {
		arm_exchange(arm_field(word, 0, 4), insn);
	} else if (op == 1 && op2 == 3) {
		insn->control = FLOW_CALL;
	} else if (op2 >= 6 || op2 == 2) { /* bkpt, eret, bxj */
		insn->control = FLOW_STOP;
	} else if (op2 || !(op & 1)) { /* all but msr */
		clobber(word, 12, insn);
	}
}

static void wide_move_or_hint(u32 word, struct flow_insn *insn)
{
	u32 half = (word >> 4 & 0xf000) | (word & 0xfff), rd = arm_field(word, 12, 4);

	if (word & BIT(21))
		return;
	if (word & BIT(22))
		arm_move_top(rd, half, insn);
	else
		flow_emit(insn, FLOW_ADD, rd, FLOW_NONE, half);
}

static void media(u32 word, struct flow_insn *insn)
{
	u32 op = arm_field(word, 20, 5);

	if (op == 0x1f && arm_field(word, 5, 3) == 7) /* udf */
		insn->control = FLOW_STOP;
	else
		clobber(word, op >= 0x10 && op <= 0x18 ? 16 : 12, insn);
	if (op == 0x14) /* smlald */
		clobber(word, 12, insn);
}

static void unconditional(u32 word, struct flow_insn *insn)
{
	u32 op = arm_field(word, 24, 4);

	if (op == 10 || op == 11)
		insn->control = FLOW_CALL;
	else if (op == 4 && !(word & BIT(20)))
		arm_vector_transfer(word, insn);
	else if (op >= 12 && op < 15)
		arm_coprocessor(word, insn);
	else if (op < 2 || op >= 8) /* between lie vector arithmetic, hints and barriers */
		insn->control = FLOW_STOP;
}

static void conditional(struct arm_text *text, u32 pc, u32 word, struct flow_insn *insn)
{
	bool is_compare_without_flags = (word & 0x01900000) == 0x01000000;

	switch (arm_field(word, 25, 3)) {
	case 0:
		if ((word & 0xf0) == 0x90)
			multiply_or_exclusive(word, insn);
		else if ((word & 0x90) == 0x90)
			half_or_pair(text, pc, word, insn);
		else if (is_compare_without_flags)
			miscellaneous(word, insn);
		else
			arithmetic(word, insn);
		break;
	case 1:
		if (is_compare_without_flags)
			wide_move_or_hint(word, insn);
		else
			arithmetic(word, insn);
		break;
	case 2:
	case 3:
		if (word & BIT(25) && word & BIT(4))
			media(word, insn);
		else
			word_or_byte(text, pc, word, insn);
		break;
	case 4:
		arm_multiple(word, insn);
		break;
	case 5:
		insn->control = word & BIT(24) ? FLOW_CALL : FLOW_BRANCH;
		insn->target = pc + arm_signed(word & 0xffffff, 24) * 4;
		break;
	default:
		if (arm_field(word, 24, 4) == 15) /* svc */
			insn->clobbers = FLOW_BIT(0);
		else
			arm_coprocessor(word, insn);
	}
}

void arm_decode(struct arm_text *text, u32 address, struct flow_insn *insn)
{
	u32 word = arm_text_word(text, address);

	insn->bytes = 4;
	insn->condition = arm_condition(word >> 28);
	if (word >> 28 > ARM_ALWAYS)
		unconditional(word, insn);
	else
		conditional(text, address + 8, word, insn);
	if (word == ADD_PC_PC_IP && arm_text_word(text, address - 4) == LDR_IP_PC) /* a veneer */
		insn->control = FLOW_JUMP;
	/* Before blx, a call was mov lr, pc and a jump. */
	if (insn->control > FLOW_CALL && insn->control != FLOW_STOP &&
	    arm_text_word(text, address - 4) == ((word & 0xf0000000) | MOV_LR_PC))
		insn->control = FLOW_CALL;
	if (insn->clobbers & FLOW_BIT(ARM_PC))
		insn->control = FLOW_STOP;
}

/* The table holds branches or addresses. Hand-written code also jumps into an unrolled loop. */
bool arm_switch_case(struct arm_text *text, u32 address, u32 index, u64 *target)
{
	u32 entry = address + 8 + 4 * index, word = arm_text_word(text, address);

	if (arm_field(word, 16, 4) != ARM_PC)
		return false;
	if (word & BIT(26))
		return code_number(text->code, entry, 4, target) && *target % 4 == 0 &&
		       (u32)*target - address + 0x8000 < 0x10000;
	*target = entry;
	return !index || arm_text_word(text, entry) >> 24 == BRANCH_ALWAYS;
}
