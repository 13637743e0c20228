/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/eh_return.h: finds where libgcc's unwinder leaves for a landing pad, and takes the rules away.
 *
 * _Unwind_Resume() and its kin have uw_install_context_1() write the landing pad's registers over those
 * that they saved, the return address among them. They then call _Unwind_DebugHook(), and leave by an
 * epilogue that also moves sp to the landing pad's frame. From that first call on they have no caller,
 * whatever .eh_frame and their prologues say.
 */
#ifndef UNWIND_EH_RETURN_H
#define UNWIND_EH_RETURN_H

#include "unwind/code_window.h"
#include "unwind/table_builder.h"

/* How far the calls may lie from the end of that epilogue. */
#define EH_RETURN_REACH_BYTES 512

/* These look for such an end at the positions from @at up to @end. */
void eh_return_scan_arm64(struct table_builder *builder, const struct code_window *window, u32 at,
			  u32 end);
void eh_return_scan_powerpc(struct table_builder *builder, const struct code_window *window, u32 at,
			    u32 end);
void eh_return_scan_x86_64(struct table_builder *builder, const struct code_window *window, u32 at,
			   u32 end);

#endif
