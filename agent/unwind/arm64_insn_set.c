// SPDX-License-Identifier: GPL-2.0
#include "unwind/erratum_veneer.h"
#include "unwind/skim.h"

#define FP 29
#define LR 30
#define SP 31

#define NOP 0xd503201f
#define SVC 0xd4000001
#define PACIASP 0xd503233f
#define NR_RT_SIGRETURN 139
#define NR_CLONE 220

/* sp points at a siginfo of 128 bytes and a ucontext, whose registers begin 184 bytes in. */
#define SIGNAL_SLOT(index) (128 + 184 + 8 * (index))

static u32 signed_field(u32 word, int low, int width)
{
	return sign_extend(bit_field(word, low, width), width);
}

/* For the operands in which 31 is the zero register, and not sp. */
static u32 general(u32 word, u32 low)
{
	return bit_field(word, low, 5) == 31 ? INSN_NONE : bit_field(word, low, 5);
}

static void clobber(struct insn *insn, u32 reg)
{
	if (reg != INSN_NONE)
		insn->clobbers |= BIT(reg);
}

static void set(struct insn *insn, enum insn_op_kind kind, u32 reg, u32 source, u32 number)
{
	if (reg != INSN_NONE)
		insn_emit(insn, kind, reg, source, number);
}

static void decode_immediate(u32 word, struct insn *insn)
{
	u32 number = bit_field(word, 10, 12) << 12 * bit_field(word, 22, 1);
	u32 half = bit_field(word, 5, 16), rd = bit_field(word, 0, 5), op = bit_field(word, 23, 3);

	if ((word & 0xbf800000) == 0x91000000) { /* add, sub */
		set(insn, OP_ADD, rd, bit_field(word, 5, 5), word & BIT(30) ? -number : number);
	} else if ((word & 0x7fc00000) == 0x52800000) { /* movz, lsl 0 or 16 */
		set(insn, OP_ADD, general(word, 0), INSN_NONE, half << 16 * bit_field(word, 21, 1));
	} else if ((word & 0xffe00000) == 0xf2a00000) { /* movk, lsl 16 */
		set(insn, OP_SET_TOP, general(word, 0), rd, half);
	} else if (op >= 2 && op <= 4 && bit_field(word, 22, 4) != 7) { /* not min or max */
		/* Arithmetic and logic can write sp, unless they set the flags. */
		bool sets_flags = op == 4 ? bit_field(word, 29, 2) == 3 : word & BIT(29);

		clobber(insn, sets_flags ? general(word, 0) : rd);
	} else {
		clobber(insn, general(word, 0));
	}
}

static void decode_register(u32 word, struct insn *insn)
{
	enum insn_op_kind kind = word & BIT(30) ? OP_SUB_REGISTER : OP_ADD_REGISTER;

	if ((word & 0xffe0ffe0) == 0xaa0003e0) /* mov */
		set(insn, OP_ADD, general(word, 0), general(word, 16), 0);
	else if ((word & 0xbfe0fc00) == 0x8b206000) /* add and sub, as they are used with sp */
		set(insn, kind, bit_field(word, 0, 5), bit_field(word, 5, 5), general(word, 16));
	else if ((word & 0x3fe00000) == 0x0b200000) /* their other extensions */
		clobber(insn, bit_field(word, 0, 5));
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

static void emit_access(u32 word, const struct access *access, struct insn *insn)
{
	u32 base = bit_field(word, 5, 5), offset = access->is_post_indexed ? 0 : access->offset;

	for (u32 i = 0; i < access->count; i++) {
		u32 reg = general(word, 10 * i);

		if (access->is_load && (!access->is_whole || reg == base))
			clobber(insn, reg);
		else if (access->is_load)
			set(insn, OP_LOAD, reg, base, offset + 8 * i);
		else if (access->is_whole)
			insn_emit(insn, OP_STORE, reg, base, offset + 8 * i);
	}
	if (access->writes_back)
		insn_emit(insn, OP_ADD, base, base, access->offset);
	/* Elsewhere lr may be a spilled variable. */
	insn->opens_frame = !access->is_load && access->is_whole && base == SP && access->count &&
			    general(word, 10 * (access->count - 1)) == LR &&
			    (access->writes_back || (access->count == 2 && general(word, 0) == FP));
}

static void decode_pair(u32 word, struct insn *insn)
{
	bool is_vector = word & BIT(26), is_load = word & BIT(22);
	u32 size = bit_field(word, 30, 2), scale = is_vector ? 2 + size : 2 + size / 2;
	struct access access = {
		.count = is_vector ? 0 : 2,
		.is_load = is_load,
		.is_whole = size == 2,
		.writes_back = word & BIT(23),
		.is_post_indexed = bit_field(word, 23, 2) == 1,
		/* stgp counts in tag granules. */
		.offset = signed_field(word, 15, 7)
			  << (size == 1 && !is_vector && !is_load ? 4 : scale),
	};

	emit_access(word, &access, insn);
}

static void decode_single(u32 word, struct insn *insn)
{
	bool is_prefetch = bit_field(word, 30, 2) == 3 && bit_field(word, 22, 2) == 2;
	struct access access = {
		.count = !(word & BIT(26)) && !is_prefetch,
		.is_load = bit_field(word, 22, 2),
		.is_whole = bit_field(word, 30, 2) == 3,
		.offset = 8 * bit_field(word, 10, 12),
	};

	if (!(word & BIT(24)) && word & BIT(21)) {
		/* Indexed by a register, or else atomic or authenticated, which always load. */
		if (bit_field(word, 10, 2) != 2) {
			access.count = 1;
			access.is_load = true;
		}
		if (bit_field(word, 10, 2) == 3)
			clobber(insn, bit_field(word, 5, 5));
		access.is_whole = false;
	} else if (!(word & BIT(24))) {
		access.offset = signed_field(word, 12, 9);
		access.writes_back = word & BIT(10);
		access.is_post_indexed = bit_field(word, 10, 2) == 1;
	}
	emit_access(word, &access, insn);
}

static void decode_literal(u32 at, u32 word, struct insn *insn)
{
	u32 size = bit_field(word, 30, 2);

	if (size < 3)
		insn_emit(insn, OP_READ, word & BIT(26) ? 4 << size : 4 << (size & 1), INSN_NONE,
			  at + 4 * signed_field(word, 5, 19));
	if (size < 3 && !(word & BIT(26)))
		clobber(insn, general(word, 0));
}

static void decode_memory(u32 at, u32 word, struct insn *insn)
{
	u32 family = bit_field(word, 28, 2);

	if (family == 3) {
		decode_single(word, insn);
	} else if (family == 2) {
		decode_pair(word, insn);
	} else if (family == 1 && !(word & BIT(24))) {
		decode_literal(at, word, insn);
	} else if (word & BIT(26)) {
		if (!family && word & BIT(23)) /* ld1 and kin, post-indexed */
			clobber(insn, bit_field(word, 5, 5));
	} else if (!family) { /* exclusive and ordered */
		clobber(insn, general(word, 16));
		if ((word & 0xbfa00000) == 0x08200000) /* casp */
			clobber(insn, general(word | BIT(16), 16));
		if (word & BIT(22)) {
			clobber(insn, general(word, 0));
			clobber(insn, general(word, 10));
		}
	} else { /* unscaled ordered accesses, and tags */
		clobber(insn, general(word, 0));
		if (word & BIT(10))
			clobber(insn, bit_field(word, 5, 5));
	}
}

static void decode_indirect(const struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	u32 op = bit_field(word, 21, 3), before = window_word(decoder->window, at - 4);

	insn->via = bit_field(word, 5, 5);
	if (op == 1) {
		insn->control = INSN_CALL_REGISTER;
	} else if (op == 2) {
		insn->control = INSN_RETURN;
		if (insn->via == 31) /* retaa and retab name no register */
			insn->via = LR;
	} else if (op) {
		insn->control = INSN_INVALID;
	} else { /* the PLT has add x16, x16, #n; br x17 */
		insn->control = insn->via == 17 && (before & 0xffc003ff) == 0x91000210 ?
					INSN_STUB_JUMP :
					INSN_JUMP;
	}
}

static void branch(struct insn *insn, u32 at, u32 words, u8 condition)
{
	insn->control = INSN_BRANCH;
	insn->target = at + 4 * words;
	insn->condition = condition;
}

static void decode_control(const struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	if (bit_field(word, 26, 5) == 0x05) {
		branch(insn, at, signed_field(word, 0, 26), 0);
		if (word & BIT(31))
			insn->control = INSN_CALL;
	} else if (word >> 24 == 0x54 || bit_field(word, 25, 6) == 0x1a) { /* b.cond, cbz, cbnz */
		branch(insn, at, signed_field(word, 5, 19), INSN_SOMETIMES);
	} else if (bit_field(word, 25, 6) == 0x1b) { /* tbz, tbnz */
		branch(insn, at, signed_field(word, 5, 14), INSN_SOMETIMES);
	} else if (word >> 25 == 0x6b) {
		decode_indirect(decoder, at, word, insn);
	} else if (word == SVC) {
		insn->control = INSN_SYSTEM_CALL;
	} else if (word >> 21 == 0x6a9) { /* mrs */
		clobber(insn, general(word, 0));
	} else if (word >> 21 != 0x6a8) { /* hints, pointer authentication among them, do nothing */
		insn->control = word >> 24 == 0xd4 ? INSN_TRAP : INSN_INVALID;
	}
}

/* Conversions to integers, fmov, smov and umov. */
static bool leaves_vector_unit(u32 word)
{
	if ((word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000)
		return bit_field(word, 17, 2) != 1 && bit_field(word, 16, 3) != 7;
	return (word & 0xbfe0ec00) == 0x0e002c00;
}

static void decode(struct decoder *decoder, u32 at, struct insn *insn)
{
	u32 word = window_word(decoder->window, at);

	if (bit_field(word, 26, 3) == 4) {
		decode_immediate(word, insn);
	} else if (bit_field(word, 26, 3) == 5) {
		decode_control(decoder, at, word, insn);
	} else if ((word & 0x0a000000) == 0x08000000) {
		decode_memory(at, word, insn);
	} else if (bit_field(word, 25, 3) == 5) {
		decode_register(word, insn);
	} else if (bit_field(word, 25, 3) == 7) {
		if (leaves_vector_unit(word))
			clobber(insn, general(word, 0));
	} else if (bit_field(word, 25, 4) == 2) { /* SVE, where only addvl and addpl reach sp */
		clobber(insn, (word & 0xffa0f000) == 0x04205000 ? bit_field(word, 0, 5) :
								  general(word, 0));
	} else {
		insn->control = INSN_INVALID;
	}
}

static u32 padding_bytes(const struct code_window *window, u32 at)
{
	u32 word = window_word(window, at);

	/* Padding ends at a multiple of 8. glibc's assembly begins with a nop in place of bti. */
	if (word == NOP && (window->address + at) % 8 == 0) {
		u32 next = window_word(window, at + 4);

		return !next || next == NOP ? 4 : 0;
	}
	return !word || word == NOP ? 4 : 0;
}

static bool is_like_prologue(const struct code_window *window, u32 at)
{
	u32 word = window_word(window, at);

	/* sub sp, sp, #n; stp Xt, Xu, [sp, #-n]!; str Xt, [sp, #-n]! */
	return word == PACIASP || (word & 0xff8003ff) == 0xd10003ff ||
	       (word & 0xffe003e0) == 0xa9a003e0 || (word & 0xfff00fe0) == 0xf8100fe0;
}

static const struct fieldprof_rule *signal_rule(u32 number)
{
	static const struct fieldprof_rule rule = {
		.kind = FIELDPROF_RULE_SIGNAL,
		.cfa = SIGNAL_SLOT(SP),
		.pc = SIGNAL_SLOT(32),
		.fp = SIGNAL_SLOT(FP),
		.fp2 = FIELDPROF_SLOT_LOST,
		.lr = SIGNAL_SLOT(LR),
	};

	return number == NR_RT_SIGRETURN ? &rule : NULL;
}

const struct insn_set insn_set_arm64 = {
	.align_shift = 2,
	.sp = SP,
	.lr = LR,
	.fp = FP,
	.fp2 = INSN_NONE,
	.call_clobbers = (BIT(19) - 1) | BIT(LR),
	.system_call_register = 8,
	.nr_clone = NR_CLONE,
	.decode = decode,
	.skim = { skim_arm64 },
	.padding_bytes = padding_bytes,
	.is_like_prologue = is_like_prologue,
	.signal_rule = signal_rule,
	.is_veneer = arm64_is_veneer,
};
