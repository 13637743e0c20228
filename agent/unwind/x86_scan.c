// SPDX-License-Identifier: GPL-2.0
/* All the code is scanned, so it is not decoded: bytes are taken for what they could be. */
#include "unwind/code_scan.h"

#define MAX_CALL_DISTANCE (1U << 28)

#define CALL 0xe8

/* Once a handler has returned, rsp points at a struct ucontext. */
#define SIGNAL_SLOT(index) (40 + 8 * (index))

static const struct fieldprof_rule signal_rule = {
	.kind = FIELDPROF_RULE_SIGNAL,
	.cfa = SIGNAL_SLOT(15),
	.pc = SIGNAL_SLOT(16),
	.fp = SIGNAL_SLOT(10),
	.fp2 = SIGNAL_SLOT(11),
	.lr = FIELDPROF_SLOT_LOST,
};

/* By rax, in a function without a frame. */
static const struct fieldprof_rule cloning_rule = {
	.kind = FIELDPROF_RULE_CLONING,
	.cfa = 8,
	.pc = -8,
	.fp = FIELDPROF_SLOT_SAME,
	.fp2 = FIELDPROF_SLOT_SAME,
};

static u32 byte_at(const struct code_window *window, u32 at)
{
	return window_data(window, at, 1);
}

/* The bytes from a ModRM byte to the end of its displacement. */
static u32 operand_bytes(u8 modrm, u8 sib)
{
	u8 mod = modrm >> 6, rm = modrm & 7;
	u32 len = 1 + (rm == 4);

	if (mod == 3)
		return 1;
	if (mod == 2 || (mod == 0 && (rm == 4 ? sib & 7 : rm) == 5))
		return len + 4;
	return len + mod;
}

/* The length of the call that may begin at @at, without its prefixes; or 0. */
static inline u32 call_bytes(const struct code_window *window, u32 at)
{
	u32 opcode = byte_at(window, at);

	if (opcode == CALL)
		return window_word(window, at + 1) + MAX_CALL_DISTANCE < 2 * MAX_CALL_DISTANCE ? 5 :
												 0;
	if (opcode == 0xff && (byte_at(window, at + 1) >> 3 & 7) == 2)
		return 1 + operand_bytes(byte_at(window, at + 1), byte_at(window, at + 2));
	return 0;
}

static void scan_system_call(struct table_builder *builder, const struct code_window *window,
			     u32 at)
{
	/* mov $__NR_rt_sigreturn, %rax or %eax */
	u32 bytes = window_has(window, at - 7, "\x48\xc7\xc0\x0f\0\0\0") ? 7 :
		    window_has(window, at - 5, "\xb8\x0f\0\0\0")	 ? 5 :
									   0;
	u64 address = window->address + at;

	if (bytes)
		table_builder_add_trampoline(builder, address - bytes, address + 2, &signal_rule);
	if (x86_is_glibc_clone(window, at + 2))
		table_builder_override(builder, address + 2, address + 9,
				       table_builder_rule(builder, &cloning_rule));
	else if (window_has(window, at + 2, X86_MUSL_CLONE))
		table_builder_override(builder, address + 2, address + 6,
				       table_builder_rule(builder, &cloning_rule));
}

void scan_x86_64(struct table_builder *builder, const struct code_window *window, u32 at, u32 end)
{
	scan_x86_64_contexts(builder, window, at, end);
	for (end = MIN(end, window->len); at < end; at++) {
		u32 byte = window->bytes[at], bytes;

		if (byte == 0x0f && window->bytes[at + 1] == 0x05)
			scan_system_call(builder, window, at);
		if (byte != CALL && byte != 0xff)
			continue;
		bytes = call_bytes(window, at);
		if (bytes)
			table_builder_add_return(builder, window->address + at + bytes);
	}
}
