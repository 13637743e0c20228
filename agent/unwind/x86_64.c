// SPDX-License-Identifier: GPL-2.0
/* unwind/x86_64.c: rules for x86-64, from its tables or else its frame pointers. */
#include <elf.h>
#include <string.h>

#include "unwind/cfi.h"

#define MAX_CALL_BYTES 7 /* without prefixes */
#define EPILOGUE_REACH 24
#define FUNCTION_REACH 4096

#define RET 0xc3
#define PUSH_RBP "\x55"
#define MOV_RSP_RBP "\x48\x89\xe5"
#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* Once a handler has returned, rsp points at a struct ucontext. */
#define SIGNAL_REGISTER(index)               \
	{                                    \
		SLOT_SAVED, 40 + 8 * (index) \
	}

static const struct cfi_columns columns = { .sp = 7, .fp = 6, .lr = 16 };

static const struct unwind_rule signal_rule = {
	.kind = RULE_SIGNAL,
	.base = UNWIND_SP,
	.fp = SIGNAL_REGISTER(10),
	.sp = SIGNAL_REGISTER(15),
	.pc = SIGNAL_REGISTER(16),
};

static bool has_bytes(struct code *code, u64 address, const char *bytes, size_t len)
{
	u8 found[16];

	return code_read(code, address, found, len) && !memcmp(found, bytes, len);
}

#define has(code, address, bytes) has_bytes(code, address, bytes, sizeof(bytes) - 1)

/* mov $__NR_rt_sigreturn, %rax; syscall */
static bool is_trampoline(struct code *code, u64 address)
{
	return has(code, address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05") ||
	       has(code, address, "\xb8\x0f\0\0\0\x0f\x05");
}

static bool is_trampoline_call(struct code *code, u64 address)
{
	return has(code, address, "\x0f\x05") &&
	       (is_trampoline(code, address - 7) || is_trampoline(code, address - 5));
}

static struct unwind_rule frame_rule(enum unwind_register base, bool has_pushed)
{
	return (struct unwind_rule){
		.kind = RULE_CALLED,
		.base = base,
		.cfa_offset = has_pushed ? 16 : 8,
		.pc = { SLOT_SAVED, -8 },
		.fp = { has_pushed ? SLOT_SAVED : SLOT_SAME, has_pushed ? -16 : 0 },
	};
}

/*
 * Has a function set up rbp before @address, and not ended since? Instructions cannot be decoded
 * backwards, so whatever looks like an end counts as one.
 */
static bool has_frame(struct code *code, u64 address)
{
	u32 later = 0; /* the bytes from @at to the address, the first one lowest */

	for (u64 at = address - 1; address - at <= FUNCTION_REACH; at--) {
		u8 byte, next = later;

		if (!code_read(code, at, &byte, 1))
			return false;
		later = later << 8 | byte;
		if (later == 0xe5894855) /* push %rbp; mov %rsp, %rbp */
			return true;
		if ((byte == 0x5d || byte == 0xc9) &&
		    (next == 0xe9 || next == 0xeb || next == 0xff))
			return false; /* pop %rbp or leave, and a tail call */
		if ((next == RET && byte != 0x89 && byte != 0x83 && byte != 0x01) ||
		    (byte == RET && at == address - 1))
			return false; /* after those opcodes, the byte names rbx */
	}
	return false;
}

/* Is pop %rbp or leave so near that this may be an instruction scheduled after it? */
static bool may_have_left(struct code *code, u64 address)
{
	u8 bytes[EPILOGUE_REACH];

	return !code_read(code, address - sizeof(bytes), bytes, sizeof(bytes)) ||
	       memchr(bytes, 0x5d, sizeof(bytes)) || memchr(bytes, 0xc9, sizeof(bytes));
}

static struct unwind_rule rule_from_code(struct code *code, u64 address, bool is_return)
{
	if (!is_return) {
		if (has(code, address, "\xc3") || has(code, address, PUSH_RBP MOV_RSP_RBP) ||
		    has(code, address, ENDBR64 PUSH_RBP MOV_RSP_RBP))
			return frame_rule(UNWIND_SP, false);
		if (has(code, address - 1, PUSH_RBP MOV_RSP_RBP))
			return frame_rule(UNWIND_SP, true);
	}
	if (has_frame(code, address) && (is_return || !may_have_left(code, address)))
		return frame_rule(UNWIND_FP, true);
	return (struct unwind_rule){ .kind = RULE_UNKNOWN };
}

static struct unwind_rule find_rule(struct code *code, u64 address, bool is_return)
{
	struct unwind_rule rule = { .kind = RULE_UNKNOWN };

	if (is_trampoline(code, address) || (!is_return && is_trampoline_call(code, address)))
		return signal_rule;
	if (!code_is_executable(code, address - is_return) ||
	    cfi_find_rule(code, &columns, address, is_return, &rule))
		return rule;
	return rule_from_code(code, address, is_return);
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

static bool follows_call(struct code *code, u64 address)
{
	u8 bytes[MAX_CALL_BYTES + 1] = {};
	const u8 *end = bytes + MAX_CALL_BYTES;
	u32 known = MAX_CALL_BYTES;

	while (known && !code_read(code, address - known, bytes + MAX_CALL_BYTES - known, known))
		known--;
	if (end[-5] == 0xe8 &&
	    code_is_executable(code, address + (int)elf_number(false, end - 4, 4)))
		return true;
	for (const u8 *at = bytes; at + 2 <= end; at++)
		if (at[0] == 0xff && (at[1] >> 3 & 7) == 2 &&
		    at + 1 + operand_bytes(at[1], at[2]) == end)
			return true;
	return false;
}

static bool is_return_address(struct code *code, u64 address)
{
	return code_is_executable(code, address - 1) &&
	       (follows_call(code, address) || is_trampoline(code, address));
}

const struct unwind_arch unwind_x86_64 = {
	.machine = EM_X86_64,
	.find_rule = find_rule,
	.is_return_address = is_return_address,
};
