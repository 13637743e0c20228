// SPDX-License-Identifier: GPL-2.0
/* Instructions of any length are not decoded here, so bytes are taken for what they could be. */
#include "unwind/code_scan.h"

#define EPILOGUE_REACH 24
#define LINKER_START_BYTES 80
#define MAX_CALL_DISTANCE (1U << 28)

#define CALL 0xe8
#define RET 0xc3
#define POP_RBP 0x5d
#define LEAVE 0xc9
#define PASS_SP 0xe8e78948 /* mov %rsp, %rdi; call */
#define PROLOGUE "\x55\x48\x89\xe5" /* push %rbp; mov %rsp, %rbp */
#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* Once a handler has returned, rsp points at a struct ucontext. */
#define SIGNAL_SLOT(index) (40 + 8 * (index))

static const struct fieldprof_rule signal_rule = {
	.kind = FIELDPROF_RULE_SIGNAL,
	.cfa = SIGNAL_SLOT(15),
	.pc = SIGNAL_SLOT(16),
	.fp = SIGNAL_SLOT(10),
	.fp2 = FIELDPROF_SLOT_LOST,
	.lr = FIELDPROF_SLOT_LOST,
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

/* mov $__NR_rt_sigreturn, %rax or %eax, before the syscall at @at. */
static void scan_system_call(struct table_builder *builder, const struct code_window *window,
			     u32 at)
{
	u32 bytes = window_has(window, at - 7, "\x48\xc7\xc0\x0f\0\0\0") ? 7 :
		    window_has(window, at - 5, "\xb8\x0f\0\0\0")	 ? 5 :
									   0;
	u64 address = window->address + at;

	if (bytes)
		table_builder_add_trampoline(builder, address - bytes, address + 2, &signal_rule);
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

void scan_x86_64_entry(struct table_builder *builder, struct code *code, struct address_range gap)
{
	static const struct fieldprof_rule outermost = { .kind = FIELDPROF_RULE_OUTERMOST };
	u64 entry = code_elf(code)->entry, first;

	if (entry >= gap.start && entry < gap.end && code_number(code, entry, 4, &first) &&
	    first == PASS_SP)
		table_builder_override(builder, entry, MIN(entry + LINKER_START_BYTES, gap.end),
				       table_builder_rule(builder, &outermost));
}

static u32 frame_rule(struct table_builder *builder, enum fieldprof_register base, bool has_pushed)
{
	struct fieldprof_rule rule = {
		.kind = FIELDPROF_RULE_CALLED,
		.base = base,
		.cfa = has_pushed ? 16 : 8,
		.pc = -8,
		.fp = has_pushed ? -16 : FIELDPROF_SLOT_SAME,
		.fp2 = FIELDPROF_SLOT_LOST,
		.lr = FIELDPROF_SLOT_LOST,
	};

	return table_builder_rule(builder, &rule);
}

/* Whatever looks like the end of a function counts as one. */
static bool may_end_function(u32 before, u32 byte)
{
	if (byte == RET) /* after these opcodes, the byte names rbx */
		return before != 0x89 && before != 0x83 && before != 0x01;
	return (before == POP_RBP || before == LEAVE) &&
	       (byte == 0xe9 || byte == 0xeb || byte == 0xff);
}

static bool begins_function(const struct code_window *window, u32 at)
{
	return window_has(window, at, ENDBR64 PROLOGUE) ||
	       (window_has(window, at, PROLOGUE) && !window_has(window, at - 4, ENDBR64));
}

void scan_x86_64_frames(struct table_builder *builder, const struct code_window *window, u32 from,
			u32 end)
{
	u32 bare = frame_rule(builder, FIELDPROF_SP, false), framed_until = 0, unsure_until = 0;
	u32 pushed = frame_rule(builder, FIELDPROF_SP, true), call_ends = 0;
	u32 framed = frame_rule(builder, FIELDPROF_FP, true);

	for (u32 at = 0; at < end; at++, call_ends >>= 1) {
		u32 byte = byte_at(window, at), before = byte_at(window, at - 1), rule;
		u32 bytes = call_bytes(window, at);

		if (bytes)
			call_ends |= 1U << (bytes - 1);
		if (before == 0xe5 && window_has(window, at - 4, PROLOGUE))
			framed_until = at + FRAME_POINTER_REACH_BYTES - 4;
		/* An instruction may be scheduled after pop %rbp or leave, but no call is. */
		rule = at < framed_until && (call_ends & 1 || at >= unsure_until) && before != RET ?
			       framed :
			       NO_RULE;
		if (byte == RET)
			rule = call_ends & 1 ? NO_RULE : bare;
		else if (before == 0x55 && window_has(window, at - 1, PROLOGUE))
			rule = pushed;
		if ((byte == 0x55 || byte == 0xf3) && (window_has(window, at, PROLOGUE) ||
						       window_has(window, at, ENDBR64 PROLOGUE))) {
			rule = bare;
			if (at >= from && begins_function(window, at))
				table_builder_start_function(builder, window->address + at);
		}
		if (at >= from)
			table_builder_set(builder, window->address + at, rule);
		if (byte == POP_RBP || byte == LEAVE)
			unsure_until = at + 1 + EPILOGUE_REACH;
		if (may_end_function(before, byte))
			framed_until = 0;
	}
	table_builder_set(builder, window->address + end, NO_RULE);
}
