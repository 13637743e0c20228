// SPDX-License-Identifier: GPL-2.0
/* unwind/powerpc.c: rules for 32-bit PowerPC. */
#include <elf.h>

#include "unwind/cfi.h"

static const struct cfi_columns columns = {
	.sp = 1,
	.fp = 31,
	.lr = 65,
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
	u64 insn;

	return address % 4 == 0 && code_number(code, address - 4, 4, &insn) && insn & 1 &&
	       (insn >> 26 == 16 || insn >> 26 == 18 || insn >> 26 == 19);
}

const struct unwind_arch unwind_powerpc = {
	.machine = EM_PPC,
	.find_rule = find_rule,
	.is_return_address = is_return_address,
};
