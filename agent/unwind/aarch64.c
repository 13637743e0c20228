// SPDX-License-Identifier: GPL-2.0
/*
 * unwind/aarch64.c: rules for arm64, from its tables or else its instructions.
 *
 * The frame record alone is not enough: it may lie anywhere in its frame, so it does not tell the
 * caller's sp, which a caller without a frame pointer needs.
 */
#include <elf.h>

#include "unwind/a64_insn.h"
#include "unwind/cfi.h"

/* In instructions. */
#define PLT_HEAD_REACH 5
#define START_REACH 16
#define PROLOGUE_REACH 24
#define FUNCTION_REACH 2048

#define MOV(reg, number) (0xd2800000 | (number) << 5 | (reg))
#define SVC 0xd4000001
#define CMP_X0_ZERO 0xf100001f
#define PUSH_X16_LR 0xa9bf7bf0
#define NR_RT_SIGRETURN 139
#define NR_CLONE 220

/* sp points at a siginfo of 128 bytes and a ucontext, whose registers begin 184 bytes in. */
#define SIGNAL_REGISTER(index)                      \
	{                                           \
		SLOT_SAVED, 128 + 184 + 8 * (index) \
	}

static const struct cfi_columns columns = {
	.sp = A64_SP,
	.fp = A64_FP,
	.lr = A64_LR,
	.has_link_register = true,
};

static const struct unwind_rule signal_rule = {
	.kind = RULE_SIGNAL,
	.base = UNWIND_SP,
	.fp = SIGNAL_REGISTER(A64_FP),
	.lr = SIGNAL_REGISTER(A64_LR),
	.sp = SIGNAL_REGISTER(A64_SP),
	.pc = SIGNAL_REGISTER(32),
};

static const struct unwind_rule plt_head_rule = {
	.kind = RULE_CALLED,
	.base = UNWIND_SP,
	.cfa_offset = 16,
	.pc = { SLOT_SAVED, -8 },
	.fp = { SLOT_SAME, 0 },
};

/* The PLT's first entry jumps to the lazy binder with two words still on the stack. */
static bool is_in_plt_head(struct code *code, u64 address)
{
	for (u32 back = 1; back <= PLT_HEAD_REACH; back++)
		if (a64_fetch(code, address - 4 * back) == PUSH_X16_LR)
			return true;
	return false;
}

static bool is_system_call(struct code *code, u64 address, u32 number)
{
	return a64_fetch(code, address) == MOV(8, number) && a64_fetch(code, address + 4) == SVC;
}

/* Until clone() has tested its result, this may be the new thread, on a stack of its own. */
static bool is_in_two_threads(struct code *code, u64 address)
{
	for (u64 at = address - 4; at != address + 4; at += 4) {
		u32 word = a64_fetch(code, at);
		bool is_cbz = (word & 0xff00001f) == 0xb4000000;

		if ((word == CMP_X0_ZERO || (is_cbz && at == address)) &&
		    is_system_call(code, at - 8, NR_CLONE))
			return true;
	}
	return false;
}

/* _start and a thread's start clear the frame pointer, and then the link register or call. */
static bool is_outermost(struct code *code, u64 address)
{
	struct flow_insn insn;

	for (u32 back = 0; back < START_REACH; back++, address -= 4) {
		if (a64_fetch(code, address) == MOV(A64_FP, 0))
			return a64_fetch(code, address + 4) == MOV(A64_LR, 0) ||
			       a64_fetch(code, address + 8) >> 10 == 0xd63f0000 >> 10;
		a64_decode(code, address, &insn);
		if (back && insn.control != FLOW_NEXT && insn.control != FLOW_CALL)
			break;
	}
	return false;
}

static bool has_op(const struct flow_insn *insn, enum flow_op_kind kind, u8 reg)
{
	for (const struct flow_op *op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		if (op->kind == kind && op->reg == reg && op->source == A64_SP)
			return true;
	return false;
}

/* Before the store of lr at @address, where is sp still the CFA? */
static bool find_prologue_start(struct code *code, u64 address, u64 *start)
{
	struct flow_insn insn;
	bool found = false;

	for (u32 back = 0; back < PROLOGUE_REACH; back++, address -= 4) {
		a64_decode(code, address, &insn);
		if (insn.control != FLOW_NEXT && !insn.condition)
			return found;
		if (insn.clobbers & FLOW_BIT(A64_SP) || has_op(&insn, FLOW_SUB_REGISTER, A64_SP)) {
			/* The size of a large frame is in a register, set just before. */
			*start = address - 4;
			found = true;
		} else if (has_op(&insn, FLOW_ADD, A64_SP)) {
			*start = address;
			found = true;
		}
	}
	return found;
}

static bool is_before_prologue(struct code *code, u64 address)
{
	struct flow_insn insn;

	for (u32 i = 0; i < PROLOGUE_REACH; i++, address += 4) {
		a64_decode(code, address, &insn);
		if (has_op(&insn, FLOW_STORE, A64_LR))
			return true;
		if (insn.control != FLOW_NEXT)
			break;
	}
	return false;
}

/* For code that has saved lr and never returns, or only by a way that cannot be followed. */
static struct unwind_rule rule_from_prologue(const struct flow_query *query)
{
	u64 at = query->address - 4, start;
	struct flow_insn insn;

	for (u32 back = 0; back < FUNCTION_REACH; back++, at -= 4) {
		a64_decode(query->decoder, at, &insn);
		if (!has_op(&insn, FLOW_STORE, A64_LR))
			continue;
		if (!find_prologue_start(query->decoder, at, &start))
			break;
		return flow_from_entry(query, start, true);
	}
	return (struct unwind_rule){ .kind = RULE_UNKNOWN };
}

static struct unwind_rule find_rule(struct code *code, u64 address, bool is_return)
{
	struct flow_query query = { &a64_machine, code, address, .is_return = is_return };
	struct unwind_rule rule = { .kind = RULE_UNKNOWN };
	struct flow_result result;

	if (address % 4 || !code_is_executable(code, address - is_return))
		return rule;
	if (is_system_call(code, address, NR_RT_SIGRETURN) ||
	    (!is_return && is_system_call(code, address - 4, NR_RT_SIGRETURN)))
		return signal_rule;
	if (is_in_two_threads(code, address))
		return rule;
	/* glibc's table for its lazy binder overlooks what the PLT pushed, lr among it. */
	if (cfi_find_rule(code, &columns, address, is_return, &rule) &&
	    (rule.pc.place != SLOT_SAVED || rule.pc.offset < 0))
		return rule;
	if (!is_return && is_in_plt_head(code, address))
		return plt_head_rule;
	if (is_outermost(code, address - 4 * is_return))
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	result = flow_to_return(&query);
	if (result.rule.kind == RULE_UNKNOWN && result.lr_is_spent &&
	    (is_return || !is_before_prologue(code, address)))
		return rule_from_prologue(&query);
	return result.rule;
}

static bool is_return_address(struct code *code, u64 address)
{
	struct flow_insn insn;

	if (address % 4 || !code_is_executable(code, address - 4))
		return false;
	a64_decode(code, address - 4, &insn);
	return insn.control == FLOW_CALL || is_system_call(code, address, NR_RT_SIGRETURN);
}

const struct unwind_arch unwind_arm64 = {
	.machine = EM_AARCH64,
	.find_rule = find_rule,
	.is_return_address = is_return_address,
};
