// SPDX-License-Identifier: GPL-2.0
#include <capstone/capstone.h>
#include <elf.h>
#include <stdio.h>

#include "elf/elf.h"
#include "symbol/disassembly.h"

#define PPC_OPCODE_VECTOR 4
#define PPC_OPCODE_BC 16
#define PPC_OPCODE_B 18
#define PPC_ABSOLUTE 2

struct disassembler {
	struct function function;
	csh handle;
	cs_mode byte_order;
	cs_insn *decoded;
};

static bool choose_architecture(const struct function *function, cs_arch *arch, cs_mode *mode)
{
	static const struct {
		u16 machine;
		cs_arch arch;
		cs_mode mode;
	} known[] = {
		{ EM_ARM, CS_ARCH_ARM, CS_MODE_ARM },	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_ARM },
		{ EM_PPC, CS_ARCH_PPC, CS_MODE_32 },	{ EM_PPC64, CS_ARCH_PPC, CS_MODE_64 },
		{ EM_X86_64, CS_ARCH_X86, CS_MODE_64 }, { EM_386, CS_ARCH_X86, CS_MODE_32 },
	};

	array_for_each(entry, known) {
		if (entry->machine == function->machine) {
			*arch = entry->arch;
			*mode = entry->mode;
			return true;
		}
	}
	return false;
}

static struct disassembler *open_disassembler(const struct function *function)
{
	cs_mode mode,
		byte_order = function->big_endian ? CS_MODE_BIG_ENDIAN : CS_MODE_LITTLE_ENDIAN;
	struct disassembler *disassembler;
	cs_arch arch;
	csh handle;

	if (!choose_architecture(function, &arch, &mode) ||
	    cs_open(arch, mode | byte_order, &handle) != CS_ERR_OK)
		return NULL;
	cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (arch == CS_ARCH_X86)
		cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	disassembler = mem_new(struct disassembler);
	*disassembler = (struct disassembler){ *function, handle, byte_order,
					       mem_check(cs_malloc(handle)) };
	return disassembler;
}

static void close_disassembler(struct disassembler *disassembler)
{
	cs_free(disassembler->decoded, 1);
	cs_close(&disassembler->handle);
	free(disassembler);
}

static void set_target(struct instruction *instruction, u64 target)
{
	instruction->branches = true;
	instruction->target = target;
}

static u32 arm_literal_bytes(const cs_insn *decoded)
{
	int reg = decoded->detail->arm.operands[0].reg;

	if (decoded->id == ARM_INS_VLDR)
		return reg >= ARM_REG_D0 && reg <= ARM_REG_D31 ? 8 : 4;
	if (decoded->id == ARM_INS_LDRD)
		return 8;
	return decoded->id == ARM_INS_LDR ? 4 : 0;
}

static void study_arm(const cs_insn *decoded, bool jumps, bool thumb,
		      struct instruction *instruction)
{
	const cs_arm *arm = &decoded->detail->arm;
	const cs_arm_op *last = arm->op_count ? &arm->operands[arm->op_count - 1] : NULL;

	if (last && last->type == ARM_OP_IMM && jumps)
		set_target(instruction, (u32)last->imm);
	if (last && last->type == ARM_OP_MEM && last->mem.base == ARM_REG_PC &&
	    last->mem.index == ARM_REG_INVALID) {
		instruction->literal =
			((decoded->address + (thumb ? 4 : 8)) & ~3ULL) + last->mem.disp;
		instruction->literal_bytes = arm_literal_bytes(decoded);
	}
}

/* Capstone puts few of PowerPC's branches into a group, so this reads the word itself. */
static bool study_powerpc(const struct function *function, const cs_insn *decoded,
			  struct instruction *instruction)
{
	u32 word = elf_number(function->big_endian, decoded->bytes, 4), opcode = word >> 26;
	u64 sign = opcode == PPC_OPCODE_B ? 1 << 25 : 1 << 15;
	u64 distance = ((word & (2 * sign - 4)) ^ sign) - sign;
	u64 target = distance + (word & PPC_ABSOLUTE ? 0 : decoded->address);

	if (opcode == PPC_OPCODE_B || opcode == PPC_OPCODE_BC)
		set_target(instruction, function->is_64 ? target : (u32)target);
	/* The e500's SPE has the same opcode as AltiVec, for which capstone would take it. */
	return opcode != PPC_OPCODE_VECTOR || function->is_64;
}

static bool x86_may_end(const struct disassembler *disassembler)
{
	const cs_insn *decoded = disassembler->decoded;

	return cs_insn_group(disassembler->handle, decoded, CS_GRP_RET) ||
	       cs_insn_group(disassembler->handle, decoded, CS_GRP_CALL) ||
	       decoded->id == X86_INS_JMP || decoded->id == X86_INS_HLT ||
	       decoded->id == X86_INS_UD2 || decoded->id == X86_INS_INT3;
}

static bool study(const struct disassembler *disassembler, bool thumb,
		  struct instruction *instruction)
{
	const cs_insn *decoded = disassembler->decoded;
	const cs_arm64 *arm64 = &decoded->detail->arm64;
	const cs_x86 *x86 = &decoded->detail->x86;
	bool jumps = cs_insn_group(disassembler->handle, decoded, CS_GRP_BRANCH_RELATIVE);

	switch (disassembler->function.machine) {
	case EM_ARM:
		study_arm(decoded, jumps, thumb, instruction);
		return true;
	case EM_AARCH64:
		if (jumps && arm64->op_count)
			set_target(instruction, arm64->operands[arm64->op_count - 1].imm);
		return true;
	case EM_PPC:
	case EM_PPC64:
		return study_powerpc(&disassembler->function, decoded, instruction);
	default:
		if (jumps && x86->op_count && x86->operands[0].type == X86_OP_IMM)
			set_target(instruction, x86->operands[0].imm);
		instruction->may_end = x86_may_end(disassembler);
		return true;
	}
}

static bool decode(struct disassembler *disassembler, bool thumb, const u8 *code, size_t len,
		   u64 address, struct instruction *instruction)
{
	cs_insn *decoded = disassembler->decoded;
	uint64_t at = address;

	if (disassembler->function.machine == EM_ARM)
		cs_option(disassembler->handle, CS_OPT_MODE,
			  (thumb ? CS_MODE_THUMB : CS_MODE_ARM) | disassembler->byte_order);
	if (!cs_disasm_iter(disassembler->handle, &code, &len, &at, decoded))
		return false;
	*instruction = (struct instruction){ .bytes = decoded->size };
	snprintf(instruction->text, sizeof(instruction->text),
		 *decoded->op_str ? "%-7s %s" : "%s%s", decoded->mnemonic, decoded->op_str);
	return study(disassembler, thumb, instruction);
}

const struct disassembly_ops feature_disassembly = {
	.open = open_disassembler,
	.close = close_disassembler,
	.decode = decode,
};
