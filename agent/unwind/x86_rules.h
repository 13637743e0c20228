/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/x86_rules.h: as unwind/insn_rules.h, for x86-64, which has no link register. */
#ifndef UNWIND_X86_RULES_H
#define UNWIND_X86_RULES_H

#include "elf/code.h"
#include "unwind/table_builder.h"

struct x86_rules;

struct x86_rules_ops {
	/* Rules are wanted for @wanted. It lies in @stretch, which begins and ends between functions. */
	struct x86_rules *(*start)(struct code *code, struct address_range wanted,
				   struct address_range stretch);
	/* Returns whether there is more to do, once it has spent *@budget. */
	bool (*step)(struct x86_rules *rules, struct table_builder *builder, int *budget);
	void (*free)(struct x86_rules *rules);
};

extern const struct x86_rules_ops x86_rules_ops;

#endif
