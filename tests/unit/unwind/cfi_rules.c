// SPDX-License-Identifier: GPL-2.0
/*
 * cfi_rules BINARY: for each line "ADDRESS IS_RETURN ..." of its input, prints the CFA, the return
 * address and the frame pointer as readelf -wF spells them, and then the line.
 */
#include <elf.h>
#include <stdio.h>

#include "base/file.h"
#include "unwind/rule.h"

static void print_slot(const struct rule_slot *slot)
{
	if (slot->place == SLOT_SAVED)
		printf("c%+d ", slot->offset);
	else
		printf("%s ", slot->place == SLOT_LOST ? "lost" : "u");
}

static void print_rule(const struct unwind_rule *rule)
{
	if (rule->kind != RULE_CALLED) {
		printf("%s - - ", rule->kind == RULE_UNKNOWN ? "unknown" : "special");
		return;
	}
	printf("%s%s%+d ", rule->cfa_is_saved ? "*" : "", rule->base == UNWIND_SP ? "sp" : "fp",
	       rule->cfa_offset);
	print_slot(&rule->pc);
	print_slot(&rule->fp);
}

int main(int argc, char **argv)
{
	struct code *code = argc == 2 ? code_open(file_open_regular(argv[1])) : NULL;
	const struct unwind_arch *arch = &unwind_x86_64;
	char line[4096], *rest;

	if (!code)
		return 1;
	if (code_elf(code)->machine != EM_X86_64)
		arch = code_elf(code)->machine == EM_PPC ? &unwind_powerpc : &unwind_arm64;
	while (fgets(line, sizeof(line), stdin)) {
		u64 address = strtoull(line, &rest, 16);
		bool is_return = strtoul(rest, NULL, 10);
		struct unwind_rule rule = arch->find_rule(code, address, is_return);

		if (is_return && !arch->is_return_address(code, address))
			printf("no-call - - ");
		else
			print_rule(&rule);
		fputs(line, stdout);
	}
	code_close(code);
	return 0;
}
