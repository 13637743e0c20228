// SPDX-License-Identifier: GPL-2.0
#include "unwind/code_scan.h"
#include "unwind/thread_start.h"

#define SVC 0xd4000001
#define RET 0xd65f03c0
#define B_COND 0x54 /* its top byte */
#define MOV_X8 0xd2800008

/* The parent has no frame if it returns at once, but for a branch on an error. */
static u32 cloning_rule(struct table_builder *builder, const struct code_window *window, u32 parent)
{
	static const struct fieldprof_rule rule = {
		.kind = FIELDPROF_RULE_CLONING,
		.pc = FIELDPROF_SLOT_SAME,
		.fp = FIELDPROF_SLOT_SAME,
		.fp2 = FIELDPROF_SLOT_LOST,
	};

	parent += window_word(window, parent) >> 24 == B_COND ? 4 : 0;
	return window_word(window, parent) == RET ? table_builder_rule(builder, &rule) : NO_RULE;
}

static void scan_system_call(struct table_builder *builder, const struct code_window *window,
			     u32 at)
{
	u32 before = window_word(window, at - 4), number = bit_field(before, 5, 16);
	const struct fieldprof_rule *rule = insn_set_arm64.signal_rule(number);
	u64 address = window->address + at;
	struct thread_start thread;

	if (before != (MOV_X8 | number << 5))
		return;
	if (rule)
		table_builder_add_trampoline(builder, address - 4, address + 4, rule);
	else if (thread_start_find(&insn_set_arm64, window, number, at + 4, &thread))
		table_builder_override(builder, address + 4, window->address + thread.branch + 4,
				       cloning_rule(builder, window, thread.parent));
}

void scan_arm64(struct table_builder *builder, const struct code_window *window, u32 at, u32 end)
{
	for (at += -(window->address + at) % 4; at < end; at += 4) {
		u32 word = window_number(window, at, 4, false);

		if (word == ARM64_PASS_LINK || word == ARM64_SAVE_CALLER)
			scan_arm64_context(builder, window, at);
		/* Only branches and system instructions have these bits. */
		if ((word & 0x9c000000) != 0x94000000)
			continue;
		if (word >> 26 == 0x25 || (word & 0xfeff0000) == 0xd63f0000) /* bl; blr and kin */
			table_builder_add_return(builder, window->address + at + 4);
		else if (word == SVC)
			scan_system_call(builder, window, at);
	}
}
