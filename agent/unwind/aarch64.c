// SPDX-License-Identifier: GPL-2.0
/* unwind/aarch64.c: rules for arm64, from its tables or else its instructions. */
#include <elf.h>

#include "unwind/cfi.h"

static const struct cfi_columns columns = {
	.sp = 31,
	.fp = 29,
	.lr = 30,
	.has_link_register = true,
};

static struct unwind_rule find_rule(struct code *code, u64 address, bool is_return)
{
	struct unwind_rule rule = { .kind = RULE_UNKNOWN };

	cfi_find_rule(code, &columns, address, is_return, &rule);
	return rule;
}

static bool is_return_address(struct code *code, u64 address)
{
	u8 bytes[4];
	u32 insn;

	if (address % 4 || !code_read(code, address - 4, bytes, sizeof(bytes)))
		return false;
	insn = elf_number(false, bytes, sizeof(bytes));
	return (insn & 0xfc000000) == 0x94000000 || (insn & 0xfeff0000) == 0xd63f0000;
}

const struct unwind_arch unwind_arm64 = {
	.machine = EM_AARCH64,
	.find_rule = find_rule,
	.is_return_address = is_return_address,
};
