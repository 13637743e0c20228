// SPDX-License-Identifier: GPL-2.0
/*
 * 32-bit PowerPC. The ABI keeps the back chain whole at every instruction, and has one place for a
 * saved return address. So what matters is whether a function has its frame just now, and whether
 * the return address is in that place, in lr, or on its way between them.
 */
#include "unwind/powerpc_bss_plt.h"
#include "unwind/skim.h"
#include "unwind/table_builder.h"

#define SP 1
#define FP 31
#define OLD_SP 11 /* where an epilogue has the caller's sp */
/* Compilers leave r2 and r13 alone, so r2 can go by r13's number and leave its own to lr. */
#define LR 2
#define GENERAL(number) ((number) == 2 ? 13 : (number))

#define FIELD_D(word) ((word) >> 21 & 31)
#define RD(word) GENERAL(FIELD_D(word))
#define RA(word) GENERAL((word) >> 16 & 31)
#define RB(word) GENERAL((word) >> 11 & 31)
#define EXTENDED(word) ((word) >> 1 & 1023)
#define SPR(word) ((word) >> 11 & 1023)
#define SIGNED(word) ((u32)(short)(word))
/* As a base, r0 reads as zero. */
#define BASE(word) (RA(word) ?: INSN_NONE)

#define BLRL 0x4e800021
#define MFLR_R0 0x7c0802a6
#define MFLR_R30 0x7fc802a6
#define MTLR_R0 0x7c0803a6
#define BLR 0x4e800020
#define SAVE_R0 0x90010004 /* stw r0,4(r1) */
#define NOP 0x60000000
#define TRAP 0x7fe00008
#define TRAP_IF_EQUAL 0x7c800008 /* tweq r0,r0 */
#define SPR_LR 0x100 /* its halves swapped, as instructions have it */

#define MAX_LONGJMP_BYTES 256

#define NR_SIGRETURN 119
#define NR_CLONE 120
#define NR_RT_SIGRETURN 172

/* From sp to the saved registers: a gap and a sigcontext; a gap, a siginfo and most of a ucontext. */
#define SIGNAL_REGISTERS (64 + 32)
#define RT_SIGNAL_REGISTERS (80 + 128 + 192)
#define SIGNAL_RULE(registers)                                                              \
	{                                                                                   \
		.kind = FIELDPROF_RULE_SIGNAL, .cfa = (registers) + 4 * SP,                 \
		.pc = (registers) + 4 * 32, .fp = (registers) + 4 * 12, .fp2 = (registers), \
		.lr = (registers) + 4 * 36,                                                 \
	}

enum opcode {
	PPC_VECTOR = 4,
	PPC_BC = 16,
	PPC_SC,
	PPC_B,
	PPC_BRANCH_UNIT,
	PPC_EXTENDED = 31,
	PPC_LWZ,
	PPC_STW = 36,
	PPC_STWU,
	PPC_LMW = 46,
	PPC_STMW,
	PPC_STFD = 54,
	PPC_STFDU,
};

enum extended_opcode {
	X_TW = 4,
	X_BCLR = 16,
	X_STWUX = 183,
	X_ADD = 266,
	X_XOR = 316,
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

/* Of the loads and stores from lwz to stfdu, those that load a general register. */
static bool loads_general(u32 opcode)
{
	return opcode < PPC_LMW && !(opcode & 4);
}

/* With another register to store, it is alloca() moving the back chain along. */
static void note_chain(u32 word, struct insn *insn)
{
	if (RA(word) != SP || RD(word) != SP)
		return;
	insn_emit(insn, OP_CHAIN, SP, SP, 0);
	insn->opens_frame = true;
}

static void decode_memory(u32 word, struct insn *insn)
{
	u32 opcode = word >> 26;

	if (opcode == PPC_LWZ && RD(word) == SP && RA(word) != SP)
		insn_emit(insn, OP_UNCHAIN, SP, INSN_NONE, 0);
	if (opcode == PPC_LMW)
		insn->clobbers = U32_MAX << FIELD_D(word) & ~BIT(LR);
	else if ((opcode & ~1) == PPC_LWZ)
		insn_emit(insn, OP_LOAD, RD(word), BASE(word), SIGNED(word));
	else if ((opcode & ~1) == PPC_STW)
		insn_emit(insn, OP_STORE, RD(word), BASE(word), SIGNED(word));
	else if (loads_general(opcode))
		insn->clobbers = BIT(RD(word));
	if (opcode & 1 && opcode != PPC_STMW)
		insn_emit(insn, OP_ADD, RA(word), RA(word), SIGNED(word));
	if (opcode == PPC_STWU)
		note_chain(word, insn);
}

/* The low five bits of an extended opcode sort it into a family. */
static u32 written_by_extended(u32 word)
{
	u32 rd = BIT(RD(word)), ra = BIT(RA(word));
	u32 extended = EXTENDED(word), opcode = PPC_LWZ + extended / 32;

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
		       (opcode & 1 && opcode <= PPC_STFDU ? ra : 0);
	case 24 ... 28: /* shifts and logic */
		return ra;
	default:
		return extended == X_LWBRX || extended == X_LHBRX || extended == X_MFPMR ? rd : 0;
	}
}

static void decode_extended(u32 word, struct insn *insn)
{
	bool names_lr = SPR(word) == SPR_LR;
	u32 extended = EXTENDED(word);

	if (word == TRAP || word == TRAP_IF_EQUAL) {
		insn->control = INSN_TRAP;
	} else if (extended == X_MFSPR && names_lr) {
		insn_emit(insn, OP_ADD, RD(word), LR, 0);
	} else if (extended == X_MTSPR && names_lr) {
		insn_emit(insn, OP_ADD, LR, RD(word), 0);
	} else if (extended == X_OR && RD(word) == RB(word)) {
		insn_emit(insn, OP_ADD, RA(word), RD(word), 0);
	} else if (extended == X_ADD) {
		insn_emit(insn, OP_ADD_REGISTER, RD(word), RA(word), RB(word));
	} else if (extended == X_STWUX && RD(word) == SP) {
		insn_emit(insn, OP_ADD_REGISTER, RA(word), RA(word), RB(word));
		note_chain(word, insn);
	} else {
		insn->clobbers = written_by_extended(word);
	}
}

static bool is_spe_store(u32 word)
{
	return word >> 26 == PPC_VECTOR && (word & 0x7e0) == 0x320;
}

/* Of evcmp, and of the cmp and tst of evfs, efs and efd, which write the condition register alone. */
static bool is_spe_comparison(u32 word)
{
	switch (word & 0x7ff) {
	case 0x230 ... 0x234:
		return true;
	case 0x280 ... 0x29f:
	case 0x2c0 ... 0x2ff:
		return (word & 0xf) >= 0xc && (word & 0xf) <= 0xe;
	default:
		return false;
	}
}

/*
 * What a prologue calls while the return address is in r0: the blrl before the GOT, to learn its
 * address; or _savegpr and kin, which work below r11. The callee may lie outside the window.
 */
static bool calls_helper(const struct code_window *window, u32 at, u32 target)
{
	u32 first = window_word(window, target), opcode = first >> 26;

	if (first == BLRL || window_word(window, at + 4) == MFLR_R30 ||
	    (window->got_blrl && window->got_blrl == (u32)(window->address + target)))
		return true;
	return RA(first) == OLD_SP && RD(first) >= 14 &&
	       (is_spe_store(first) ||
		((opcode == PPC_STW || opcode == PPC_STFD || opcode == PPC_LWZ) && first & 0x8000));
}

static bool is_conditional(u32 word)
{
	return (FIELD_D(word) & 0x14) != 0x14;
}

static bool is_like_prologue(const struct code_window *window, u32 at)
{
	u32 word = window_word(window, at);

	return word >> 15 == 0x94218000 >> 15 || /* stwu r1,-n(r1) */
	       (word == MFLR_R0 && window_word(window, at + 4) == SAVE_R0);
}

/* musl's entry code reads the word that its bl skips. A prologue would move lr to r0. */
static bool skips_data(const struct code_window *window, u32 at, u32 target)
{
	u32 word = window_word(window, target);

	return target == at + 8 && (word & ~(31U << 21)) == MFLR_R0 && word != MFLR_R0;
}

/*
 * Code finds its own address by calling the next instruction, or by a call of a trap that is never
 * taken. But a function that never returns may also end in a call of the one behind it.
 */
static bool only_sets_lr(const struct code_window *window, u32 at, u32 word, u32 target)
{
	if (word >> 26 == PPC_BC)
		return target == at + 4 || window_word(window, target) == TRAP_IF_EQUAL;
	return target == at + 4 && !is_like_prologue(window, target);
}

static void decode_branch(const struct decoder *decoder, u32 at, u32 word, struct insn *insn)
{
	bool is_short = word >> 26 == PPC_BC;
	u32 offset = is_short ? SIGNED(word & ~3) : sign_extend(word & 0x3fffffc, 26);

	insn->control = INSN_BRANCH;
	insn->target = offset + (word & 2 ? -(u32)decoder->window->address : at);
	if (is_short && is_conditional(word))
		insn->condition = INSN_SOMETIMES;
	if (!(word & 1))
		return;
	if (only_sets_lr(decoder->window, at, word, insn->target)) {
		insn->control = INSN_NEXT;
		insn->condition = 0;
		insn->clobbers = BIT(LR);
	} else if (is_short ? !insn->condition : skips_data(decoder->window, at, insn->target)) {
		/* bcl 20,31 may skip a word of data too. */
		insn->clobbers = BIT(LR);
		if (offset == 8)
			insn_emit(insn, OP_READ, 4, INSN_NONE, at + 4);
	} else {
		insn->control = calls_helper(decoder->window, at, insn->target) ? INSN_CALL_HELPER :
										  INSN_CALL;
	}
}

static void decode_indirect(u32 word, struct insn *insn)
{
	if (EXTENDED(word) != X_BCLR && EXTENDED(word) != X_BCCTR)
		return;
	if (is_conditional(word))
		insn->condition = INSN_SOMETIMES;
	insn->via = EXTENDED(word) == X_BCLR ? LR : INSN_NONE;
	if (word & 1)
		insn->control = INSN_CALL_REGISTER;
	else
		insn->control = EXTENDED(word) == X_BCLR ? INSN_RETURN : INSN_JUMP;
}

static void decode(struct decoder *decoder, u32 at, struct insn *insn)
{
	u32 word = window_word(decoder->window, at);

	switch (word >> 26) {
	case 3: /* twi */
	case 10 ... 11: /* comparisons */
	case 59: /* floating point */
	case 60:
	case 63:
		break;
	case PPC_VECTOR: /* SPE works in the general registers, but never in sp; AltiVec does not */
		if (!is_spe_store(word) && !is_spe_comparison(word) && RD(word) != SP)
			insn->clobbers = BIT(RD(word));
		break;
	case 7 ... 8: /* mulli, subfic */
	case 12 ... 13: /* addic */
		insn->clobbers = BIT(RD(word));
		break;
	case 14: /* addi */
		insn_emit(insn, OP_ADD, RD(word), BASE(word), SIGNED(word));
		break;
	case 15: /* addis */
		insn_emit(insn, OP_ADD, RD(word), BASE(word), word << 16);
		break;
	case PPC_BC:
	case PPC_B:
		decode_branch(decoder, at, word, insn);
		break;
	case PPC_SC:
		insn->control = INSN_SYSTEM_CALL;
		break;
	case PPC_BRANCH_UNIT:
		decode_indirect(word, insn);
		break;
	case 24: /* ori, which with 0 is a nop */
		insn_emit(insn, word & 0xffff ? OP_OR : OP_ADD, RA(word), RD(word), word & 0xffff);
		if (word == NOP)
			insn->nr_ops = 0;
		break;
	case 20 ... 23: /* rotations */
	case 25 ... 29: /* logic */
		insn->clobbers = BIT(RA(word));
		break;
	case PPC_EXTENDED:
		decode_extended(word, insn);
		break;
	case PPC_LWZ ... PPC_STFDU:
		decode_memory(word, insn);
		break;
	default:
		insn->control = INSN_INVALID;
	}
}

/* r0 may be getting the number of a system call, and the others the caller's sp. */
static inline u32 skim_sum(u32 watched, u32 source, u32 result)
{
	if (BIT(result) & (BIT(0) | BIT(OLD_SP) | BIT(12) | BIT(FP)))
		return source == SP || !result ? SKIM_STOP :
						 unless_watched(watched, source, BIT(result));
	return source == SP ? BIT(result) : unless_watched(watched, source, BIT(result));
}

static inline u32 skim_written(u32 word, u32 watched)
{
	switch (word >> 26) {
	case 10 ... 11:
	case 38: /* stb */
	case 44: /* sth */
	case 48:
	case 50:
	case 52:
	case PPC_STFD:
	case 59:
	case 63:
		return 0;
	case 7 ... 8:
	case 12 ... 13:
	case 34: /* lbz */
	case 40: /* lhz */
	case 42:
		return BIT(RD(word));
	case 14 ... 15:
		return skim_sum(watched, RA(word), RD(word));
	case 20 ... 23:
	case 25 ... 29:
		return BIT(RA(word));
	case PPC_LWZ:
		return skim_sum(watched, RA(word), RD(word));
	case PPC_STW:
		return unless_watched(watched, RD(word), 0);
	case PPC_EXTENDED:
		if (EXTENDED(word) == X_OR || EXTENDED(word) == X_ADD)
			return EXTENDED(word) == X_OR ? skim_sum(watched, RD(word), RA(word)) :
							skim_sum(watched, RA(word), RD(word));
		return EXTENDED(word) == X_TW || EXTENDED(word) % 32 == 19 ?
			       SKIM_STOP :
			       written_by_extended(word);
	default:
		return SKIM_STOP;
	}
}

static void skim_powerpc(struct decoder *decoder, struct skim *skim)
{
	u32 watched = skim->watched, *cell = skim->cell, at = skim->at;

	for (; skim_may_pass(skim, *cell, &watched); at += 4) {
		u32 word = window_word(decoder->window, at), written = skim_written(word, watched);

		if (!(written & skim->guarded))
			watched &= ~written;
		else if (word >> 26 != PPC_BC || word & 3 || !is_conditional(word) ||
			 !skim_add_target(skim, at + SIGNED(word)))
			break;
		*cell++ |= skim->frame;
	}
	skim->at = at;
	skim->watched = watched;
}

static u32 padding_bytes(const struct code_window *window, u32 at)
{
	u32 word = window_word(window, at);

	/* Clang puts the distance to the GOT before a function. */
	return word >> 26 == 0 || word == NOP ? 4 : 0;
}

static const struct fieldprof_rule *signal_rule(u32 number)
{
	static const struct fieldprof_rule plain = SIGNAL_RULE(SIGNAL_REGISTERS);
	static const struct fieldprof_rule rt = SIGNAL_RULE(RT_SIGNAL_REGISTERS);

	if (number == NR_SIGRETURN)
		return &plain;
	return number == NR_RT_SIGRETURN ? &rt : NULL;
}

/* Any function's body, whatever the size of its frame; and the epilogues that functions share. */
static void helper_frame(struct frame_layout *frame)
{
	frame->sp = NO_OFFSET;
	frame->fp2 = 0;
	frame->has_link = true;
	frame->slot[KEPT_PC] = 4;
	frame->holder[KEPT_PC] = INSN_NONE;
}

/* Whether it goes on to the next instruction, and leaves sp and the @registers alone. */
static bool keeps(const struct code_window *window, u32 at, u32 registers)
{
	struct decoder decoder = { .window = window };
	struct insn insn;

	insn_decode(&insn_set_powerpc, &decoder, at, &insn);
	return insn.control == INSN_NEXT && !(insn_written(&insn) & (registers | BIT(SP)));
}

/*
 * glibc's longjmp() switches stacks, and then restores registers for setjmp()'s caller, which takes long
 * where the kernel emulates floating point. Up to @unmask, r0 has its return address xor another register.
 */
static void add_longjmp(const struct code_window *window, u32 unmask, u32 mask,
			struct table_builder *builder)
{
	struct fieldprof_rule rule = { .kind = FIELDPROF_RULE_CALLED,
				       .pc = FIELDPROF_SLOT_SAME,
				       .fp = FIELDPROF_SLOT_LOST,
				       .fp2 = FIELDPROF_SLOT_LOST };
	u32 start = unmask, end = unmask + 8;

	while (end - unmask < MAX_LONGJMP_BYTES && keeps(window, end, BIT(LR)))
		end += 4;
	if (window_word(window, end) != BLR)
		return;
	while (unmask - start < MAX_LONGJMP_BYTES && keeps(window, start - 4, BIT(0) | BIT(mask)))
		start -= 4;
	table_builder_override(builder, window->address + unmask + 8, window->address + end + 4,
			       table_builder_rule(builder, &rule));
	rule.kind = FIELDPROF_RULE_MASKED;
	rule.base = mask - FIELDPROF_FIRST_POWERPC_ANCHOR;
	table_builder_override(builder, window->address + start, window->address + unmask + 4,
			       table_builder_rule(builder, &rule));
}

static void add_longjmps(const struct code_window *window, u32 at, u32 end,
			 struct table_builder *builder)
{
	for (; at < end; at += 4) {
		u32 before = window_word(window, at) == MTLR_R0 ? window_word(window, at - 4) : 0;

		if (before >> 26 == PPC_EXTENDED && EXTENDED(before) == X_XOR && !RA(before) &&
		    !RB(before) && RD(before) >= FIELDPROF_FIRST_POWERPC_ANCHOR)
			add_longjmp(window, at - 4, RD(before), builder);
	}
}

const struct insn_set insn_set_powerpc = {
	.align_shift = 2,
	.has_back_chain = true,
	.sp = SP,
	.lr = LR,
	.fp = FP,
	.fp2 = OLD_SP,
	.call_clobbers = 0x1ff9 | BIT(LR),
	.system_call_register = 0,
	.nr_clone = NR_CLONE,
	.decode = decode,
	.skim = { skim_powerpc },
	.padding_bytes = padding_bytes,
	.is_like_prologue = is_like_prologue,
	.signal_rule = signal_rule,
	.helper_frame = helper_frame,
	.add_longjmps = add_longjmps,
	.find_got_blrl = bss_plt_find_blrl,
};
