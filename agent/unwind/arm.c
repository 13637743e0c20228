// SPDX-License-Identifier: GPL-2.0
/* Unwind rules for 32-bit ARM and Thumb: from tables at a call, and else from the instructions. */
#include <elf.h>

#include "unwind/arm_insn.h"
#include "unwind/exidx.h"

#define NR_EXIT 1
#define NR_SIGRETURN 119
#define NR_RT_SIGRETURN 173

/* In the kernel's struct sigframe, which in struct rt_sigframe follows a siginfo. */
#define SIGFRAME_REGISTER(reg) (32 + 4 * (reg))
#define SIGFRAME_CPSR SIGFRAME_REGISTER(16)
#define SIGINFO_BYTES 128

#define MAX_START_BYTES 160
#define MAX_PROLOGUE_DISTANCE 16384
#define MAX_PROLOGUES 2
/* How far the scheduler may move the parts of a prologue or an epilogue apart, in instructions. */
#define MAX_SPREAD 8

static const struct unwind_rule no_rule;

static void decode(void *text, u64 address, struct flow_insn *insn)
{
	(address & ARM_THUMB ? thumb_decode : arm_decode)(text, address, insn);
}

static bool switch_case(void *text, u64 address, u32 index, u64 *target)
{
	return (address & ARM_THUMB ? thumb_switch_case : arm_switch_case)(text, address, index,
									   target);
}

static bool is_data(void *text, u64 address)
{
	return arm_text_is_pool(text, address);
}

static const struct flow_machine machine = {
	.nr_registers = ARM_REGISTERS,
	.sp = ARM_SP,
	.lr = ARM_LR,
	.fp = ARM_R7,
	.fp2 = ARM_R11,
	.call_clobbers = 0xf | FLOW_BIT(ARM_IP),
	/* Up to four arguments may be pushed first. */
	.pc_offset_min = -20,
	.pc_offset_max = -4,
	.decode = decode,
	.switch_case = switch_case,
	.is_data = is_data,
};

static u8 mode_at(struct arm_text *text, u32 address)
{
	return address & ARM_THUMB ? thumb_mode_at(text, address) : 0;
}

static struct flow_insn insn_at(struct arm_text *text, u32 address, u8 mode)
{
	struct flow_insn insn = { .mode = mode };

	decode(text, address, &insn);
	return insn;
}

static u32 insn_bytes(struct arm_text *text, u32 address)
{
	return address & ARM_THUMB && !thumb_is_wide(arm_text_half(text, address)) ? 2 : 4;
}

static bool has_op(const struct flow_insn *insn, enum flow_op_kind kind, unsigned int reg)
{
	for (int i = 0; i < insn->nr_ops; i++)
		if (insn->ops[i].kind == kind && insn->ops[i].reg == reg)
			return true;
	return false;
}

/* The number of the system call that the two instructions at @address make, or 0. */
static u32 system_call_at(struct arm_text *text, u32 address)
{
	u32 first = arm_text_insn(text, address), number = first & 0xff, move = first - number;
	u32 next = address + insn_bytes(text, address);

	if (address & ARM_THUMB ? move != 0x2700 && move != 0xf04f0700 : move != 0xe3a07000)
		return 0;
	if (address & ARM_THUMB)
		return arm_text_half(text, next) == 0xdf00 ? number : 0;
	return arm_text_word(text, next) >> 24 == 0xef ? number : 0;
}

static bool is_sigreturn(u32 number)
{
	return number == NR_SIGRETURN || number == NR_RT_SIGRETURN;
}

static struct unwind_rule signal_rule(u32 number)
{
	return (struct unwind_rule){
		.kind = RULE_SIGNAL,
		.base = UNWIND_SP,
		.cfa_offset = number == NR_RT_SIGRETURN ? SIGINFO_BYTES : 0,
		.pc = { SLOT_SAVED, SIGFRAME_REGISTER(ARM_PC) },
		.fp = { SLOT_SAVED, SIGFRAME_REGISTER(ARM_R7) },
		.fp2 = { SLOT_SAVED, SIGFRAME_REGISTER(ARM_R11) },
		.sp = { SLOT_SAVED, SIGFRAME_REGISTER(ARM_SP) },
		.lr = { SLOT_SAVED, SIGFRAME_REGISTER(ARM_LR) },
		.status = { SLOT_SAVED, SIGFRAME_CPSR },
	};
}

/* A thread in the kernel shows the address after its svc. Returns the call's number, or 0. */
static u32 sigreturn_around(struct arm_text *text, u32 address, bool is_return)
{
	u32 step = address & ARM_THUMB ? 2 : 4;

	for (u32 back = 0; back <= (is_return ? 0 : 4 + step); back += step) {
		u32 number = system_call_at(text, address - back);

		if (is_sigreturn(number) && back <= insn_bytes(text, address - back) + step)
			return number;
	}
	return 0;
}

static u32 entry_of(struct code *code)
{
	const struct elf_segment *first = code_segment(code, PT_LOAD);
	u64 entry;

	if (first->offset ||
	    !code_number(code, first->address + offsetof(Elf32_Ehdr, e_entry), 4, &entry))
		return 0;
	return entry;
}

/*
 * A program's entry runs straight to a call or two, and never saves lr. That tells it from the
 * ordinary function at which a library's entry may point.
 */
static bool is_program_start(struct arm_text *text, u32 address, bool is_return)
{
	u32 entry = entry_of(text->code), at = entry;

	if (!entry || address - is_return - entry > MAX_START_BYTES ||
	    (address ^ entry) & ARM_THUMB)
		return false;
	for (int calls = 0; calls < 2 && at - entry < MAX_START_BYTES;) {
		struct flow_insn insn = insn_at(text, at, 0);

		if (insn.control > FLOW_CALL || has_op(&insn, FLOW_STORE, ARM_LR))
			return false;
		at += insn.bytes;
		if (insn.control == FLOW_CALL && address < at + is_return)
			return true;
		calls += insn.control == FLOW_CALL;
	}
	return false;
}

/* After popeq {r4, lr} and before its beq, the frame depends on flags that a sample lacks. */
static bool depends_on_flags(struct arm_text *text, u32 address)
{
	for (int i = 0; i < MAX_SPREAD; i++) {
		struct flow_insn insn;

		address = arm_text_previous(text, address);
		insn = insn_at(text, address, mode_at(text, address));
		if (!insn.condition || insn.control != FLOW_NEXT)
			break;
		if (has_op(&insn, FLOW_ADD, ARM_SP))
			return true;
	}
	return false;
}

static bool pushes_lr(u32 bits, bool is_thumb)
{
	if ((bits & 0xffffe000) == 0xe92d4000)
		return true;
	return is_thumb ? bits >> 8 == 0xb5 || bits == 0xf84ded04 : bits == 0xe52de004;
}

/* A push of r3 and the argument registers just below it, or room for the same. */
static bool spills_arguments(u32 bits, bool is_thumb)
{
	if (is_thumb)
		return (bits & ~7U) == 0xb408 || (bits > 0xb080 && bits <= 0xb084);
	return (bits & ~7U) == 0xe92d0008 || bits == 0xe52d3004 ||
	       (bits > 0xe24dd000 && bits <= 0xe24dd010);
}

/* It may be the second half of an instruction, unless what seems the first half is data. */
static bool begins_insn(struct arm_text *text, u32 address)
{
	return arm_text_previous(text, address + insn_bytes(text, address)) == address ||
	       arm_text_is_literal(text, address - 2);
}

static bool runs_straight(struct arm_text *text, u32 from, u32 to)
{
	while (from < to && insn_at(text, from, 0).control == FLOW_NEXT)
		from += insn_bytes(text, from);
	return from == to;
}

static struct unwind_rule rule_from_push(const struct flow_query *query, u32 push, bool past_calls)
{
	struct arm_text *text = query->decoder;
	u32 step = push & ARM_THUMB ? 2 : 4;

	for (u32 at = push - step; push - at <= 4 * MAX_SPREAD; at -= step)
		if (spills_arguments(arm_text_insn(text, at), at & ARM_THUMB) &&
		    begins_insn(text, at) && runs_straight(text, at, push))
			return arm_text_is_literal(text, at) ?
				       no_rule :
				       flow_from_entry(query, at, past_calls);
	return flow_from_entry(query, push, past_calls);
}

static struct unwind_rule rule_from_prologue(const struct flow_query *query, bool past_calls)
{
	struct arm_text *text = query->decoder;
	u32 address = query->address, step = address & ARM_THUMB ? 2 : 4;
	u32 reach = MIN(address - text->start, MAX_PROLOGUE_DISTANCE);
	struct unwind_rule rule = no_rule;
	int tries = 0;

	for (u32 back = step; back <= reach && tries < MAX_PROLOGUES && !rule.kind; back += step) {
		u32 at = address - back;

		if (!pushes_lr(arm_text_insn(text, at), at & ARM_THUMB) || !begins_insn(text, at))
			continue;
		tries++;
		if (!arm_text_is_literal(text, at))
			rule = rule_from_push(query, at, past_calls);
	}
	return rule;
}

/* For a function that makes calls, which must have saved lr. */
static struct unwind_rule rule_from_table(struct code *code, u32 address)
{
	struct unwind_rule rule = exidx_find_rule(code, address);

	return rule.pc.place == SLOT_SAVED ? rule : no_rule;
}

static struct unwind_rule rule_from_code(struct arm_text *text, u32 address, bool is_return)
{
	struct flow_query query = {
		.machine = &machine,
		.decoder = text,
		.address = address,
		.mode = mode_at(text, address),
		.is_return = is_return,
		.prefers_fp2 = !(address & ARM_THUMB),
	};
	struct flow_result result = flow_to_return(&query);

	if (!result.rule.kind && result.is_in_body && !is_return)
		result.rule = rule_from_table(text->code, address);
	return result.rule.kind ? result.rule : rule_from_prologue(&query, result.lr_is_spent);
}

static bool open_text(struct arm_text *text, struct code *code, u64 address)
{
	return address % 4 != 2 && arm_text_open(text, code, address);
}

static struct unwind_rule find_rule(struct code *code, u64 address, bool is_return)
{
	struct unwind_rule rule;
	struct arm_text text;
	u32 number;

	if (!open_text(&text, code, address))
		return no_rule;
	number = sigreturn_around(&text, address, is_return);
	if (number)
		return signal_rule(number);
	/* In clone(), a thread's function returns to nothing but exit. */
	if (is_program_start(&text, address, is_return) ||
	    (is_return && system_call_at(&text, address) == NR_EXIT))
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	if (!is_return)
		return depends_on_flags(&text, address) ? no_rule :
							  rule_from_code(&text, address, false);
	rule = rule_from_table(code, address - 2);
	return rule.kind ? rule : rule_from_code(&text, address, true);
}

static bool is_call(struct arm_text *text, u32 address, u32 bytes)
{
	struct flow_insn insn = insn_at(text, address, 0);

	return insn.control == FLOW_CALL && insn.bytes == bytes;
}

static bool is_return_address(struct code *code, u64 address)
{
	struct arm_text text;

	if (!open_text(&text, code, address))
		return false;
	return is_call(&text, address - 4, 4) ||
	       (address & ARM_THUMB && is_call(&text, address - 2, 2)) ||
	       is_sigreturn(system_call_at(&text, address));
}

const struct unwind_arch unwind_arm = {
	.machine = EM_ARM,
	.find_rule = find_rule,
	.is_return_address = is_return_address,
};
