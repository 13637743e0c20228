/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/erratum_veneer.h: the detours by which linkers avoid errata of the Cortex-A8 and A53.
 *
 * An instruction at the end of a page is replaced by a branch to a veneer, which may be far away
 * and branches back. A veneer has the frame of the code that it serves, but looks like a function
 * that makes a tail call.
 */
#ifndef UNWIND_ERRATUM_VENEER_H
#define UNWIND_ERRATUM_VENEER_H

#include "unwind/code_window.h"

/* Puts back into @window the Thumb branches whose veneers lie outside it. */
void thumb_inline_veneers(struct code *code, struct code_window *window);

bool thumb_is_veneer(struct code *code, u64 address);
bool arm64_is_veneer(struct code *code, u64 address);

#endif
