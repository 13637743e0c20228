/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/code_scan.h: finds by their bytes the things that .eh_frame does not tell.
 *
 * Each function that takes a window looks at the positions from @at up to @end, and reads a little way around them.
 */
#ifndef UNWIND_CODE_SCAN_H
#define UNWIND_CODE_SCAN_H

#include "unwind/code_window.h"
#include "unwind/table_builder.h"

static inline bool window_has_bytes(const struct code_window *window, u32 at, const char *bytes,
				    size_t len)
{
	return at < window->len && len <= window->len - at &&
	       !memcmp(window->bytes + at, bytes, len);
}

#define window_has(window, at, literal) window_has_bytes(window, at, literal, sizeof(literal) - 1)

/* After the system call: test %eax, %eax; jnz parent; xor %ebp, %ebp; pop %rdi */
#define X86_MUSL_CLONE "\x85\xc0\x75\x0f\x31\xed\x5f"

/* After the system call: test %rax, %rax; jl failed; jz child; ret */
static inline bool x86_is_glibc_clone(const struct code_window *window, u32 at)
{
	return window_has(window, at, "\x48\x85\xc0\x7c") &&
	       window_has(window, at + 5, "\x74\x01\xc3");
}

/* Calls, the trampolines that end a signal, and code that has no one caller. */
void scan_arm64(struct table_builder *builder, const struct code_window *window, u32 at, u32 end);
void scan_x86_64(struct table_builder *builder, const struct code_window *window, u32 at, u32 end);

/* Coroutines and vfork(). The scanners above include these; arm64's is for one of the two words. */
void scan_arm_contexts(struct table_builder *builder, const struct code_window *window, u32 at,
		       u32 end);
void scan_powerpc_contexts(struct table_builder *builder, const struct code_window *window, u32 at,
			   u32 end);
void scan_x86_64_contexts(struct table_builder *builder, const struct code_window *window, u32 at,
			  u32 end);
#define ARM64_PASS_LINK 0xaa1303e0 /* mov x0, x19 */
#define ARM64_SAVE_CALLER 0xa90bf81f /* stp xzr, x30, [x0, #184] */
void scan_arm64_context(struct table_builder *builder, const struct code_window *window, u32 at);

#endif
