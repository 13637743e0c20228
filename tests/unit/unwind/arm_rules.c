// SPDX-License-Identifier: GPL-2.0
/*
 * arm_rules BINARY: reads lines of "ADDRESS IS_RETURN TEXT", the first in hexadecimal, and prints
 * each after four fields in readelf's notation: the CFA, and the places of r7, r11 and the return
 * address. A fifth says whether the address passes for a return address.
 */
#include <stdio.h>

#include "base/file.h"
#include "unwind/rule.h"

static void print_slot(struct rule_slot slot)
{
	if (slot.place == SLOT_SAVED)
		printf(" c%+d", slot.offset);
	else
		printf(" %s", slot.place == SLOT_SAME ? "u" : "lost");
}

static void print_rule(struct unwind_rule rule)
{
	static const char *const kinds[] = { "unknown", "outermost", "called", "signal" };
	static const char *const bases[] = { "r13", "r7", "r11" };

	if (rule.kind == RULE_CALLED)
		printf("%s%+d%s", bases[rule.base], rule.cfa_offset, rule.cfa_is_saved ? "*" : "");
	else
		printf("%s", kinds[rule.kind]);
	print_slot(rule.fp);
	print_slot(rule.fp2);
	print_slot(rule.pc);
}

int main(int argc, char **argv)
{
	struct code *code = argc == 2 ? code_open(file_open_regular(argv[1])) : NULL;
	char line[512], *rest;

	if (!code)
		return 1;
	while (fgets(line, sizeof(line), stdin)) {
		u64 address = strtoull(line, &rest, 16);

		print_rule(unwind_arm.find_rule(code, address, strtol(rest, NULL, 10)));
		printf(" %d %s", unwind_arm.is_return_address(code, address), line);
	}
	code_close(code);
	return 0;
}
