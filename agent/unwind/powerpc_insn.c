// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "unwind/powerpc_insn.h"

#define SWITCH_REACH 12

#define RD(word) ((word) >> 21 & 31)
#define RA(word) ((word) >> 16 & 31)
#define RB(word) ((word) >> 11 & 31)
#define EXTENDED(word) ((word) >> 1 & 1023)
#define SPR(word) ((word) >> 11 & 1023)
#define SIGNED(word) ((u32)(short)(word))
/* As a base, r0 reads as zero. */
#define BASE(word) (RA(word) ?: FLOW_NONE)

#define BLRL 0x4e800021
#define TRAP 0x7fe00008
#define SPR_LR 0x100 /* its halves swapped, as instructions have it */
#define SPR_CTR 0x120

enum opcode {
	OP_VECTOR = 4,
	OP_BC = 16,
	OP_SC,
	OP_B,
	OP_BRANCH_UNIT,
	OP_EXTENDED = 31,
	OP_LWZ,
	OP_STW = 36,
	OP_LMW = 46,
	OP_STMW,
	OP_STFD = 54,
	OP_STFDU,
};

enum extended_opcode {
	X_BCLR = 16,
	X_LWZX = 23,
	X_STWUX = 183,
	X_ADD = 266,
	X_MFPMR = 334,
	X_MFSPR = 339,
	X_OR = 444,
	X_MTSPR = 467,
	X_BCCTR = 528,
	X_LSWX = 533,
	X_LWBRX = 534,
	X_LSWI = 597,
	X_LHBRX = 790,
};

u32 powerpc_fetch(struct code *code, u64 address)
{
	u64 word;

	return code_number(code, address, 4, &word) ? word : 0;
}

const struct flow_op *powerpc_write(const struct flow_insn *insn, u8 reg)
{
	for (u32 i = insn->nr_ops; i--;)
		if (insn->ops[i].reg == reg && insn->ops[i].kind != FLOW_STORE)
			return &insn->ops[i];
	return NULL;
}

static bool is_extended(u32 word, enum extended_opcode extended)
{
	return word >> 26 == OP_EXTENDED && EXTENDED(word) == extended;
}

/* Of the loads and stores from lwz to stfdu, those that load a general register. */
static bool loads_general(u32 opcode)
{
	return opcode < OP_LMW && !(opcode & 4);
}

static void decode_memory(u32 word, struct flow_insn *insn)
{
	u32 opcode = word >> 26;

	if (opcode == OP_LMW)
		insn->clobbers = U32_MAX << RD(word);
	else if ((opcode & ~1) == OP_LWZ)
		flow_emit(insn, FLOW_LOAD, RD(word), BASE(word), SIGNED(word));
	else if ((opcode & ~1) == OP_STW)
		flow_emit(insn, FLOW_STORE, RD(word), BASE(word), SIGNED(word));
	else if (loads_general(opcode))
		insn->clobbers = FLOW_BIT(RD(word));
	if (opcode & 1 && opcode != OP_STMW)
		flow_emit(insn, FLOW_ADD, RA(word), RA(word), SIGNED(word));
}

/* The low five bits of an extended opcode sort it into a family. */
static u64 written_by_extended(u32 word)
{
	u64 rd = FLOW_BIT(RD(word)), ra = FLOW_BIT(RA(word));
	u32 extended = EXTENDED(word), opcode = OP_LWZ + extended / 32;

	switch (extended % 32) {
	case 8 ... 11: /* arithmetic */
	case 15: /* isel */
	case 20: /* lwarx */
		return rd;
	case 19:
		return extended == X_MTSPR ? 0 : rd;
	case 21:
		return extended == X_LSWI || extended == X_LSWX ? rd | 0x1fe0 : 0;
	case 23: /* the indexed forms of the loads and stores, in the same order */
		return (loads_general(opcode) ? rd : 0) |
		       (opcode & 1 && opcode <= OP_STFDU ? ra : 0);
	case 24 ... 28: /* shifts and logic */
		return ra;
	default:
		return extended == X_LWBRX || extended == X_LHBRX || extended == X_MFPMR ? rd : 0;
	}
}

static void decode_extended(u32 word, struct flow_insn *insn)
{
	bool names_lr = SPR(word) == SPR_LR;
	u32 extended = EXTENDED(word);

	if (word == TRAP) {
		insn->control = FLOW_STOP;
	} else if (extended == X_MFSPR && names_lr) {
		flow_emit(insn, FLOW_ADD, RD(word), PPC_LR, 0);
	} else if (extended == X_MTSPR && names_lr) {
		flow_emit(insn, FLOW_ADD, PPC_LR, RD(word), 0);
	} else if (extended == X_OR && RD(word) == RB(word)) {
		flow_emit(insn, FLOW_ADD, RA(word), RD(word), 0);
	} else if (extended == X_ADD || extended == X_STWUX) {
		flow_emit(insn, FLOW_ADD_REGISTER, extended == X_ADD ? RD(word) : RA(word),
			  RA(word), RB(word));
	} else {
		insn->clobbers = written_by_extended(word);
	}
}

static bool is_spe_store(u32 word)
{
	return word >> 26 == OP_VECTOR && (word & 0x7e0) == 0x320;
}

/*
 * What a prologue calls while the return address is in r0: the next instruction or the blrl
 * before the GOT, to learn an address; or _savegpr and kin, which work below r11.
 */
static bool is_no_function(struct code *code, u64 address, u64 target)
{
	u32 first = powerpc_fetch(code, target), opcode = first >> 26;

	if (target == address + 4 || first == BLRL)
		return true;
	return RA(first) == 11 && RD(first) >= 14 &&
	       (is_spe_store(first) ||
		((opcode == OP_STW || opcode == OP_STFD || opcode == OP_LWZ) && first & 0x8000));
}

static void decode_branch(struct code *code, u64 address, u32 word, struct flow_insn *insn)
{
	bool is_short = word >> 26 == OP_BC;
	int offset = is_short ? (short)(word & ~3) : (int)((word & ~3) << 6) >> 6;

	insn->control = FLOW_BRANCH;
	insn->target = (u32)((word & 2 ? 0 : address) + offset);
	if (is_short && (RD(word) & 0x14) != 0x14)
		insn->condition = FLOW_SOMETIMES;
	if (!(word & 1))
		return;
	if (is_short && !insn->condition) { /* bcl 20,31, which may skip a word of data */
		insn->control = offset == 4 ? FLOW_NEXT : FLOW_BRANCH;
		insn->clobbers = FLOW_BIT(PPC_LR);
	} else if (insn->condition || is_no_function(code, address, insn->target)) {
		insn->control = FLOW_NEXT;
		insn->clobbers = FLOW_BIT(PPC_LR);
	} else {
		insn->control = FLOW_CALL;
	}
}

/*
 * What a bctr is. A switch computes its target from a table. A PLT stub loads it into r11, and the
 * resolver's stub into r0. Anything else may be a computed goto, unless it follows an epilogue.
 */
static enum flow_control classify_jump(struct code *code, u64 address)
{
	u32 reg = FLOW_NONE;
	bool is_traced = false;

	for (u32 back = 1; back <= SWITCH_REACH; back++) {
		u32 word = powerpc_fetch(code, address - 4 * back), opcode = word >> 26;

		if (opcode == OP_B || opcode == OP_BRANCH_UNIT)
			break;
		if (is_extended(word, X_MTSPR)) {
			if (SPR(word) == SPR_LR)
				return FLOW_JUMP;
			if (SPR(word) == SPR_CTR && reg == FLOW_NONE)
				reg = RD(word);
		} else if (!is_traced && RD(word) == reg && opcode != OP_STW) {
			if (is_extended(word, X_ADD) || is_extended(word, X_LWZX))
				return FLOW_SWITCH;
			if ((opcode & ~1) == OP_LWZ && (reg == 11 || reg == 0) &&
			    RA(word) != PPC_SP)
				return FLOW_JUMP;
			is_traced = true;
		}
	}
	return FLOW_STOP;
}

static void decode_indirect(struct code *code, u64 address, u32 word, struct flow_insn *insn)
{
	if (EXTENDED(word) != X_BCLR && EXTENDED(word) != X_BCCTR)
		return;
	insn->via = PPC_LR;
	if ((RD(word) & 0x14) != 0x14)
		insn->condition = FLOW_SOMETIMES;
	if (word & 1)
		insn->control = FLOW_CALL;
	else if (EXTENDED(word) == X_BCLR)
		insn->control = FLOW_RETURN;
	else
		insn->control = classify_jump(code, address);
	if (insn->control == FLOW_JUMP)
		insn->via = FLOW_NONE;
}

void powerpc_decode(struct code *code, u64 address, struct flow_insn *insn)
{
	u32 word = powerpc_fetch(code, address);

	memset(insn, 0, offsetof(struct flow_insn, ops));
	insn->bytes = 4;
	switch (word >> 26) {
	case 3: /* twi */
	case 10 ... 11: /* comparisons */
	case 59: /* floating point */
	case 60:
	case 63:
		break;
	case OP_VECTOR: /* SPE works in the general registers, but never in sp; AltiVec does not */
		if (!is_spe_store(word) && RD(word) != PPC_SP)
			insn->clobbers = FLOW_BIT(RD(word));
		break;
	case 7 ... 8: /* mulli, subfic */
	case 12 ... 13: /* addic */
		insn->clobbers = FLOW_BIT(RD(word));
		break;
	case 14: /* addi */
		flow_emit(insn, FLOW_ADD, RD(word), BASE(word), SIGNED(word));
		break;
	case 15: /* addis */
		flow_emit(insn, FLOW_ADD, RD(word), BASE(word), word << 16);
		break;
	case OP_BC:
	case OP_B:
		decode_branch(code, address, word, insn);
		break;
	case OP_SC:
		insn->clobbers = 0x1ff9;
		break;
	case OP_BRANCH_UNIT:
		decode_indirect(code, address, word, insn);
		break;
	case 24: /* ori, which with 0 is a nop */
		flow_emit(insn, word & 0xffff ? FLOW_OR : FLOW_ADD, RA(word), RD(word),
			  word & 0xffff);
		break;
	case 20 ... 23: /* rotations */
	case 25 ... 29: /* logic */
		insn->clobbers = FLOW_BIT(RA(word));
		break;
	case OP_EXTENDED:
		decode_extended(word, insn);
		break;
	case OP_LWZ ... OP_STFDU:
		decode_memory(word, insn);
		break;
	default:
		insn->control = FLOW_STOP;
	}
}
