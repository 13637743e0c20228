// SPDX-License-Identifier: GPL-2.0
/*
 * list_writes powerpc|arm64 <WORDS: for each instruction in hexadecimal, prints the mask of the
 * registers that its decoder says it writes, or "invalid".
 */
#include <stdio.h>

#include "unwind/insn.h"

int main(int argc, char **argv)
{
	const struct insn_set *set = strcmp(argv[argc - 1], "arm64") ? &insn_set_powerpc :
								       &insn_set_arm64;
	u32 words[2] = {};
	struct code_window window = { .bytes = (u8 *)words, .len = sizeof(*words) };
	char line[16];

	while (fgets(line, sizeof(line), stdin)) {
		struct decoder decoder = { .window = &window };
		struct insn insn;

		words[0] = htole32(strtoul(line, NULL, 16));
		insn_decode(set, &decoder, 0, &insn);
		if (insn.control == INSN_INVALID)
			puts("invalid");
		else
			printf("%x\n", insn_written(&insn));
	}
	return 0;
}
