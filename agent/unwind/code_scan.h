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

#define SCAN_MARGIN_BYTES 128

static inline bool window_has_bytes(const struct code_window *window, u32 at, const char *bytes,
				    size_t len)
{
	return at < window->len && len <= window->len - at &&
	       !memcmp(window->bytes + at, bytes, len);
}

#define window_has(window, at, literal) window_has_bytes(window, at, literal, sizeof(literal) - 1)

/* Calls, the trampolines that end a signal, and code that has no one caller. */
void scan_arm64(struct table_builder *builder, const struct code_window *window, u32 at, u32 end);
void scan_x86_64(struct table_builder *builder, const struct code_window *window, u32 at, u32 end);

/* Coroutines and vfork(). The scanners above include these; arm64's takes the position of a b or bl. */
void scan_arm_contexts(struct table_builder *builder, const struct code_window *window, u32 at,
		       u32 end);
void scan_powerpc_contexts(struct table_builder *builder, const struct code_window *window, u32 at,
			   u32 end);
void scan_x86_64_contexts(struct table_builder *builder, const struct code_window *window, u32 at,
			  u32 end);
void scan_arm64_context(struct table_builder *builder, const struct code_window *window, u32 at);

/* glibc's dynamic linker has no FDE for its entry, which may lie in @gap. */
void scan_x86_64_entry(struct table_builder *builder, struct code *code, struct address_range gap);

#define FRAME_POINTER_REACH_BYTES 4096

/* For code without .eh_frame. It reads from the window's start, which should be that far back. */
void scan_x86_64_frames(struct table_builder *builder, const struct code_window *window, u32 from,
			u32 end);

#endif
