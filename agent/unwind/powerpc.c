// SPDX-License-Identifier: GPL-2.0
/*
 * unwind/powerpc.c: rules for 32-bit PowerPC.
 *
 * The ABI keeps the back chain whole at every instruction, and has one place for a saved return
 * address. So only two things are to be found out: whether the function has its frame just now,
 * and whether the return address is in that place or in lr.
 */
#include <elf.h>

#include "unwind/cfi.h"
#include "unwind/powerpc_insn.h"

#define LR_SAVE_OFFSET 4

/* In instructions. */
#define CLONE_REACH 10
#define START_REACH 16
#define CARRIER_REACH 48

#define LI_R0(number) (0x38000000 | (number))
#define BCTRL 0x4e800421
#define SC 0x44000002
#define MR_R9_SP 0x7c290b78
#define ALIGN_SP 0x54210036
#define NR_SIGRETURN 119
#define NR_CLONE 120
#define NR_RT_SIGRETURN 172

/* From sp to the saved registers: a gap and a sigcontext; a gap, a siginfo and most of a ucontext. */
#define SIGNAL_REGISTERS (64 + 32)
#define RT_SIGNAL_REGISTERS (80 + 128 + 192)

static const struct cfi_columns columns = {
	.sp = PPC_SP,
	.fp = PPC_FP,
	.lr = 65,
	.has_link_register = true,
};

static const struct unwind_rule no_rule;

static const struct unwind_rule back_chain = {
	.kind = RULE_CALLED,
	.base = UNWIND_SP,
	.cfa_is_saved = true,
	.pc = { SLOT_SAVED, LR_SAVE_OFFSET },
};

/* The return address travels between lr and the stack by way of another register. */
enum cargo {
	CARGO_NONE,
	CARGO_FROM_LR, /* which still has it */
	CARGO_ONLY_COPY, /* finding the code's own address has overwritten lr */
	CARGO_FROM_STACK, /* if it is the return address at all */
};

struct decoder {
	struct code *code;
	u8 carrier;
};

/* A search whose mode is a cargo begins with an instruction, of no size, that loads the carrier. */
static void decode(void *context, u64 address, struct flow_insn *insn)
{
	const struct decoder *decoder = context;

	if (insn->mode == CARGO_NONE) {
		powerpc_decode(decoder->code, address, insn);
		return;
	}
	flow_emit(insn, FLOW_ADD, decoder->carrier, PPC_LR, 0);
	if (insn->mode != CARGO_FROM_LR)
		insn->clobbers = FLOW_BIT(PPC_LR);
	insn->mode = CARGO_NONE;
}

static bool is_data(void *context, u64 address)
{
	const struct decoder *decoder = context;

	return !powerpc_fetch(decoder->code, address);
}

static const struct flow_machine machine = {
	.nr_registers = PPC_REGISTERS,
	.sp = PPC_SP,
	.lr = PPC_LR,
	.fp = PPC_FP,
	.fp2 = 11, /* where an epilogue keeps the caller's sp */
	.call_clobbers = 0x1ff9,
	.carriers = FLOW_BIT(0) | FLOW_BIT(12),
	.pc_offset_min = LR_SAVE_OFFSET,
	.pc_offset_max = LR_SAVE_OFFSET,
	.decode = decode,
	.is_data = is_data,
};

static enum cargo find_cargo(struct code *code, u64 address, u8 *carrier)
{
	u64 written = 0;
	struct flow_insn insn;

	for (u32 back = 1; back <= CARRIER_REACH; back++) {
		powerpc_decode(code, address - 4 * back, &insn);
		if (insn.control == FLOW_CALL || (insn.control != FLOW_NEXT && !insn.condition))
			break;
		written |= insn.clobbers;
		if (powerpc_write(&insn, PPC_LR))
			break;
		for (*carrier = 0; *carrier <= 12; *carrier += 12) {
			const struct flow_op *op = powerpc_write(&insn, *carrier);

			if (!op || written & FLOW_BIT(*carrier))
				continue;
			if (op->source == PPC_LR)
				return written & FLOW_BIT(PPC_LR) ? CARGO_ONLY_COPY : CARGO_FROM_LR;
			if (op->kind == FLOW_LOAD && !*carrier)
				return CARGO_FROM_STACK;
			written |= FLOW_BIT(*carrier);
		}
	}
	return CARGO_NONE;
}

/* The back chain needs no frame pointer, and gives a new thread in clone() no caller. */
static struct unwind_rule by_back_chain(const struct unwind_rule *found)
{
	struct unwind_rule rule = back_chain;

	rule.cfa_is_saved = found->base != UNWIND_SP || found->cfa_offset || found->cfa_is_saved;
	rule.pc = found->pc;
	return rule;
}

/* Is a call ahead, with neither a frame to make nor a return address to save before it? */
static bool is_in_body(struct flow_query query)
{
	struct flow_machine sp_only = machine;
	struct flow_result result;

	sp_only.fp = sp_only.fp2 = FLOW_NONE;
	query.machine = &sp_only;
	result = flow_to_return(&query);
	return result.lr_is_spent && result.is_in_body;
}

static struct unwind_rule rule_from_code(struct code *code, u64 address)
{
	struct decoder decoder = { .code = code };
	struct flow_query query = { .machine = &machine, .decoder = &decoder, .address = address };
	struct flow_result result;

	query.mode = find_cargo(code, address, &decoder.carrier);
	result = flow_to_return(&query);
	if (query.mode == CARGO_ONLY_COPY && result.rule.pc.place == SLOT_SAME)
		result.rule.pc.place = decoder.carrier ? SLOT_IN_FP : SLOT_IN_FP2;
	if (query.mode == CARGO_FROM_STACK) {
		query.mode = CARGO_NONE;
		if (result.rule.kind == RULE_UNKNOWN)
			result = flow_to_return(&query);
		else
			result.rule.pc = back_chain.pc;
	}
	if (result.rule.kind != RULE_UNKNOWN)
		return by_back_chain(&result.rule);
	if (result.lr_is_spent && (result.is_in_body || is_in_body(query)))
		return back_chain;
	return no_rule;
}

/* Returns where the trampoline at @address has the interrupted registers, or 0 if there is none. */
static int signal_registers(struct code *code, u64 address)
{
	u32 word = powerpc_fetch(code, address);

	if (powerpc_fetch(code, address + 4) != SC)
		return 0;
	if (word == LI_R0(NR_SIGRETURN))
		return SIGNAL_REGISTERS;
	return word == LI_R0(NR_RT_SIGRETURN) ? RT_SIGNAL_REGISTERS : 0;
}

static struct unwind_rule signal_rule(int registers)
{
	return (struct unwind_rule){
		.kind = RULE_SIGNAL,
		.base = UNWIND_SP,
		.sp = { SLOT_SAVED, registers + 4 * PPC_SP },
		.fp = { SLOT_SAVED, registers + 4 * 12 },
		.fp2 = { SLOT_SAVED, registers },
		.pc = { SLOT_SAVED, registers + 4 * 32 },
		.lr = { SLOT_SAVED, registers + 4 * 36 },
	};
}

/* _start keeps the kernel's sp and aligns its own, and runs straight on to its one call. */
static bool is_in_start(struct code *code, u64 address)
{
	struct flow_insn insn;

	for (u32 back = 0; back < START_REACH; back++, address -= 4) {
		if (powerpc_fetch(code, address) == MR_R9_SP)
			return powerpc_fetch(code, address + 4) == ALIGN_SP;
		powerpc_decode(code, address, &insn);
		if (back && insn.control != FLOW_NEXT)
			break;
	}
	return false;
}

/* Only the new thread makes an indirect call so soon after clone()'s system call. */
static bool is_thread_start(struct code *code, u64 address)
{
	if (powerpc_fetch(code, address - 4) != BCTRL)
		return false;
	for (u32 back = 2; back <= CLONE_REACH; back++)
		if (powerpc_fetch(code, address - 4 * back) == SC)
			return powerpc_fetch(code, address - 4 * back - 4) == LI_R0(NR_CLONE);
	return false;
}

static bool follows_call(struct code *code, u64 address)
{
	struct flow_insn insn;

	powerpc_decode(code, address - 4, &insn);
	return insn.control == FLOW_CALL;
}

static struct unwind_rule find_rule(struct code *code, u64 address, bool is_return)
{
	int registers = signal_registers(code, address);
	struct unwind_rule rule;

	if (address % 4 || !code_is_executable(code, address - is_return))
		return no_rule;
	if (!registers && !is_return)
		registers = signal_registers(code, address - 4);
	if (registers)
		return signal_rule(registers);
	if (is_in_start(code, address - 4 * is_return) || is_thread_start(code, address))
		return (struct unwind_rule){ .kind = RULE_OUTERMOST };
	if (is_return && follows_call(code, address))
		return back_chain;

	rule = rule_from_code(code, address);
	/* Tables may be late in saying that lr is overwritten, but never early in saying it is saved. */
	if (rule.kind == RULE_UNKNOWN && cfi_find_rule(code, &columns, address, false, &rule))
		rule = rule.pc.place == SLOT_SAVED ? by_back_chain(&rule) : no_rule;
	return is_return && rule.pc.place != SLOT_SAVED ? no_rule : rule;
}

static bool is_return_address(struct code *code, u64 address)
{
	struct flow_insn insn;

	if (address % 4 || !code_is_executable(code, address - 4))
		return false;
	powerpc_decode(code, address - 4, &insn);
	return insn.control == FLOW_CALL || insn.clobbers & FLOW_BIT(PPC_LR) ||
	       signal_registers(code, address);
}

const struct unwind_arch unwind_powerpc = {
	.machine = EM_PPC,
	.find_rule = find_rule,
	.is_return_address = is_return_address,
};
