// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "unwind/a64_insn.h"

#define SWITCH_REACH 6

static u32 field(u32 word, u32 low, u32 bits)
{
	return word >> low & ((1U << bits) - 1);
}

static int signed_field(u32 word, u32 low, u32 bits)
{
	return (int)(word << (32 - low - bits)) >> (32 - bits);
}

/* For the operands in which 31 is the zero register, and not sp. */
static u32 general(u32 word, u32 low)
{
	return field(word, low, 5) == 31 ? FLOW_NONE : field(word, low, 5);
}

static void clobber(struct flow_insn *insn, u32 reg)
{
	if (reg != FLOW_NONE)
		insn->clobbers |= FLOW_BIT(reg);
}

static void decode_immediate(u32 word, struct flow_insn *insn)
{
	u32 number = field(word, 10, 12) << 12 * field(word, 22, 1);
	u32 half = (u64)field(word, 5, 16) << 16 * field(word, 21, 2);
	u32 rd = field(word, 0, 5);

	if ((word & 0xbf800000) == 0x91000000) { /* add, sub */
		flow_emit(insn, FLOW_ADD, rd, field(word, 5, 5), word >> 30 & 1 ? -number : number);
	} else if ((word & 0x7f800000) == 0x52800000) { /* movz */
		flow_emit(insn, FLOW_ADD, general(word, 0), FLOW_NONE, half);
	} else if ((word & 0xffe00000) == 0xf2a00000) { /* movk, lsl 16 */
		flow_emit(insn, FLOW_AND, general(word, 0), general(word, 0), 0xffff);
		flow_emit(insn, FLOW_OR, general(word, 0), general(word, 0), half);
	} else if (field(word, 23, 3) >= 2 && field(word, 23, 3) <= 4) {
		/* Arithmetic and logic can write sp, unless they set the flags. */
		bool sets_flags = field(word, 23, 3) == 4 ? field(word, 29, 2) == 3 :
							    field(word, 29, 1);

		clobber(insn, sets_flags ? general(word, 0) : rd);
	} else {
		clobber(insn, general(word, 0));
	}
}

static void decode_register(u32 word, struct flow_insn *insn)
{
	enum flow_op_kind kind = word >> 30 & 1 ? FLOW_SUB_REGISTER : FLOW_ADD_REGISTER;

	if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
		flow_emit(insn, FLOW_ADD, general(word, 0), general(word, 16), 0);
	else if ((word & 0xbfe0fc00) == 0x8b206000) /* add and sub, as they are used with sp */
		flow_emit(insn, kind, field(word, 0, 5), field(word, 5, 5), general(word, 16));
	else if ((word & 0x3fe00000) == 0x0b200000) /* their other extensions */
		clobber(insn, field(word, 0, 5));
	else if ((word & 0x1fe00000) != 0x1a400000) /* all but ccmp and ccmn */
		clobber(insn, general(word, 0));
}

struct access {
	u32 count; /* of general registers */
	bool is_load;
	bool is_whole; /* 64 bits each */
	bool writes_back;
	bool is_post_indexed;
	u32 offset;
};

static void emit_access(u32 word, const struct access *access, struct flow_insn *insn)
{
	u32 base = field(word, 5, 5), offset = access->is_post_indexed ? 0 : access->offset;

	for (u32 i = 0; i < access->count; i++) {
		u32 reg = general(word, 10 * i);

		if (access->is_load && (!access->is_whole || reg == base))
			clobber(insn, reg);
		else if (access->is_whole)
			flow_emit(insn, access->is_load ? FLOW_LOAD : FLOW_STORE, reg, base,
				  offset + 8 * i);
	}
	if (access->writes_back)
		flow_emit(insn, FLOW_ADD, base, base, access->offset);
}

static void decode_pair(u32 word, struct flow_insn *insn)
{
	bool is_vector = field(word, 26, 1), is_load = field(word, 22, 1);
	u32 size = field(word, 30, 2), scale = is_vector ? 2 + size : 2 + size / 2;
	struct access access = {
		.count = is_vector ? 0 : 2,
		.is_load = is_load,
		.is_whole = size == 2,
		.writes_back = field(word, 23, 1),
		.is_post_indexed = field(word, 23, 2) == 1,
		/* stgp counts in tag granules. */
		.offset = (u32)signed_field(word, 15, 7)
			  << (size == 1 && !is_vector && !is_load ? 4 : scale),
	};

	emit_access(word, &access, insn);
}

static void decode_single(u32 word, struct flow_insn *insn)
{
	bool is_prefetch = field(word, 30, 2) == 3 && field(word, 22, 2) == 2;
	struct access access = {
		.count = !field(word, 26, 1) && !is_prefetch,
		.is_load = field(word, 22, 2),
		.is_whole = field(word, 30, 2) == 3,
		.offset = 8 * field(word, 10, 12),
	};

	if (!field(word, 24, 1) && field(word, 21, 1)) {
		/* Indexed by a register, or else atomic or authenticated, which always load. */
		if (field(word, 10, 2) != 2) {
			access.count = 1;
			access.is_load = true;
		}
		if (field(word, 10, 2) == 3)
			clobber(insn, field(word, 5, 5));
		access.is_whole = false;
	} else if (!field(word, 24, 1)) {
		access.offset = signed_field(word, 12, 9);
		access.writes_back = field(word, 10, 1);
		access.is_post_indexed = field(word, 10, 2) == 1;
	}
	emit_access(word, &access, insn);
}

static void decode_memory(u32 word, struct flow_insn *insn)
{
	if (field(word, 28, 2) == 3) {
		decode_single(word, insn);
	} else if (field(word, 28, 2) == 2) {
		decode_pair(word, insn);
	} else if (field(word, 26, 1)) {
		if (field(word, 28, 2) == 0 && field(word, 23, 1)) /* ld1 and kin, post-indexed */
			clobber(insn, field(word, 5, 5));
	} else if (field(word, 28, 2) == 0) { /* exclusive and ordered */
		clobber(insn, general(word, 16));
		if (field(word, 22, 1)) {
			clobber(insn, general(word, 0));
			clobber(insn, general(word, 10));
		}
	} else { /* literals; tags and block copies, which may move their base */
		clobber(insn, general(word, 0));
		if (field(word, 24, 1) && field(word, 10, 1))
			clobber(insn, field(word, 5, 5));
	}
}

/* A switch adds an offset from its table to an address; a tail call only loads or moves one. */
static bool is_switch(struct code *code, u64 address, u32 reg)
{
	for (u32 back = 1; back <= SWITCH_REACH; back++) {
		u32 word = a64_fetch(code, address - 4 * back);

		if (field(word, 0, 5) == reg)
			return word >> 24 == 0x8b || (word & 0xffe00c00) == 0xf8600800;
	}
	return false;
}

/* And no computed goto: it uses a scratch register as the PLT does, or follows an epilogue. */
static bool is_tail_call(struct code *code, u64 address, u32 reg)
{
	for (u32 back = 1; back <= SWITCH_REACH; back++) {
		u32 word = a64_fetch(code, address - 4 * back);

		if ((word & 0xfe407fff) == 0xa8407bfd) /* ldp x29, x30 from the stack */
			return true;
	}
	return reg == 16 || reg == 17;
}

static void decode_indirect(struct code *code, u64 address, u32 word, struct flow_insn *insn)
{
	u32 reg = field(word, 5, 5);

	insn->via = A64_LR;
	if (field(word, 21, 3) == 1) {
		insn->control = FLOW_CALL;
	} else if (field(word, 21, 3) == 2) {
		insn->control = FLOW_RETURN;
		insn->via = reg == 31 ? A64_LR : reg; /* retaa and retab name no register */
	} else if (field(word, 21, 3)) {
		insn->control = FLOW_STOP;
	} else if (is_switch(code, address, reg)) {
		insn->control = FLOW_SWITCH;
	} else {
		insn->control = is_tail_call(code, address, reg) ? FLOW_JUMP : FLOW_STOP;
		insn->via = FLOW_NONE;
	}
}

static void branch(struct flow_insn *insn, u64 address, s64 words, u8 condition)
{
	insn->control = FLOW_BRANCH;
	insn->target = address + 4 * words;
	insn->condition = condition;
}

static void decode_control(struct code *code, u64 address, u32 word, struct flow_insn *insn)
{
	if (word >> 26 == 0x25)
		insn->control = FLOW_CALL;
	else if (word >> 26 == 0x05)
		branch(insn, address, signed_field(word, 0, 26), 0);
	else if (word >> 24 == 0x54 || field(word, 25, 6) == 0x1a) /* b.cond, cbz, cbnz */
		branch(insn, address, signed_field(word, 5, 19), FLOW_SOMETIMES);
	else if (field(word, 25, 6) == 0x1b) /* tbz, tbnz */
		branch(insn, address, signed_field(word, 5, 14), FLOW_SOMETIMES);
	else if (word >> 25 == 0x6b)
		decode_indirect(code, address, word, insn);
	else if (word == 0xd4000001) /* svc */
		clobber(insn, 0);
	else if (word >> 21 == 0x6a9) /* mrs */
		clobber(insn, general(word, 0));
	else if (word >> 21 != 0x6a8) /* hints, pointer authentication among them, change nothing */
		insn->control = FLOW_STOP;
}

/* Conversions to integers, fmov, smov and umov. */
static bool leaves_vector_unit(u32 word)
{
	if ((word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000)
		return field(word, 17, 2) != 1 && field(word, 16, 3) != 7;
	return (word & 0xbfe0ec00) == 0x0e002c00;
}

void a64_decode(struct code *code, u64 address, struct flow_insn *insn)
{
	u32 word = a64_fetch(code, address);

	memset(insn, 0, offsetof(struct flow_insn, ops));
	insn->bytes = 4;
	if (field(word, 26, 3) == 4) {
		decode_immediate(word, insn);
	} else if (field(word, 26, 3) == 5) {
		decode_control(code, address, word, insn);
	} else if ((word & 0x0a000000) == 0x08000000) {
		decode_memory(word, insn);
	} else if (field(word, 25, 3) == 5) {
		decode_register(word, insn);
	} else if (field(word, 25, 3) == 7) {
		if (leaves_vector_unit(word))
			clobber(insn, general(word, 0));
	} else if (field(word, 25, 4) == 2) { /* SVE, where only addvl and addpl reach sp */
		clobber(insn,
			(word & 0xffa0f000) == 0x04205000 ? field(word, 0, 5) : general(word, 0));
	} else {
		insn->control = FLOW_STOP;
	}
}

static void decode(void *code, u64 address, struct flow_insn *insn)
{
	a64_decode(code, address, insn);
}

static bool is_data(void *code, u64 address)
{
	return !a64_fetch(code, address);
}

const struct flow_machine a64_machine = {
	.nr_registers = 32,
	.sp = A64_SP,
	.lr = A64_LR,
	.fp = A64_FP,
	.fp2 = FLOW_NONE,
	.call_clobbers = FLOW_BIT(19) - 1,
	.pc_offset_min = -(1 << 28),
	.pc_offset_max = -8,
	.decode = decode,
	.is_data = is_data,
};
