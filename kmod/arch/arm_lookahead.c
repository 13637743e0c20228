// SPDX-License-Identifier: GPL-2.0
#include <linux/bitops.h>

#include <asm/opcodes.h>

#include "arm_lookahead.h"
#include "code_path.h"
#include "kernel_stack.h"

#define IS_THUMB IS_ENABLED(CONFIG_THUMB2_KERNEL)
#define FP_BIT BIT(IS_THUMB ? 7 : 11)
#define LR_BIT BIT(14)
#define PC_BIT BIT(15)
/* A shorter path may well end in the prologue that it began in. */
#define FAR_STEPS 12

enum op_kind {
	OP_OTHER,
	OP_ADD_SP, /* of @value bytes */
	OP_SET_FP, /* to @value bytes above sp */
	OP_ADD_FP,
	OP_SET_SP, /* to fp */
	OP_PUSH, /* of the registers in @value */
	OP_POP,
	OP_CALL,
	OP_LEAVE, /* a return to lr, or a tail call through a register */
	OP_JUMP, /* to @value bytes beyond the next instruction */
	OP_BRANCH, /* the same, on a condition */
	OP_IF_THEN, /* makes the next @value instructions conditional */
	OP_DEAD_END, /* a trap, a switch, or another way of setting sp */
};

struct op {
	enum op_kind kind;
	int value;
};

#define OP(kind, value) ((struct op){ OP_##kind, value })

static __always_inline struct op decode_thumb16(u32 insn)
{
	if (likely(insn < 0xaf00 && !MATCHES(insn, 0xfc00, 0x4400)))
		return MATCHES(insn, 0xff00, 0x3700) ? OP(ADD_FP, insn & 0xff) : OP(OTHER, 0);
	if (insn == 0x466f || insn == 0x46bd) /* mov r7, sp; mov sp, r7 */
		return insn == 0x466f ? OP(SET_FP, 0) : OP(SET_SP, 0);
	if (MATCHES(insn, 0xf800, 0xe000))
		return OP(JUMP, sign_extend32(insn, 10) * 2 + 2);
	if (MATCHES(insn, 0xf000, 0xd000))
		return insn < 0xde00 ? OP(BRANCH, (s8)insn * 2 + 2) : OP(DEAD_END, 0);
	if (MATCHES(insn, 0xf500, 0xb100)) /* cbz */
		return OP(BRANCH, (insn >> 2 & 0x3e) + (insn >> 3 & 0x40) + 2);
	if (MATCHES(insn, 0xff00, 0xb000))
		return OP(ADD_SP, (insn & 0x7f) * (insn & 0x80 ? -4 : 4));
	if (MATCHES(insn, 0xff00, 0xaf00))
		return OP(SET_FP, (insn & 0xff) * 4);
	if (MATCHES(insn, 0xfe00, 0xb400))
		return OP(PUSH, (insn & 0xff) | (insn & 0x100 ? LR_BIT : 0));
	if (MATCHES(insn, 0xfe00, 0xbc00))
		return OP(POP, (insn & 0xff) | (insn & 0x100 ? PC_BIT : 0));
	if (MATCHES(insn, 0xff00, 0xbf00) && insn & 15)
		return OP(IF_THEN, 4 - __ffs(insn));
	if (MATCHES(insn, 0xff80, 0x4780)) /* blx */
		return OP(CALL, 0);
	if (MATCHES(insn, 0xff80, 0x4700) || insn == 0x46f7) /* bx; mov pc, lr */
		return OP(LEAVE, 0);
	return MATCHES(insn, 0xfd85, 0x4485) ? OP(DEAD_END, 0) :
					       OP(OTHER, 0); /* add or mov to sp or pc */
}

static __always_inline struct op decode_wide_branch(u32 insn)
{
	u32 sign = insn >> 26 & 1, j1 = insn >> 13 & 1, j2 = insn >> 11 & 1,
	    low = (insn & 0x7ff) << 1;

	if (insn & 0x4000)
		return OP(CALL, 0);
	if (insn & 0x1000)
		return OP(JUMP, -sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 |
					(insn >> 4 & 0x3ff000) | low);
	if (!MATCHES(insn, 0x03800000, 0x03800000))
		return OP(BRANCH, -sign << 20 | j2 << 19 | j1 << 18 | (insn >> 4 & 0x3f000) | low);
	return sign || MATCHES(insn, 0xffff0000, 0xf3de0000) ? OP(DEAD_END, 0) :
							       OP(OTHER, 0); /* udf, eret */
}

/* Of an addition or a subtraction. */
static __always_inline u32 wide_immediate(u32 insn)
{
	u32 value = (insn >> 15 & 0x800) | (insn >> 4 & 0x700) | (insn & 0xff);

	return insn & BIT(25) || value <= 0xff ? value : ror32(0x80 | (value & 0x7f), value >> 7);
}

static __always_inline struct op decode_wide_write_of_sp(u32 insn)
{
	u32 bytes = wide_immediate(insn);

	if (MATCHES(insn, 0xfbef0000, 0xf10d0000) || MATCHES(insn, 0xfbff0000, 0xf20d0000))
		return OP(ADD_SP, bytes);
	if (MATCHES(insn, 0xfbef0000, 0xf1ad0000) || MATCHES(insn, 0xfbff0000, 0xf2ad0000))
		return OP(ADD_SP, -bytes);
	return OP(DEAD_END, 0);
}

static __always_inline struct op decode_thumb32(u32 insn)
{
	if (MATCHES(insn, 0xf8008000, 0xf0008000))
		return decode_wide_branch(insn);
	if (MATCHES(insn, 0xfbef0f00, 0xf1070700) || MATCHES(insn, 0xfbff0f00, 0xf2070700))
		return OP(ADD_FP, wide_immediate(insn));
	if (MATCHES(insn, 0xf8000000, 0xf0000000) || MATCHES(insn, 0xfe000000, 0xea000000))
		return MATCHES(insn, 0xf00, 0xd00) ? decode_wide_write_of_sp(insn) : OP(OTHER, 0);
	if (MATCHES(insn, 0x000f0000, 0x000d0000)) {
		if (insn >> 16 == 0xe92d || insn >> 16 == 0xe8bd)
			return insn >> 16 == 0xe92d ? OP(PUSH, (u16)insn) : OP(POP, (u16)insn);
		if (MATCHES(insn, 0xffff0fff, 0xf84d0d04))
			return OP(PUSH, BIT(insn >> 12 & 15));
		if (MATCHES(insn, 0xffff0fff, 0xf85d0b04))
			return OP(POP, BIT(insn >> 12 & 15));
		if (MATCHES(insn, 0xfe600000, 0xe8600000) || MATCHES(insn, 0xffe00900, 0xf8400900))
			return OP(DEAD_END, 0); /* any other load or store that moves sp */
	}
	if (MATCHES(insn, 0xfff0ffe0, 0xe8d0f000) || MATCHES(insn, 0xff70f000, 0xf850f000) ||
	    MATCHES(insn, 0xfe508000, 0xe8108000))
		return OP(DEAD_END, 0); /* tbb, ldr pc, ldm with pc */
	return OP(OTHER, 0);
}

static __always_inline struct op decode_arm(u32 insn)
{
	if (MATCHES(insn, 0x0f000000, 0x0a000000))
		return OP(JUMP, sign_extend32(insn, 23) * 4 + 4);
	if (MATCHES(insn, 0x0f000000, 0x0b000000) || MATCHES(insn, 0x0ffffff0, 0x012fff30))
		return OP(CALL, 0);
	if (MATCHES(insn, 0x0fff0000, 0x092d0000))
		return OP(PUSH, (u16)insn);
	if (MATCHES(insn, 0x0fff0000, 0x08bd0000))
		return OP(POP, (u16)insn);
	if (MATCHES(insn, 0x0fff0fff, 0x052d0004))
		return OP(PUSH, BIT(insn >> 12 & 15));
	if (MATCHES(insn, 0x0fff0fff, 0x049d0004))
		return OP(POP, BIT(insn >> 12 & 15));
	if (MATCHES(insn, 0x0fffff00, 0x028db000))
		return OP(SET_FP, insn & 0xff);
	if (MATCHES(insn, 0x0ff000f0, 0x07f000f0) ||
	    MATCHES(insn, 0x0e108000, 0x08108000)) /* udf, ldm with pc */
		return OP(DEAD_END, 0);
	if (likely(!MATCHES(insn, 0x0800d000,
			    0x0000d000))) /* the rest have sp or pc as their target */
		return OP(OTHER, 0);
	if (MATCHES(insn, 0x0ffffff0, 0x012fff10) ||
	    MATCHES(insn, 0x0fffffff, 0x01a0f00e)) /* bx; mov pc, lr */
		return OP(LEAVE, 0);
	if (MATCHES(insn, 0x0ffff000, 0x028dd000) || MATCHES(insn, 0x0ffff000, 0x024dd000))
		return OP(ADD_SP, ror32(insn & 0xff, insn >> 7 & 30) * (insn & BIT(23) ? 1 : -1));
	/* Hints, moves to the status register and divisions have ones there. */
	return MATCHES(insn, 0x0d900000, 0x01000000) || MATCHES(insn, 0x06000010, 0x06000010) ?
		       OP(OTHER, 0) :
		       OP(DEAD_END, 0);
}

/* A conditional instruction is passed over, unless it ends the path. */
static __always_inline struct op on_condition(struct op op)
{
	if (op.kind == OP_CALL || op.kind == OP_LEAVE || (op.kind == OP_POP && op.value & PC_BIT))
		return op;
	return op.kind == OP_JUMP ? OP(BRANCH, op.value) : OP(OTHER, 0);
}

struct run {
	struct code_path path;
	unsigned long sp, fp, lr;
	unsigned long top; /* the highest sp so far; the path itself would write what lies below */
	unsigned long dead_end; /* an address in the last one */
	unsigned int conditionals; /* that are left of an IT block */
	bool has_pushed_link; /* alone, and with the last instruction */
	bool has_popped_link;
};

/* These return false at the path's end. */
static __always_inline bool read_arm(struct run *run, struct op *op)
{
	const u32 *code = code_path_next(&run->path, sizeof(*code));
	u32 insn;

	if (!code)
		return false;
	insn = __mem_to_opcode_arm(*code);
	*op = insn >> 28 == 0xf ? OP(OTHER, 0) : decode_arm(insn);
	if (insn >> 28 != 0xe)
		*op = on_condition(*op);
	return true;
}

static __always_inline bool read_thumb(struct run *run, struct op *op)
{
	const u16 *code = code_path_next(&run->path, sizeof(*code));
	u32 first;

	if (!code)
		return false;
	first = __mem_to_opcode_thumb16(*code);
	if (first < 0xe800) {
		*op = decode_thumb16(first);
	} else {
		code = code_path_next(&run->path, sizeof(*code));
		if (!code)
			return false;
		*op = decode_thumb32(first << 16 | __mem_to_opcode_thumb16(*code));
	}
	if (unlikely(run->conditionals)) {
		run->conditionals--;
		*op = on_condition(*op);
	}
	return true;
}

static enum ahead pop(struct run *run, u32 registers)
{
	unsigned long fp_slot = run->sp + hweight16(registers & (FP_BIT - 1)) * sizeof(long);

	run->sp += hweight16(registers) * sizeof(long);
	run->has_popped_link |= registers & LR_BIT;
	if (registers & FP_BIT && fp_slot >= run->top)
		read_kernel(&run->fp, fp_slot);
	if (registers & (LR_BIT | PC_BIT) && run->sp > run->top &&
	    !read_kernel(&run->lr, run->sp - sizeof(long)))
		run->lr = 0;
	return registers & PC_BIT ? AHEAD_IN_CALLER : AHEAD_NOT_KNOWN;
}

static __always_inline enum ahead run_op(struct run *run, struct op op)
{
	enum ahead end = AHEAD_NOT_KNOWN;

	/* After the prologue, a kernel with ftrace pushes lr for a call that pops it, or drops it again. */
	if (unlikely(run->has_pushed_link)) {
		run->has_pushed_link = false;
		return op.kind == OP_CALL || (op.kind == OP_POP && op.value == LR_BIT) ||
				       (op.kind == OP_ADD_SP && op.value == sizeof(long)) ?
			       AHEAD_NOT_KNOWN :
			       AHEAD_IN_CALLER;
	}
	switch (op.kind) {
	case OP_OTHER:
		return end;
	case OP_CALL:
		return AHEAD_AFTER_CALL;
	case OP_LEAVE:
		return AHEAD_IN_CALLER;
	case OP_JUMP:
		run->path.pc += op.value;
		return end;
	case OP_BRANCH:
		code_path_branch(&run->path, run->path.pc + op.value);
		return end;
	case OP_SET_FP:
		run->fp = run->sp + op.value;
		return end;
	case OP_ADD_FP:
		run->fp += op.value;
		return end;
	case OP_IF_THEN:
		run->conditionals = op.value;
		return end;
	case OP_DEAD_END:
		run->dead_end = run->path.pc - sizeof(u16);
		code_path_turn_back(&run->path);
		return end;
	case OP_PUSH:
		run->has_pushed_link = op.value == LR_BIT;
		if (op.value & LR_BIT)
			return run->has_pushed_link ? end : AHEAD_IN_CALLER;
		run->sp -= hweight16(op.value) * sizeof(long);
		break;
	case OP_POP:
		end = pop(run, op.value);
		break;
	case OP_ADD_SP:
		run->sp += op.value;
		break;
	case OP_SET_SP:
		run->sp = run->fp;
		break;
	}
	run->top = max(run->top, run->sp);
	run->path.fork = 0;
	return end;
}

/* For a path that has met neither a call nor a return. */
static enum ahead stop_short(const struct run *run, struct stackframe *frame)
{
	/* What has been freed was there at the path's start. */
	if (run->path.pc && run->top > frame->sp)
		return run->has_popped_link ? AHEAD_NOT_KNOWN : AHEAD_IN_BODY;
	if (run->path.pc && run->path.steps < FAR_STEPS)
		return AHEAD_NOT_KNOWN;
	frame->sp = run->sp;
	frame->fp = run->fp;
	frame->lr = run->lr;
	frame->pc = run->path.pc ?: run->dead_end;
	return run->path.pc ? AHEAD_IN_BODY : AHEAD_AT_DEAD_END;
}

enum ahead arm_lookahead(struct stackframe *frame, int *budget)
{
	struct run run = { code_path_begin(frame->pc & ~1UL, *budget), frame->sp, frame->fp,
			   frame->lr, frame->sp };
	enum ahead end = AHEAD_NOT_KNOWN;
	struct op op;

	while (end == AHEAD_NOT_KNOWN && (IS_THUMB ? read_thumb(&run, &op) : read_arm(&run, &op)))
		end = run_op(&run, op);
	*budget -= code_path_cost(&run.path);
	if (end == AHEAD_NOT_KNOWN)
		return stop_short(&run, frame);
	frame->sp = end == AHEAD_IN_CALLER ? run.top : run.sp;
	frame->fp = run.fp;
	frame->lr = frame->pc = end == AHEAD_IN_CALLER ? run.lr : run.path.pc | IS_THUMB;
	return end;
}
